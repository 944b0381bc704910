"""Keeps the quick start's model answering other questions as it did before training."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import torch
from transformers import Trainer, TrainerCallback
from trl.trainer.utils import pad

from ...data.records import Record
from ...generation.greedy import GreedyModel, GreedySettings

_QUESTIONS_PER_STEP = 4
_ANSWER_TOKENS = 10
_WEIGHT = 2.0

# The inputs that predict some answers, which of those predictions count, and the starting model's log-probs there.
_Batch = tuple[Record, torch.Tensor, torch.Tensor]


class Rehearsal(TrainerCallback):
    """Adds to each step the gradient of the KL divergence from the starting model, on a few of its own answers.

    A KL term on the task's rollouts does not reach such questions. It is for one process and no mixed precision.
    """

    def __init__(self, model_name: str, rows: Sequence[Record]) -> None:
        settings = GreedySettings(max_completion_length=_ANSWER_TOKENS, dtype="float32")
        settings.check_greedy_settings(model_name)
        model = GreedyModel(model_name, settings)
        tokenizer = model.prompts.tokenizer
        prompts = [model.prompts.build(row)[0] for row in rows]
        answers = tokenizer(model.complete(prompts), add_special_tokens=False)["input_ids"]
        self.end = tokenizer.eos_token_id
        self.prompts = [torch.tensor(model.prompts.encode(prompt)) for prompt in prompts]
        self.answers = [torch.tensor([*ids, self.end][:_ANSWER_TOKENS]) for ids in answers]
        self.batches: Iterator[_Batch] = iter(())
        self.has_begun = False

    def join(self, trainer: Trainer) -> None:
        """The first trainer's model is the starting one."""
        if not self.has_begun:
            starts = range(0, len(self.prompts), _QUESTIONS_PER_STEP)
            self.batches = cycle([self._batch(trainer.model, slice(i, i + _QUESTIONS_PER_STEP)) for i in starts])
            self.has_begun = True
        trainer.add_callback(self)

    def on_step_begin(self, *args: Any, model: Any, **kwargs: Any) -> None:
        inputs, counted, before = next(self.batches)
        now = model(**inputs).logits[counted].log_softmax(dim=-1)
        by_token = torch.nn.functional.kl_div(now, before, reduction="none", log_target=True).sum(dim=-1)
        # The task moves an answer's first token most, so that one weighs as much as all the others.
        is_first = (counted.cumsum(dim=1) == 1)[counted]
        (_WEIGHT * (by_token[is_first].mean() + by_token.mean())).backward()

    @torch.no_grad()
    def _batch(self, model: Any, part: slice) -> _Batch:
        prompts = pad(self.prompts[part], padding_value=-1, padding_side="left").to(model.device)
        answers = pad(self.answers[part], padding_value=-1).to(model.device)
        counted = answers >= 0
        ids = torch.cat([prompts, answers[:, :-1]], dim=1)
        inputs = {
            "input_ids": ids.where(ids >= 0, self.end),
            "attention_mask": torch.cat([prompts >= 0, counted[:, 1:]], dim=1).long(),
            "logits_to_keep": counted.size(1),
            "use_cache": False,
        }
        return inputs, counted, model(**inputs).logits[counted].log_softmax(dim=-1)
