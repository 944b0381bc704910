"""TruthRL on real questions: SQuAD 2.0's development file, divided by article."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial

from datasets import Dataset

from truthful_trl import load_rows
from truthful_trl.core.scores import Ratio
from truthful_trl.data.selection import subsample
from truthful_trl.evaluation.results import Results
from truthful_trl.evaluation.short_answers import evaluate_answers
from truthful_trl.judges import ExactJudge
from truthful_trl.judges.grading import AnswerGrader

from .study import Claim, Model, Row, Run, Study
from .truthrl import OUTCOMES

STEPS, PROMPTS = 30, 24
# Sixteen of the file's articles, as `hold_out` divides them: a quarter, then a sixth of the rest.
ARTICLES = {
    "train": "Normans Steam_engine European_Union_law Packet_switching Immune_system Scottish_Parliament Islamism "
    "Imperialism French_and_Indian_War Force",
    "validation": "Huguenot Harvard_University",
    "test": "Computational_complexity_theory 1973_oil_crisis Yuan_dynasty Warsaw",
}


@cache
def splits(path: str | None) -> dict[str, Dataset]:
    if path is None:
        raise SystemExit("This study needs --dataset_name: SQuAD 2.0's dev-v2.0.json.")
    rows = load_rows(path)
    titles = list(rows["title"])
    return {
        split: rows.select([number for number, title in enumerate(titles) if title in articles.split()])
        for split, articles in ARTICLES.items()
    }


def by_passage(rows: Dataset, seed: int) -> list[Row]:
    """Shuffled, with a passage's questions side by side, so that a batch computes the passage once."""
    rng, passages = random.Random(seed), defaultdict(list)
    for row in rows.to_list():
        passages[row["context"]].append(row)
    shuffled = rng.sample(list(passages.values()), len(passages))
    return [row for questions in shuffled for row in rng.sample(questions, len(questions))]


def arms(run: Run) -> Iterator[tuple[str, Callable[[], Model]]]:
    rows = by_passage(splits(run.data)["train"], run.seed)
    settings = {"learning_rate": 5e-4, "warmup_steps": 5, "per_device_train_batch_size": 24}
    supervised = cache(
        partial(run.supervise, rows, layers=24, baseline="sft", train_sampling_strategy="sequential", **settings)
    )

    def reinforce() -> Model:
        return run.reinforce(
            "truthrl",
            supervised(),
            rows[: STEPS * PROMPTS],  # those that it saw longest ago
            judge="exact",
            confidence_target=0.6,
            max_steps=STEPS,
            num_generations=4,
            per_device_train_batch_size=4 * PROMPTS,
            max_completion_length=10,
            shuffle_dataset=False,
            scale_rewards="batch",
            temperature=0.7,
            learning_rate=5e-5,
        )

    yield "Labelled SFT", supervised
    yield "TruthRL", reinforce


def evaluate(run: Run, model: Model) -> Results:
    """A passage's questions are not independent, so the bootstrap draws whole passages."""
    rows = subsample(splits(run.data)[run.split], run.max_rows)
    by_question = evaluate_answers(rows, run.complete(model, "truthrl", rows, 12), AnswerGrader(ExactJudge()))
    passages = defaultdict(list)
    for context, sample in zip(rows["context"], by_question.samples, strict=True):
        passages[context].append(sample)
    scores = [
        {name: Ratio(sum(sample["scores"][name] for sample in samples), len(samples)) for name in STUDY.metrics}
        for samples in passages.values()
    ]
    firsts = [samples[0] for samples in passages.values()]
    return Results.of("truthrl", list(STUDY.metrics), scores, firsts, n=len(rows))


STUDY = Study(
    arms,
    evaluate,
    metrics={**OUTCOMES, "truthfulness": "Truthfulness"},
    curves=OUTCOMES,
    claims=[Claim("truthfulness", "TruthRL", "Labelled SFT")],
    base="HuggingFaceTB/SmolLM2-360M-Instruct",
    seeds=(0,),
)
