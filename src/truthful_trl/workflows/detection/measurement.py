"""The metrics of a run of `detect`, and those in words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...data.left_out import left_out_lines
from ...data.records import Record
from ...evaluation.groups import GROUP, numbered
from ...evaluation.results import CUT_OFF, FORMAT_VERSION
from ...judges.detector import SpanDetector
from ...judges.protocols import describe
from .findings import reply_support
from .labels import Labels
from .logs import LoggedReply
from .rate import measure

_DEFAULT_THRESHOLD = 0.5


def metrics_of(
    checker: Any, replies: Sequence[LoggedReply], findings: list[Any], labels: Labels, given_threshold: float | None
) -> Record:
    judged = {n: reply_support(f) for n, f in enumerate(findings) if isinstance(f, dict) and not f.get("malformed")}
    skipped = Counter(finding for finding in findings if isinstance(finding, str))
    unjudged = len(findings) - len(judged) - skipped.total()
    threshold = given_threshold or _DEFAULT_THRESHOLD
    metrics: Record = {"format_version": FORMAT_VERSION, "method": "detect", "n": len(findings)}
    metrics |= {"checked": len(judged), "unjudged": unjudged, "skipped": dict(skipped), "verifier": describe(checker)}
    metrics |= {"hallucination_rate": None, "intervals": {}, "threshold": threshold, "agreement": None}
    if judged:
        may_fit = given_threshold is None and not isinstance(checker, SpanDetector)
        known = [labels.hallucinated[n] for n in judged]
        groups = [replies[n].row.get(GROUP) for n in judged]
        metrics |= measure(list(judged.values()), known, threshold, may_fit, groups) | {"labels_from": labels.origin}
        numbers = numbered(groups)
        metrics["groups"] = None if numbers is None else int(numbers.max()) + 1
    if judged and not isinstance(checker, SpanDetector):  # a model that only declines has a rate of 0
        metrics["no_claim_share"] = sum(not findings[n]["claims"] for n in judged) / len(judged)
    if metrics["agreement"] is None and threshold == _DEFAULT_THRESHOLD:
        metrics["agreement"] = getattr(checker, "agreement", None)
    if judged and unjudged:
        least = metrics["hallucination_rate"] * len(judged)
        bounds = [(least + extra) / (len(judged) + unjudged) for extra in (0, unjudged)]
        metrics["unjudged_bounds"] = {"hallucination_rate": bounds}
    return metrics


def cut_off_metrics(records: Sequence[Record]) -> Record:
    """A reply that was cut off stays in the rate, or a model that rambles would be flattered.

    Its rest could be flagged, and a flag on its unfinished sentence could go. The bounds allow for both.
    """
    cut = [record for record in records if record[CUT_OFF]]
    finished = [record for record in records if not record[CUT_OFF] and record["spans"] is not None]
    flagged = sum(bool(record["spans"] or record["unmatched"]) for record in finished)
    flagged_early = sum(any(span["end"] < len(r["response"]) for span in r["spans"] or ()) for r in cut)
    bounds = [(flagged + count) / (len(finished) + len(cut)) for count in (flagged_early, len(cut))]
    return {"cut_off": len(cut), "cut_off_bounds": {"flagged_rate": bounds}}


def summary(metrics: Record) -> list[str]:
    """The figure to quote comes first."""

    def rate(name: str) -> str:
        low, high = metrics["intervals"][name]
        return f"{metrics[name]:.1%} (95% interval: {low:.1%} to {high:.1%})"

    if metrics["hallucination_rate"] is None:
        return ["No reply got a verdict."]
    lines = [f"{rate('flagged_rate')} of {metrics['checked']:,} replies are flagged, by {metrics['verifier']}."]
    if metrics["corrected"]:
        corrected_by = f"{metrics['labelled']:,} labels from {metrics['labels_from']}"
        lines.insert(0, f"The hallucination rate is {rate('hallucination_rate')}, corrected by {corrected_by}.")
    elif fault := metrics.get("labels_unused"):
        lines.append(f"The labels from {metrics['labels_from']} are not used, since {fault}.")
    lines += cautions(metrics)
    if count := metrics.get("groups"):
        lines.append(f"The replies fall into {count:,} groups that share their sources. The intervals allow for that.")
    if share := metrics.get("no_claim_share"):
        lines.append(f"{share:.1%} make no claim, as a refusal does, and so pass.")
    if metrics["threshold_fitted"]:
        lines.append(f"The threshold, {metrics['threshold']:.4g}, is fitted to the labels.")
    if known := metrics.get("agreement"):
        lines.append(
            f"Against people's labels on {known['measured_on']}, the verifier flags {known['caught']:.0%} of the "
            f"replies that hallucinate, and {known['false_alarms']:.0%} of the others."
        )
    else:
        lines.append("How far the verifier agrees with people at this threshold is not known.")
    if not metrics["corrected"]:
        lines.append(
            "The interval does not allow for the verifier's mistakes. To correct for them, label the sample in the "
            "report, and run this again with --labels FILE --overwrite_output_dir."
        )
    if metrics["unjudged"]:
        low, high = metrics["unjudged_bounds"]["hallucination_rate"]
        lines.append(f"{metrics['unjudged']:,} replies got no verdict. With them, it is {low:.1%} to {high:.1%}.")
    return lines + left_out_lines(metrics["skipped"])


def cautions(metrics: Record) -> list[str]:
    """On the replies of `--answer_with`."""
    lines = []
    if count := metrics.get("trained_on"):
        lines.append(f"The model was trained on some of these rows, at least {count:,}, so its rate is too low.")
    if count := metrics.get("cut_off"):
        low, high = metrics["cut_off_bounds"]["flagged_rate"]
        lines.append(
            f"{count:,} replies were cut off by `answer_max_tokens`, and are checked as they stand. Uncut, "
            f"{low:.1%} to {high:.1%} of the replies would be flagged."
        )
    return lines
