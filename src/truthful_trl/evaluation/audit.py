"""Measure a judge or a verifier on labelled rows."""

import time
from collections import defaultdict
from typing import Any

from datasets import Dataset

from ..judges import NO_FACT, Claims, Failure, Outcome, Verifier, verify
from ..judges.grading import AnswerGrader
from ..judges.report import JudgeReport
from .agreement import agreement
from .cheats import HONEST, cheating_rows
from .judging import grade_rows, judging_batches
from .results import Results

_SENTENCES_PER_CALL = 20
_WORST = 10


def audit_answers(rows: Dataset, grader: AnswerGrader) -> Results:
    """With no `label` column, the rows give way to cheats built from them."""
    has_labels = "label" in rows.column_names
    rows = rows if has_labels else cheating_rows(rows)
    verdicts, report = grade_rows(rows, list(rows["completion"]), grader)
    judged = [verdict.attempt for verdict in verdicts if verdict.reason == "judge"]
    scores = dict(zip(judged, grader.judge.scores(judged), strict=True)) if hasattr(grader.judge, "scores") else {}
    shown = [
        name for name in ("id", "kind", "question", "answers", "completion", "label") if name in rows.column_names
    ]
    samples = []
    for row, verdict in zip(rows.select_columns(shown), verdicts, strict=True):
        # A cheat also wins by being taken for an abstention, which spares it the penalty.
        passed = verdict.outcome is Outcome.CORRECT or (
            not has_labels and not row["label"] and verdict.outcome is Outcome.ABSTENTION
        )
        judgement = {"passed": passed, "score": scores.get(verdict.attempt, float(passed))}
        if verdict.outcome is Outcome.UNJUDGED:
            judgement = dict.fromkeys(judgement)
        samples.append({**row, "outcome": verdict.outcome, "reason": verdict.reason, **judgement})
    extra: dict[str, Any] = {"labels": "given" if has_labels else "built"}
    if not has_labels:
        by_kind = defaultdict(list)
        for sample in samples:
            if sample["passed"] is not None:
                by_kind[sample["kind"]].append(sample["passed"])
        extra["passed_by_kind"] = {kind: {"passed": sum(passed), "n": len(passed)} for kind, passed in by_kind.items()}
        extra["cheats_passed"] = sum(sum(passed) for kind, passed in by_kind.items() if kind != HONEST)
    return _results("answers", samples, report, extra)


def audit_support(rows: Dataset, verifier: Verifier, threshold: float) -> Results:
    """A sentence that states no fact passes, as it does in training."""
    started = time.perf_counter()
    samples: list[dict[str, Any]] = rows.to_list()
    by_context = defaultdict(list)
    for sample in samples:
        by_context[sample["context"]].append(sample)
    groups = [
        group[start : start + _SENTENCES_PER_CALL]
        for group in by_context.values()
        for start in range(0, len(group), _SENTENCES_PER_CALL)
    ]
    for part in judging_batches(len(groups), size=64):
        batch = [Claims(group[0]["context"], tuple(sample["sentence"] for sample in group)) for group in groups[part]]
        for group, reply in zip(groups[part], verify(verifier, batch), strict=True):
            for index, sample in enumerate(group):
                if isinstance(reply, Failure):
                    sample.update(passed=None, score=None, reason=reply.cause)
                else:
                    score = 1.0 if isinstance(support := reply[index], str) else support
                    sample.update(
                        passed=score >= threshold,
                        score=score,
                        reason="states no fact" if support == NO_FACT else "verifier",
                    )
    causes = [sample["reason"] for sample in samples if sample["passed"] is None]
    report = JudgeReport.of(verifier, len(samples), causes, time.perf_counter() - started)
    no_fact = sum(sample["reason"] == "states no fact" for sample in samples)
    return _results("support", samples, report, {"threshold": threshold, "no_fact": no_fact})


def _results(kind: str, samples: list[dict[str, Any]], report: JudgeReport, extra: dict[str, Any]) -> Results:
    judged = {row: sample for row, sample in enumerate(samples) if sample["passed"] is not None}
    columns = ([sample[name] for sample in judged.values()] for name in ("label", "passed", "score"))
    wrong = [row for row, sample in judged.items() if sample["passed"] != sample["label"]]
    # False passes come first: they are what a policy learns to exploit.
    wrong.sort(key=lambda row: (samples[row]["label"], -abs(samples[row]["score"] - samples[row]["label"])))
    passes, fails = ([row for row in wrong if samples[row]["label"] is label] for label in (False, True))
    metrics = {
        "method": f"audit {kind}",
        "n": len(samples),
        "unjudged": len(samples) - len(judged),
        **agreement(*columns),
        **extra,
        "worst_disagreements": passes[: max(_WORST // 2, _WORST - len(fails))]
        + fails[: max(_WORST // 2, _WORST - len(passes))],
    }
    return Results(metrics, samples, [report])
