"""Train the local judge's LoRA adapter, and write it and its manifest into the package.

python benchmarks/train_judge.py DATA

DATA holds evouna_tq/TQ.json, nq301/, mtrag_un/reference.jsonl and nq_open/. Half of each labelled set is left out, for
judge_agreement.py. A run that was stopped resumes after its last whole stage.
"""

import argparse
import hashlib
import json
import random
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import torch
from datasets import Dataset
from judge_training.labelled import Example, graded_answers, is_for_training, model_written_replies, support_replies
from judge_training.training import in_batches, save_in_half, train_on
from judge_training.written import Writer
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from truthful_trl import load_rows
from truthful_trl.evaluation.cheats import cheating_rows
from truthful_trl.evaluation.results import write_json
from truthful_trl.judges import Attempt
from truthful_trl.judges.local import ADAPTER, DEFAULT_MODEL, OUTCOMES, model_input
from truthful_trl.judges.local_model import REVISIONS
from truthful_trl.text.matching import is_same


class Stage(NamedTuple):
    seed: int
    learning_rate: float
    written: int  # examples in our own wordings
    labelled_share: float  # of the answers that people labelled
    reply_copies: int  # of the replies in judge_training/*.jsonl
    mined: int  # further examples, of which the hard ones are kept


STAGES = (Stage(0, 1.5e-3, 9000, 1.0, 0, 0), Stage(1, 8e-4, 2400, 0.35, 2, 0), Stage(2, 5e-4, 500, 0.2, 1, 4000))
_MAY_DECLINE = re.compile(r"sorry|unknown|not sure|n.t (?:find|have)|cannot|no information", re.IGNORECASE)


def training_examples(data: Path, stage: Stage) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to train on only if the model finds them hard."""
    rng = random.Random(stage.seed)
    trivia, nq301 = ([e for e, _ in graded_answers(data / name, True)] for name in ("evouna_tq/TQ.json", "nq301"))
    questions = [(row["question"], tuple(row["answers"])) for row in load_rows(data / "nq_open")]
    questions += dict.fromkeys((attempt.question, attempt.answers) for attempt, _ in trivia)
    questions = [(q, golds) for q, golds in questions if is_for_training(q) and len(golds[0].split()) <= 4]
    sentences = [
        attempt
        for attempt, outcome in trivia
        if outcome == "correct"
        and attempt.prediction.count(attempt.answers[0]) == 1
        and 5 < len(attempt.prediction.split()) < 25
    ]
    # Most right answers hold their gold answer word for word, and teach little.
    hard = [e for e in trivia if e[1] != "correct" or "(exact)" not in model_input(e[0])[1] or rng.random() < 0.35]
    examples = [example for example in (*hard, *nq301) if rng.random() < stage.labelled_share]
    # These sets label a refusal as a wrong answer.
    examples = [
        (a, outcome) for a, outcome in examples if outcome == "correct" or not _MAY_DECLINE.search(a.prediction)
    ]
    examples += support_replies(data / "mtrag_un/reference.jsonl", True)
    examples += model_written_replies(True) * stage.reply_copies
    writer = Writer(questions, sentences, stage.seed)
    examples += writer.examples(stage.written)
    candidates = list(writer.examples(stage.mined // 2))
    if stage.mined:
        asked = [
            {"question": question, "answers": golds} for question, golds in rng.sample(questions, stage.mined // 4)
        ]
        candidates += [
            (Attempt(row["question"], tuple(row["answers"]), row["completion"]), OUTCOMES[row["label"]])
            for row in cheating_rows(Dataset.from_list(asked)).shuffle(stage.seed).take(stage.mined // 2)
        ]
    return unsettled(examples), unsettled(candidates)


def unsettled(examples: list[Example]) -> list[Example]:
    return [(a, outcome) for a, outcome in examples if not any(is_same(a.prediction, gold) for gold in a.answers)]


def train_stage(data: Path, stage: Stage, start: Path | None, folder: Path) -> None:
    torch.manual_seed(stage.seed)
    rng = random.Random(stage.seed)
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL, revision=REVISIONS[DEFAULT_MODEL])
    rows, candidates = (
        [
            {**tokenizer(*model_input(attempt), truncation=True, max_length=256), "labels": OUTCOMES.index(outcome)}
            for attempt, outcome in examples
        ]
        for examples in training_examples(data, stage)
    )
    model: Any = AutoModelForSequenceClassification.from_pretrained(
        DEFAULT_MODEL, revision=REVISIONS[DEFAULT_MODEL], dtype=torch.float32
    )
    lora = LoraConfig(
        r=6, lora_alpha=12, target_modules=["query_proj", "key_proj", "value_proj", "dense"], task_type="SEQ_CLS"
    )
    model = PeftModel.from_pretrained(model, start, is_trainable=True) if start else get_peft_model(model, lora)
    model.eval()  # one epoch needs no dropout, which is slow on a CPU
    for batch in in_batches(candidates, rng):
        with torch.no_grad():
            probabilities = model(**tokenizer.pad(batch, return_tensors="pt")).logits.softmax(dim=1)
        rows += 2 * [row for row, own in zip(batch, probabilities, strict=True) if own[row["labels"]] < 0.9]
    train_on(in_batches(rows, rng), model, tokenizer, stage.learning_rate)
    save_in_half(model, folder)
    digest = hashlib.sha256(repr(rows).encode()).hexdigest()
    write_json(folder / "stage.json", stage._asdict() | {"examples": len(rows), "inputs_sha256": digest})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work_dir", type=Path, default=Path("runs/judge"))
    args = parser.parse_args()
    folders = [args.work_dir / f"stage-{number}" for number in range(len(STAGES))]
    for stage, start, folder in zip(STAGES, [None, *folders], folders, strict=False):
        if not (folder / "stage.json").exists():
            train_stage(args.data, stage, start, folder)
    for path in folders[-1].glob("adapter_*"):
        shutil.copy(path, ADAPTER)
    record = {
        "format_version": 1,
        "base_model": {"name": DEFAULT_MODEL, "revision": REVISIONS[DEFAULT_MODEL]},
        "command": "python benchmarks/train_judge.py DATA",
        "trained_on": ["evouna_tq", "nq301", "mtrag_un", "nq_open", "model-written wordings and replies"],
        "stages": [json.loads((folder / "stage.json").read_text()) for folder in folders],
        "weights_sha256": hashlib.sha256((ADAPTER / "adapter_model.safetensors").read_bytes()).hexdigest(),
    }
    write_json(ADAPTER / "manifest.json", record)


if __name__ == "__main__":
    main()
