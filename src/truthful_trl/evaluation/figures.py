"""Metrics as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.registry import method_spec, of_all_methods
from .calibration import METRICS
from .rates import extremes

TOOL_METRICS = ("tool_calls", "tool_failed")  # over all rows, with a verdict or not
_DECIMALS = (*METRICS, "reward")
# By the name of a count or a share in metrics.json, what a reader of the figures must know.
_CAUTIONS = {
    "trained_on": "The model was trained on at least {:,} of these rows, so the figures are too good.",
    "calibrated_on": (
        "The threshold was chosen on {:,} of these rows, so each of those has one that was chosen without it."
    ),
    "cut_off": (
        "`max_completion_length` cut off {:,} of the answers, which are scored as they stand. A range marked 'uncut' "
        "has the least and the most that a larger budget could give."
    ),
    "tool_failed": "A tool failed on {:.1%} of the rows, which have no verdict.",
}


def is_count(name: str) -> bool:
    """Whether the metric is a mean, where the rest are shares."""
    return name in of_all_methods("counts")


def lower_is_better(method: str) -> tuple[str, ...]:
    return ("malformed", "unjudged", "unjudged_share", *method_spec(method).lower_is_better)


def is_in_percent(name: str) -> bool:
    return not (is_count(name) or name in _DECIMALS)


def with_unit(name: str) -> str:
    return f"{name} (%)" if is_in_percent(name) else name


def figure(name: str, value: float | None, signed: bool = False) -> str:
    """A share in percentage points, or a count as it is."""
    if value is None:
        return "n/a"
    if name in _DECIMALS:
        return format(value, "+.3f" if signed else ".3f")
    return format(value if is_count(name) else 100 * value, "+.1f" if signed or name == "truthfulness" else ".1f")


def bounds(name: str, interval: Sequence[float] | None, signed: bool = False) -> str:
    return "n/a" if interval is None else " to ".join(figure(name, bound, signed) for bound in interval)


def unjudged_bounds(metrics: Mapping[str, Any], name: str) -> list[float] | None:
    """The rate if every unjudged row had the least score, and the most. A judge may fail on just the bad ones."""
    value = metrics.get(name)
    limits = extremes(name, metrics.get("truthfulness_weights"))
    if not metrics.get("unjudged") or value is None or limits is None or name in (*METRICS, *TOOL_METRICS):
        return None
    share = metrics.get("unjudged_share") or metrics["unjudged"] / metrics["n"]
    return [(1 - share) * value + share * limit for limit in limits]


def shown_value(metrics: Mapping[str, Any], name: str) -> str:
    text = figure(name, metrics.get(name))
    if cases := unjudged_bounds(metrics, name):
        text += f" ({bounds(name, cases)} with the unjudged)"
    if cases := metrics.get("cut_off_bounds", {}).get(name):
        text += f" ({bounds(name, cases)} uncut)"
    return text


def cautions(metrics: Mapping[str, Any]) -> list[str]:
    """They go wherever an evaluation's figures do."""
    return [text.format(metrics[name]) for name, text in _CAUTIONS.items() if metrics.get(name)]


def shown_rate(metrics: Mapping[str, Any], name: str) -> tuple[str, str]:
    return shown_value(metrics, name), bounds(name, metrics.get("intervals", {}).get(name))
