"""The metrics of long answers, from the verdicts that also give the rubric rewards."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

from datasets import Dataset

from ..judges import Failure
from ..judges.assessor import Assessment, Assessor
from ..rewards.rubric import long_answer, sample_scores
from ..rewards.rubric_settings import RubricMetricSettings
from .judging import judge_in_parts
from .results import Results, shown_columns

HEADLINE = (
    "grounded",
    "supported_sentences",
    "coverage",
    "required_coverage",
    "factscore",
    "f1_at_k",
    "refusal",
    "too_short",
    "claims",
    "words",
)


def evaluate_rubric(
    rows: Dataset,
    completions: Sequence[str],
    assessor: Assessor,
    signals: Collection[str],
    settings: RubricMetricSettings,
) -> Results:
    answers = [long_answer(row, row["question"], text, False) for row, text in zip(rows, completions, strict=True)]
    results, reports = judge_in_parts(
        len(rows), lambda part: assessor(answers[part], signals), lambda: assessor.reports
    )
    scores = [sample_scores(result, settings) for result in results]
    samples = [
        {**row, "completion": completion, **_record(result)}
        | {name: score[name] for name in ("grounded", "coverage") if name in score}
        for row, completion, result, score in zip(
            shown_columns(rows, "question"), completions, results, scores, strict=True
        )
    ]
    used = {field.name: getattr(settings, field.name) for field in fields(RubricMetricSettings)}
    return Results.of("rubric", HEADLINE, scores, samples, reports, **used, verifier_threshold=assessor.threshold)


def _record(result: Assessment | Failure) -> dict[str, Any]:
    if isinstance(result, Failure):
        return {"unjudged": True, "reason": result.cause}
    points = zip(result.answer.rubric or (), result.covered or (), strict=False)
    return {
        "answer": result.answer.text,
        "refusal": result.answer.is_refusal,
        "too_short": result.is_too_short,
        "sentences": None if result.steps is None else [step.record() for step in result.steps],
        "points": None if result.covered is None else [{**point, "covered": covered} for point, covered in points],
    }
