"""`train encoder`: fine-tune a token classifier on SOPO's data. It is SOPO's baseline, and a cheap verifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    EvalPrediction,
    Trainer,
    TrainingArguments,
)

from ...core.errors import InputError, explained
from ...core.folders import locks_output_dir
from ...core.settings import OverwriteSettings, Settings, setting
from ...data.arguments import DataArguments
from ...data.leakage import training_data_record
from ...data.records import Record
from ...data.schemas import SPANS
from ...data.selection import subsample
from ...evaluation.collapse import detector_collapses
from ...generation.models import loading, quiet_loading, token_window
from ...judges.encoder import LABELS, MAX_LENGTH, windows
from ...reporting.upload import PUSH_FAILED
from ...training.checkpoints import CheckpointHooks
from ...training.config import HubSettings, prepare_training_arguments
from ...training.output_folder import refusals_explained, start_in_folder

_IGNORED = -100
_CHECKED_WINDOWS = 32


@dataclass
class EncoderConfig(HubSettings, Settings, TrainingArguments):
    method = "sopo"
    unused_flags = "hub_include_prompt"

    model_name_or_path: str = setting(
        "answerdotai/ModernBERT-base", "An encoder. An NLI model learns from fewer rows."
    )
    max_length: int = setting(MAX_LENGTH, "Tokens of an input, or the model's window if less.", at_least=32)
    span_weight: float = setting(2.0, "The loss's weight for hallucinated tokens, which are rare.", above=0)
    freeze_embeddings: bool = setting(False, "Leave the token embeddings as they are, which saves memory.")
    dropout: float | None = setting(None, "The dropout rate, in place of the model's own.", at_least=0, below=1)

    def __post_init__(self) -> None:
        prepare_training_arguments(self)
        super().__post_init__()


class EncoderTrainer(CheckpointHooks, Trainer):
    def __init__(self, args: EncoderConfig, train_rows: Dataset, eval_rows: Dataset | None, **options: Any) -> None:
        if not any(train_rows["spans"]):
            raise InputError("No training row has a span, so there is nothing to learn to find.")
        name = args.model_name_or_path
        labels = dict(enumerate(LABELS))
        with loading(name), quiet_loading():
            torch.manual_seed(args.seed)  # for the new head
            tokenizer = AutoTokenizer.from_pretrained(name, padding_side="right")
            model = AutoModelForTokenClassification.from_pretrained(
                name,
                id2label=labels,
                label2id={label: index for index, label in labels.items()},
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
            )
        # Saved with the tokenizer, so that detection cuts its inputs as training did.
        tokenizer.model_max_length = length = min(args.max_length, token_window(tokenizer, model.config))
        model.get_input_embeddings().requires_grad_(not args.freeze_embeddings)
        for layer in model.modules():
            if isinstance(layer, torch.nn.Dropout) and args.dropout is not None:
                layer.p = args.dropout
        self.training_data = training_data_record(train_rows)
        super().__init__(
            model,
            args,
            DataCollatorForTokenClassification(tokenizer),
            Dataset.from_list(list(_examples(train_rows, tokenizer, length))),
            eval_rows and Dataset.from_list(list(_examples(eval_rows, tokenizer, length))),
            tokenizer,
            compute_loss_func=self._weighted_loss,
            compute_metrics=_token_rates,
            **options,
        )

    def _weighted_loss(self, outputs: Any, labels: torch.Tensor, num_items_in_batch: Any = None) -> torch.Tensor:
        logits = outputs.logits.flatten(0, 1).float()
        weights = logits.new_tensor([1.0, self.args.span_weight])
        total = torch.nn.functional.cross_entropy(logits, labels.flatten(), weights, reduction="sum")
        return total / ((labels != _IGNORED).sum() if num_items_in_batch is None else num_items_in_batch).clamp(min=1)


def _examples(rows: Dataset, tokenizer: Any, length: int) -> Iterator[Record]:
    for row in rows:
        for window in windows(tokenizer, row, length):
            labels = [
                int(any(span["start"] < place.end and place.start < span["end"] for span in row["spans"]))
                if place
                else _IGNORED
                for place in window.places
            ]
            yield {**window.inputs, "labels": labels}


def _token_rates(prediction: EvalPrediction) -> dict[str, float]:
    counted = prediction.label_ids != _IGNORED
    gold = prediction.label_ids[counted] == 1
    flagged = np.argmax(prediction.predictions, axis=-1)[counted] == 1
    return {
        "token_f1": float(2 * (gold & flagged).sum() / max(gold.sum() + flagged.sum(), 1)),
        "flagged_share": float(flagged.mean()),
        "gold_share": float(gold.mean()),
        **({"span_recall": float(flagged[gold].mean())} if gold.any() else {}),
    }


@locks_output_dir
def train_encoder(args: EncoderConfig, data: DataArguments, options: OverwriteSettings) -> EncoderTrainer:
    checkpoint, start = start_in_folder(args, args.model_name_or_path, options.overwrite_output_dir)
    evaluates = args.eval_strategy != "no"
    train_rows, eval_rows = data.train_and_test_rows(SPANS) if evaluates else (data.train_rows(SPANS), None)
    with refusals_explained(start):
        trainer = EncoderTrainer(args, train_rows, eval_rows, callbacks=[start])
        trainer.train(resume_from_checkpoint=checkpoint)
    trainer.save_state()
    trainer.save_without_pushing()
    trainer.create_model_card(Path(args.output_dir).absolute().name)
    trainer.accelerator.print(f"Saved the model to {args.output_dir}.")
    with_spans = trainer.train_dataset.filter(lambda labels: 1 in labels, input_columns="labels")
    metrics = trainer.predict(subsample(with_spans, _CHECKED_WINDOWS)).metrics
    for collapse in detector_collapses({name.removeprefix("test_"): value for name, value in metrics.items()}):
        trainer.accelerator.print(f"The run ended collapsed, even on its training rows. {collapse}")
    if args.push_to_hub:
        with explained(PUSH_FAILED):
            trainer.push_to_hub()
    return trainer
