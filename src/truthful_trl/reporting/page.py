"""Runs to the page's sections, and those to HTML."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.registry import method_spec, of_all_methods
from ..core.scores import Scores
from ..evaluation.base import Evaluation
from ..evaluation.calibration import METRICS, Answers
from ..evaluation.collapse import find_collapses, training_logs
from ..evaluation.figures import bounds, cautions, figure, is_count, lower_is_better, shown_value, with_unit
from ..evaluation.rates import rates
from ..evaluation.results import well_formed
from . import plots
from .rendering import write_html
from .reply_change import ReplyChange
from .runs import Evaluated, Run, read_runs, unlike_settings

logger = logging.getLogger(__name__)

MAX_EXAMPLES = 500
_GRADING = ("judge", "verifier", "verifier_threshold", "truthfulness_weights")


@dataclass(frozen=True)
class Summary:
    """A conclusion and its table, for the top of the page."""

    heading: str
    text: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def write_report(
    folders: Sequence[Path],
    output: Path,
    max_examples: int = MAX_EXAMPLES,
    summary: Summary | None = None,
    preference: Callable[[Evaluated, Evaluated], str] | None = None,
) -> list[str]:
    """Write the page, and return what it concludes about any replies, unless the `summary` does that."""
    runs = read_runs(folders)
    for run in runs:
        if not run.evaluations:
            logger.warning(f"{run.name} has no evaluation, so it is in no table of the report.")
    colors = {run.name: plots.color_of(number) for number, run in enumerate(runs)}
    groups: dict[tuple[Any, ...], dict[str, Evaluated]] = defaultdict(dict)
    for result in sorted((e for run in runs for e in run.evaluations), key=lambda result: result.is_off_task):
        with well_formed(result.folder):
            # Methods with the same rates, such as all that give short answers, share a table.
            key = (
                method_spec(result.metrics["method"]).rates,
                result.metrics["data_fingerprint"],
                result.metrics["n"],
            )
            groups[key].setdefault(result.run, result)
    sections = []
    conclusions = []
    for by_run in groups.values():
        results = list(by_run.values())
        with well_formed(Path(" or ".join(str(result.folder) for result in results))):
            sections.append(_section(results, colors, max_examples))
        if summary is None:
            conclusions += _conclusions(results, preference)

    write_html(
        output,
        __package__,
        "page",
        title=", ".join(colors),
        summary=summary,
        conclusions=conclusions,
        colors=colors,
        sections=sections,
        unevaluated=[run.name for run in runs if not run.evaluations],
        training=_training(runs, colors),
    )
    return conclusions


def _graded_like_the_first(results: Sequence[Evaluated]) -> list[Evaluated]:
    first, *others = results
    return [result for result in others if not unlike_settings([first.metrics, result.metrics], _GRADING)]


def _conclusions(results: Sequence[Evaluated], preference: Callable[[Evaluated, Evaluated], str] | None) -> list[str]:
    first = results[0]
    if first.metrics.get("unsupported") is None:
        return []
    lines = []
    for result in _graded_like_the_first(results):
        lines.append(ReplyChange.of(first, result).headline(first.run, result.run))
        if preference:
            lines.append(preference(first, result))
    return lines


def _section(results: list[Evaluated], colors: Mapping[str, str], max_examples: int) -> dict[str, Any]:
    first = results[0]
    spec = method_spec(first.metrics["method"])
    method = spec.evaluation_class
    names = [name for name in spec.rates if any(result.metrics.get(name) is not None for result in results)]
    baseline = [method.baseline_scores(sample, first.metrics) for sample in first.samples]
    pooled = rates(baseline)
    # Against doing nothing, only the main rate tells anything.
    differences = [(r.run, method.baseline, _differences(baseline, r, names[:1])) for r in results if pooled]
    differences += [(r.run, first.run, _differences(first.scores, r, names)) for r in _graded_like_the_first(results)]
    by_color = {colors[result.run]: result.metrics for result in results}
    return {
        "title": f"{'Off task' if first.is_off_task else spec.title}: {first.data_name}",
        "size": len(first.samples),
        "names": names,
        "headings": [with_unit(name).replace("_", " ") for name in names],
        "rows": [(result, [_rate(result.metrics, name) for name in names]) for result in results],
        "baseline": pooled and (method.baseline, [figure(name, pooled.get(name)) for name in names]),
        "differences": differences,
        "cautions": _cautions(results),
        "plot": method.plot and plots.trade_off(method.plot[0], method.plot[1], by_color),
        "confidence": _confidence(results, colors),
        **_examples(method, results, max_examples),
    }


def _confidence(results: Sequence[Evaluated], colors: Mapping[str, str]) -> dict[str, Any] | None:
    if not (results := [result for result in results if result.metrics.get("brier") is not None]):
        return None
    answers = {colors[result.run]: Answers.of(result.samples) for result in results}
    return {
        "headings": ["AUROC", "ECE", "Brier", "AURC"],
        "rows": [(result.run, [_rate(result.metrics, name) for name in METRICS]) for result in results],
        "risk": plots.risk_against_coverage(answers, {colors[result.run]: result.metrics for result in results}),
        "reliability": plots.reliability_diagram(answers),
    }


def _rate(metrics: Mapping[str, Any], name: str) -> tuple[str, str]:
    interval = metrics["intervals"].get(name)
    return shown_value(metrics, name), bounds(name, interval) if interval else ""


def _differences(before: Sequence[Scores], result: Evaluated, names: Sequence[str]) -> list[tuple[str, str, str]]:
    change = ReplyChange(before, result.scores, result.groups)
    return [_difference(change, name, result.metrics["method"]) for name in names]


def _difference(change: ReplyChange, name: str, method: str) -> tuple[str, str, str]:
    """The difference, its interval, and whether that shows the run to be better or worse."""
    if (found := change.difference(name)) is None:
        return "n/a", "", ""
    value, (low, high) = found
    is_neutral = is_count(name) or name in ("abstention", "refusal")  # neither good nor bad
    is_clear = (low > 0 or high < 0) and not is_neutral
    is_better = (value < 0) == (name in lower_is_better(method))
    if is_better and change.says_less:
        is_clear = False
    verdict = "better" if is_better else "worse"
    return figure(name, value, signed=True), bounds(name, (low, high), signed=True), verdict if is_clear else ""


def _cautions(results: Sequence[Evaluated]) -> list[str]:
    lines = [
        f"{r.run} has no verdict on {r.metrics['unjudged']:,} examples." for r in results if r.metrics["unjudged"]
    ]
    lines += [f"{result.run}: {caution}" for result in results for caution in cautions(result.metrics)]
    first, *others = results
    for result in others:
        if unlike := unlike_settings([first.metrics, result.metrics], _GRADING):
            lines.append(
                f"{result.run} is not compared with {first.run}, since they differ in their "
                f"{unlike[0].replace('_', ' ')}. Evaluate both with the same one."
            )
    return lines


def _examples(method: type[Evaluation], results: Sequence[Evaluated], limit: int) -> dict[str, Any]:
    size = len(results[0].samples)
    examples: list[dict[str, Any]] = [
        {"row": results[0].samples[index], "outputs": [(r.run, method.output(r.samples[index])) for r in results]}
        for index in sorted(random.Random(0).sample(range(size), min(size, limit)))
    ]
    verdicts = {verdict for example in examples for _, output in example["outputs"] for verdict in output.verdicts}
    return {"examples": examples, "verdicts": sorted(verdicts)}


def _training(runs: Sequence[Run], colors: Mapping[str, str]) -> dict[str, Any]:
    trained = [run for run in runs if training_logs(run.log_history)]
    logs = {colors[run.name]: run.log_history for run in trained}
    names = (*of_all_methods("curves"), "reward", "groups_with_signal")
    return {
        "runs": [run.name for run in trained],
        "curves": [(name, url) for name in names if logs and (url := plots.curve(name, logs))],
        "collapses": [
            f"{run.name} ended collapsed. {found}" for run in trained for found in find_collapses(run.log_history)
        ],
    }
