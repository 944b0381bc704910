"""The metrics of long answers, from the verdicts that also give the rubric rewards."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from datasets import Dataset

from ...core.errors import InputError
from ...core.scores import Scores
from ...data.arguments import DataArguments
from ...data.records import Record, column_key
from ...data.schemas import QUESTIONS
from ...evaluation import short_answers
from ...evaluation.base import Evaluation, Output, Scorer, highlighted, unsupported_marks
from ...evaluation.jobs import judge_in_parts
from ...evaluation.results import Results, shown_columns
from ...generation.models import pick_device
from ...judges import Failure
from ...judges.grading import AnswerGrader
from ...judges.settings import JudgeSettings, names_code
from ...text.evidence import word_units
from ...training.reward import word_f1
from .data import DATA
from .grading import COVERAGE, GROUNDING, KEY_POINTS, Assessment, LongAnswerGrader
from .key_points import lacks_key_points, sources_of
from .reply_score import reply_score
from .reward import sample_scores
from .settings import RubricJudgeSettings, RubricMetricSettings

logger = logging.getLogger(__name__)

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
_OF_A_LOG = ("reward", "helpful", "right_refusal", "needless_refusal", "unanswerable")
_LEAST_COVERAGE = 0.5  # of a helpful reply


@dataclass(kw_only=True)
class RubricEvaluation(RubricMetricSettings, RubricJudgeSettings, Evaluation):
    method = "rubric"
    headline = HEADLINE
    plot = ("coverage", "grounded")

    def scorer(self, rows: Dataset) -> Scorer:
        signals = [GROUNDING]
        if lacks_key_points(rows):
            signals.append(KEY_POINTS)
        elif "rubric" in rows.column_names and any(rows["rubric"]):
            signals.append(COVERAGE)
        verifier, judge = self.build_rubric_judges(signals, pick_device(self.use_cpu))
        grader = LongAnswerGrader(verifier, judge, self.verifier_threshold, self.min_answer_words)
        grader.expects_tools = bool(self.tools)
        if lacking := sum(not grader.can_ground(sources_of(row)) for row in rows):
            logger.warning(
                f"{lacking} of {len(rows)} rows have neither `context` nor `evidence`, which a local verifier needs, "
                "so they are left out of the grounding metrics. An LLM verifier can check them: --judge_base_url."
            )
        return lambda rows, completions: evaluate_rubric(rows, completions, grader, signals, self)

    def off_task(self, source: DataArguments) -> tuple[Dataset, Callable[[Dataset], Scorer]]:
        """Gold answers with no rubric are there to show whether the model still knows them."""
        try:
            rows = source.test_rows(DATA.schema)
        except InputError:
            with suppress(InputError):  # a layout that only sets of short answers have, such as SQuAD's
                return source.test_rows(QUESTIONS), self.accuracy_scorer
            raise
        has_gold = any(column_key(name) in QUESTIONS.columns["answers"].names for name in rows.column_names)
        if "rubric" in rows.column_names or not has_gold:
            return rows, self.scorer
        return source.test_rows(QUESTIONS), self.accuracy_scorer

    def accuracy_scorer(self, rows: Dataset) -> Scorer:
        """A user's own `judge` judges rubrics, so the default one judges the answers."""
        settings = JudgeSettings(**self.values_of(JudgeSettings))
        if names_code(self.judge):
            settings.judge = None
        judge = settings.build_judge(pick_device(self.use_cpu))
        grader = AnswerGrader(judge, abstention_text=self.abstention_text)
        return partial(short_answers.evaluate_answers, grader=grader)

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        if "accuracy" in metrics:
            return short_answers.HEADLINE
        kinds = [kind for kind in ("grounded_prompts", "open_prompts") if f"{kind}/words" in metrics]
        split = [f"{kind}/{name}" for kind in kinds for name in ("grounded", "coverage") if len(kinds) > 1]
        more = [name for name in ("unsupported", *_OF_A_LOG, "copying", "similarity") if name in metrics]
        return (*HEADLINE, *more, *split)

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        should_decline = float(sample.get("points") == [])
        scores = {"grounded": should_decline, "helpful": should_decline}
        scores |= dict.fromkeys(("refusal", "right_refusal", "needless_refusal"), 1.0)
        return scores | dict.fromkeys(("unsupported", "coverage", "required_coverage"), 0.0)

    @staticmethod
    def output(sample: Record) -> Output:
        if sample.get("unjudged"):
            return Output(["unjudged"], [(sample["completion"], "")])
        marks = unsupported_marks(sample)
        points = sample["points"] or ()
        notes = [(p["text"] if p["required"] else p["text"] + " (optional)", _point_kind(p)) for p in points]
        faults = {
            "refusal": sample["refusal"],
            "too short": sample["too_short"],
            "unsupported": marks,
            "missed points": any(kind == "missed" for _, kind in notes),
            "faults": any(kind == "fault" for _, kind in notes),
        }
        verdicts = [name for name, found in faults.items() if found] or ["no fault"]
        return Output(verdicts, highlighted(sample["answer"], marks), notes)


def evaluate_rubric(
    rows: Dataset,
    completions: Sequence[str],
    grader: LongAnswerGrader,
    signals: Collection[str],
    settings: RubricMetricSettings,
) -> Results:
    refusal = getattr(settings, "abstention_text", None)
    results, reports = judge_in_parts(grader, rows, completions, signals=signals, abstention_text=refusal)
    samples = shown_columns(rows, "question")
    scores = [dict(sample_scores(result, settings)) for result in results]
    for sample, completion, result, score in zip(samples, completions, results, scores, strict=True):
        if not isinstance(result, Failure) and (reward := reply_score(result, settings, grader.threshold)):
            score["reward"] = reward.total
            score["helpful"] = float(not score["unsupported"] and reward.coverage >= _LEAST_COVERAGE)
        if not isinstance(result, Failure) and result.answer.reference:
            score["similarity"] = similarity(result.answer.text, result.answer.reference)
        sample.update(completion=completion, **_record(result))
        sample.update({name: score[name] for name in ("grounded", "coverage", "reward") if name in score})
    used = settings.values_of(RubricMetricSettings)
    return Results.of("rubric", HEADLINE, scores, samples, reports, **used, verifier_threshold=grader.threshold)


def similarity(text: str, reference: str) -> float:
    return word_f1(word_units(text), word_units(reference))


def _record(result: Assessment | Failure) -> dict[str, Any]:
    if isinstance(result, Failure):
        return {"unjudged": True, "reason": result.cause}
    points = zip(result.answer.rubric or (), result.covered_points or (), strict=False)
    return {
        "answer": result.answer.text,
        "refusal": result.answer.is_refusal,
        "too_short": result.is_too_short,
        "sentences": None if result.steps is None else [step.record(result.answer.start) for step in result.steps],
        "points": None if result.covered_points is None else [{**point, "covered": made} for point, made in points],
    }


def _point_kind(point: Record) -> str:
    if (point.get("weight") or 0) < 0:
        return "fault" if point["covered"] else "avoided"
    return "covered" if point["covered"] else "missed"
