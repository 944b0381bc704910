"""Train the classifier of small talk, on model-written sentences and on real claims."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from adapters import in_batches, save_in_half, train_on
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from truthful_trl.generation.cpu_linears import fast_linears
from truthful_trl.judges.verifiers.small_talk import ADAPTER, MODEL, clauses, model_input
from truthful_trl.text.statements import statement_of

_EPOCHS, _FILLINGS, _REAL_CLAIMS = 4, 2, 900
_NAMES = "Sam Priya Jordan Mei Omar Elena there".split()
_SUPPORT_TOPICS = (
    "refunds,gift cards,two-factor codes,student discounts,exporting your data,late fees,international shipping,"
    "the free trial,dark mode,parking,your invoice,resetting a PIN,pets on board,rate limits,single sign-on,"
    "changing your address,battery life,opening hours on holidays,the mobile app,side effects"
).split(",")
# A real sentence that reads like these may be small talk, whatever its label.
_DOUBTFUL = re.compile(
    r"\b(?:I|me|sure|hope|here|please|thank\w*|sorry|passages?|context|information|answer|question|summary|overview|"
    r"mention\w*|provided|specif\w+|steps)\b|[:?]\W*$",
    re.IGNORECASE,
)

# A clause, and whether it is small talk.
Example = tuple[str, bool]


def written(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]


def examples(real_claims: Sequence[str], questions: Sequence[str], rng: random.Random) -> Iterator[Example]:
    real_claims = [claim for claim in real_claims if not _DOUBTFUL.search(claim) and len(claim.split()) > 2]
    talk = written("small_talk.txt")

    def filled(line: str) -> str:
        question = rng.choice(questions).rstrip("?").lower()
        topic = rng.choice([rng.choice(_SUPPORT_TOPICS), " ".join(question.split()[-rng.randint(2, 4) :])])
        asked = question if question.startswith(("wh", "how")) else f"whether {question}"
        return line.format(t=topic, n=rng.choice(_NAMES), q=asked)

    for line in talk:
        for text in [filled(line) for _ in range(_FILLINGS)]:
            yield from ((text[start:end], True) for start, end in clauses(text))
    for line in written("claims.txt"):
        yield from ((text, False) for text in [filled(line) for _ in range(_FILLINGS)])
    for claim in real_claims:
        yield from ((claim[start:end], False) for start, end in clauses(claim))
    # A claim stays one when small talk runs into it with no break.
    for claim in rng.sample([claim for claim in real_claims if len(claim.split()) < 16], len(talk) // 2):
        line = rng.choice([line for line in talk if len(line.split()) < 8 and "{q}" not in line])
        yield f"{filled(line).rstrip('.!?,:')} {rng.choice(['and', 'as', 'that'])} {claim}", False


def train(sets: dict[str, list[dict[str, Any]]], rng: random.Random) -> None:
    """Each epoch fills the written lines anew, and draws other real claims."""
    torch.manual_seed(0)
    tokenizer, base = AutoTokenizer.from_pretrained(MODEL), AutoModelForSequenceClassification.from_pretrained(MODEL)
    lora = LoraConfig(r=6, lora_alpha=12, target_modules=["query", "key", "value", "dense"], task_type="SEQ_CLS")
    model = get_peft_model(base, lora)
    # BEGIN's replies are full of small talk that has no label of its own.
    real = [row for name, rows in sets.items() if name != "begin" for row in rows]
    questions = sorted({row["question"] for row in real if row.get("question")})
    batches = []
    for _ in range(_EPOCHS):
        claims = [statement_of(row["sentence"]) for row in rng.sample(real, _REAL_CLAIMS)]
        rows = [
            {**tokenizer(model_input(text), truncation=True, max_length=64), "labels": int(is_small_talk)}
            for text, is_small_talk in examples(claims, questions, rng)
        ]
        batches += in_batches(rows, rng)
    with fast_linears(model):
        train_on(batches, model.eval(), tokenizer, 2e-3)
    save_in_half(model, ADAPTER)
