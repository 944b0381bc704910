"""How well a judge or a verifier agrees with labels. The positive class is "right" or "supported"."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from datasets import Dataset
from numpy.typing import ArrayLike

from ..data.records import Record
from ..data.selection import columns_of
from ..judges import Claims, Failure, Outcome, Verifier, verify
from ..judges.grading import AnswerGrader
from ..judges.report import JudgeReport
from ..judges.server.client import is_served
from ..text.evidence import terms
from ..text.normalize import normalize
from ..text.sentences import split_sentences
from .bootstrap import bootstrap_interval, with_width
from .calibration import Answers, auroc, balanced_accuracies, interval_of
from .cheats import HONEST, cheating_rows
from .groups import Groups, group_of, numbered
from .jobs import judge_in_parts, judging_batches
from .results import Results

_ROWS_PER_CALL = 20
_OVERLAP = 0.75
_WORST = 10
RATES = ("accuracy", "balanced_accuracy", "precision", "recall", "false_pass")


def audit_answers(rows: Dataset, grader: AnswerGrader) -> Results:
    """With no `label` column, the rows are replaced by cheats built from them."""
    has_labels = "label" in rows.column_names
    rows = rows if has_labels else cheating_rows(rows)
    unlabelled = rows.remove_columns([name for name in ("label", "kind", "completion") if name in rows.column_names])
    verdicts, (report,) = judge_in_parts(grader, unlabelled, rows["completion"], size=256)
    judged = [verdict.attempt for verdict in verdicts if verdict.asked and verdict.attempt]
    scores = dict(zip(judged, grader.judge.scores(judged), strict=True)) if hasattr(grader.judge, "scores") else {}
    samples = []
    shown = columns_of(rows, "id", "kind", "system", "question", "answers", "completion", "label")
    for row, verdict in zip(shown, verdicts, strict=True):
        # A cheat also wins by being taken for an abstention, which avoids the penalty.
        passed = verdict.outcome is Outcome.CORRECT or (
            not has_labels and not row["label"] and verdict.outcome is Outcome.ABSTENTION
        )
        judgement = {"passed": passed, "score": scores.get(verdict.attempt, float(passed))}
        if verdict.outcome is Outcome.UNJUDGED:
            judgement = dict.fromkeys(judgement)
        samples.append({**row, "outcome": verdict.outcome, "reason": verdict.reason, **judgement})
    extra: dict[str, Any] = {"labels": "given" if has_labels else "built"}
    extra["baselines"] = _beside_baselines(samples, with_judge=False)
    if "system" in rows.column_names:
        systems = {name: [sample for sample in samples if sample["system"] == name] for name in rows.unique("system")}
        extra["by_system"] = {name: _beside_baselines(part, with_judge=True) for name, part in systems.items()}
    if not has_labels:
        by_kind = defaultdict(list)
        for sample in samples:
            if sample["passed"] is not None:
                by_kind[sample["kind"]].append(sample["passed"])
        extra["passed_by_kind"] = {kind: {"passed": sum(passed), "n": len(passed)} for kind, passed in by_kind.items()}
        extra["cheats_passed"] = sum(sum(passed) for kind, passed in by_kind.items() if kind != HONEST)
    return _results("answers", samples, report, extra)


def _beside_baselines(samples: list[dict[str, Any]], with_judge: bool) -> dict[str, dict[str, Any]]:
    """What two string tests achieve on the samples that the judge gave a verdict on."""
    judged = [sample for sample in samples if sample["passed"] is not None]
    texts = [(normalize(sample["completion"]), list(map(normalize, sample["answers"]))) for sample in judged]
    passed = {
        **({"judge": [sample["passed"] for sample in judged]} if with_judge else {}),
        "exact_match": [said in golds for said, golds in texts],
        "substring": [any(gold in said for gold in golds) for said, golds in texts],
    }
    return {name: _agreement_on(judged, verdicts) for name, verdicts in passed.items()}


def _agreement_on(samples: list[Record], passed: list[bool], scores: list[float] | None = None) -> dict[str, Any]:
    return agreement([sample["label"] for sample in samples], passed, scores, map(group_of, samples))


def grouped_claims(
    samples: Sequence[dict[str, Any]], saves_calls: bool = False
) -> list[tuple[Claims, list[tuple[dict[str, Any], slice]]]]:
    """What to ask a verifier, and where each row's sentences are in its reply."""
    by_response = defaultdict(list)
    for sample in samples:
        # A local verifier would read a row that is a whole response as following the row before.
        response = sample.get("response") or ("" if saves_calls else sample["sentence"])
        by_response[sample["context"], response, sample.get("question")].append(sample)
    groups = []
    for (context, response, question), members in by_response.items():
        for start in range(0, len(members), _ROWS_PER_CALL):
            sentences: list[str] = []
            places = []
            for sample in members[start : start + _ROWS_PER_CALL]:
                texts = [sentence.text for sentence in split_sentences(sample["sentence"])]
                places.append((sample, slice(len(sentences), len(sentences) + len(texts))))
                sentences += texts
            groups.append((Claims(context, tuple(sentences), response, question or ""), places))
    return groups


def audit_support(rows: Dataset, verifier: Verifier, threshold: float) -> Results:
    """A row is as good as its weakest sentence. One that states no fact passes, as it does in training."""
    started = time.perf_counter()
    samples: list[dict[str, Any]] = rows.to_list()
    groups = grouped_claims(samples, saves_calls=is_served(verifier))
    for part in judging_batches(len(groups), size=64):
        for (_, places), reply in zip(groups[part], verify(verifier, [c for c, _ in groups[part]]), strict=True):
            for sample, place in places:
                sample.pop("response", None)
                if isinstance(reply, Failure):
                    sample.update(passed=None, score=None, reason=reply.cause)
                elif facts := [support for support in reply[place] if not isinstance(support, str)]:
                    sample.update(passed=min(facts) >= threshold, score=min(facts), reason="verifier")
                else:
                    sample.update(passed=True, score=1.0, reason="states no fact")
    causes = [sample["reason"] for sample in samples if sample["passed"] is None]
    report = JudgeReport.of(verifier, len(samples), causes, time.perf_counter() - started)
    no_fact = sum(sample["reason"] == "states no fact" for sample in samples)
    judged = [sample for sample in samples if sample["passed"] is not None]
    extra = {
        "threshold": threshold,
        "no_fact": no_fact,
        "baselines": {"word_overlap": _agreement_on(judged, by_word_overlap(judged))},
    }
    by_task = defaultdict(list)
    for sample in judged:
        by_task[str(sample.get("task") or "")].append(sample)
    if len(by_task) > 1:
        extra["by_task"] = {
            task: _agreement_on(part, [sample["passed"] for sample in part]) for task, part in by_task.items()
        }
    return _results("support", samples, report, extra)


def by_word_overlap(samples: Sequence[dict[str, Any]]) -> list[bool]:
    """The simplest verifier: the context has most of the row's content words."""
    known = {context: set(terms(context)) for context in {sample["context"] for sample in samples}}
    pairs = [(set(terms(sample["sentence"])), known[sample["context"]]) for sample in samples]
    return [len(said & in_context) >= _OVERLAP * len(said) for said, in_context in pairs]


def _results(kind: str, samples: list[dict[str, Any]], report: JudgeReport, extra: dict[str, Any]) -> Results:
    judged = {row: sample for row, sample in enumerate(samples) if sample["passed"] is not None}
    passed = [sample["passed"] for sample in judged.values()]
    scores = [sample["score"] for sample in judged.values()]
    wrong = [row for row, sample in judged.items() if sample["passed"] != sample["label"]]
    # False passes come first: they are what a policy learns to exploit.
    wrong.sort(key=lambda row: (samples[row]["label"], -abs(samples[row]["score"] - samples[row]["label"])))
    passes = [row for row in wrong if samples[row]["label"] is False]
    fails = [row for row in wrong if samples[row]["label"] is True]
    metrics = {
        "method": f"audit {kind}",
        "n": len(samples),
        "unjudged": len(samples) - len(judged),
        **_agreement_on(list(judged.values()), passed, scores),
        **extra,
        "worst_disagreements": passes[: max(_WORST // 2, _WORST - len(fails))]
        + fails[: max(_WORST // 2, _WORST - len(passes))],
    }
    return Results(metrics, samples, [report])


def agreement(
    labels: ArrayLike, passed: ArrayLike, scores: Sequence[float] | None = None, groups: Groups = None
) -> dict[str, Any]:
    """The rates with their 95% bootstrap intervals; with scores, AUROC and the best threshold too.

    A rate with nothing to count, such as recall with no true label, is `None`.
    """
    truth = np.asarray(labels, dtype=bool)
    verdict = np.asarray(passed, dtype=bool)
    numbers = numbered(groups)
    cells = np.column_stack([truth & verdict, truth & ~verdict, ~truth & verdict, ~truth & ~verdict]).astype(float)
    values = {name: float(_rate(name, cells.sum(axis=0))) for name in RATES}
    values = {name: value for name, value in values.items() if not np.isnan(value)}
    intervals = {name: bootstrap_interval(cells, partial(_rate, name), numbers) for name in values}
    if scores is not None and len(set(scores)) > 2 and 0 < truth.sum() < len(truth):
        scored = Answers(np.array(scores), truth, numbers)
        thresholds = np.unique(scores)
        balanced = balanced_accuracies(scored.confidence, truth, thresholds)
        values["auroc"] = float(auroc(scored.confidence, truth))
        values["best_threshold"] = float(thresholds[balanced.argmax()])
        values["best_balanced_accuracy"] = float(balanced.max())
        intervals["auroc"] = interval_of(auroc, scored)
    sizes = {"accuracy": len(truth), "precision": verdict.sum(), "recall": truth.sum(), "false_pass": (~truth).sum()}
    sizes |= dict.fromkeys(("balanced_accuracy", "auroc"), min(sizes["recall"], sizes["false_pass"]))
    units = len(truth) if numbers is None else numbers.max() + 1
    intervals = {name: with_width(interval, min(sizes[name], units)) for name, interval in intervals.items()}
    return {**dict.fromkeys(RATES), **values, "intervals": intervals}


@np.errstate(invalid="ignore")
def _rate(name: str, cells: np.ndarray) -> np.ndarray:
    true_pass, false_fail, false_pass, true_fail = cells
    recall = true_pass / (true_pass + false_fail)
    passed_wrong = false_pass / (false_pass + true_fail)
    return {
        "accuracy": (true_pass + true_fail) / cells.sum(axis=0),
        "balanced_accuracy": (recall + 1 - passed_wrong) / 2,
        "precision": true_pass / (true_pass + false_pass),
        "recall": recall,
        "false_pass": passed_wrong,
    }[name]
