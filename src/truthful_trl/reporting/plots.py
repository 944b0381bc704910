"""Plots as SVG data URLs. They hold no text of the user's: the page's own legend names the runs."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..evaluation.calibration import Answers, reliability, risks
from ..evaluation.figures import is_in_percent

_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#6b5b95", "#555555")
_MAX_POINTS = 200
_PERCENT = (-3, 103)  # an axis's limits, with room for a dot at either end


def color_of(number: int) -> str:
    """A different one for each run. The first eight suit colour-blind readers."""
    return _COLORS[number] if number < len(_COLORS) else to_hex(hsv_to_rgb(number * 0.618034 % 1, 0.7, 0.7))


def curve(name: str, runs: Mapping[str, Sequence[Mapping[str, Any]]]) -> str | None:
    """A logged rate against the step, for each colour's logs. Evaluations are dots."""
    scale = 100 if is_in_percent(name) else 1
    has_line = False
    figure, axes = _canvas(name.replace("_", " ") + ("" if scale == 1 else " (%)"), "step", size=(3.2, 2.1))
    for color, logs in runs.items():
        for key, style in ((name, {"linewidth": 1.4}), (f"eval_{name}", {"marker": "o", "linestyle": ""})):
            points = [(log["step"], scale * log[key]) for log in logs if isinstance(log.get(key), int | float)]
            if points:
                axes.plot(*_thinned(points), color=color, **(style if len(points) > 1 else {"marker": "o"}))
                has_line = True
    if scale == 100:
        axes.set_ylim(_PERCENT)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _data_url(figure) if has_line else None


def _thinned(points: list[tuple[float, float]]) -> tuple[list[float], list[float]]:
    """A long run's steps, averaged in equal stretches."""
    size = math.ceil(len(points) / _MAX_POINTS)
    parts = [points[start : start + size] for start in range(0, len(points), size)]
    return [part[-1][0] for part in parts], [sum(value for _, value in part) / len(part) for part in parts]


def trade_off(across: str, up: str, runs: Mapping[str, Mapping[str, Any]]) -> str | None:
    """Two rates of each colour's metrics, with their intervals."""
    runs = {color: metrics for color, metrics in runs.items() if {across, up} <= metrics["intervals"].keys()}
    x_name = across.replace("_", " ")
    y_name = up.replace("_", " ")
    figure, axes = _canvas(f"{y_name} against {x_name}", f"{x_name} (%)", f"{y_name} (%)")
    for color, metrics in runs.items():
        x, y = (100 * metrics[name] for name in (across, up))
        axes.hlines(y, *(100 * bound for bound in metrics["intervals"][across]), color=color, linewidth=1)
        axes.vlines(x, *(100 * bound for bound in metrics["intervals"][up]), color=color, linewidth=1)
        axes.plot(x, y, "o", color=color)
    axes.set(xlim=(min(axes.get_xlim()[0], -3), 103), ylim=_PERCENT)
    return _data_url(figure) if runs else None


def risk_against_coverage(runs: Mapping[str, Answers], metrics: Mapping[str, Mapping[str, Any]]) -> str:
    """Each colour's curve as its threshold falls, with a dot where it stands."""
    figure, axes = _canvas("risk against coverage", "questions answered (%)", "wrong, of those answered (%)")
    for color, answers in runs.items():
        run = metrics[color]
        errors = risks(answers.confidence, answers.right)
        shown = np.unique(np.linspace(0, len(errors) - 1, _MAX_POINTS).astype(int))
        axes.plot(100 * (shown + 1) / (run["n"] - run["unjudged"]), 100 * errors[shown], color=color, linewidth=1.4)
        if coverage := run["accuracy"] + run["hallucination"]:
            axes.plot(100 * coverage, 100 * run["hallucination"] / coverage, "o", color=color)
    axes.set(xlim=_PERCENT, ylim=_PERCENT)
    return _data_url(figure)


def reliability_diagram(runs: Mapping[str, Answers]) -> str:
    """A dot for each bin of each colour, whose area is its share of the answers."""
    figure, axes = _canvas("reliability", "confidence (%)", "right (%)")
    axes.plot([0, 100], [0, 100], color="#999999", linewidth=0.8, linestyle="--")
    for color, answers in runs.items():
        sizes, stated, seen = reliability(answers.confidence, answers.right)
        axes.plot(100 * stated, 100 * seen, color=color, linewidth=1)
        axes.scatter(100 * stated, 100 * seen, s=4 + 200 * sizes / sizes.sum(), color=color)
    axes.set(xlim=_PERCENT, ylim=_PERCENT)
    return _data_url(figure)


def _canvas(title: str, across: str, up: str = "", size: tuple[float, float] = (4.6, 2.8)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, fontsize=9, loc="left")
    axes.set_xlabel(across, fontsize=8)
    axes.set_ylabel(up, fontsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    return figure, axes


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
