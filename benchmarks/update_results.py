"""Redraw the tables and plots of docs/results.md and studies/README.md from the raw results in benchmarks/results/.

python benchmarks/update_results.py
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from judged_step import step_table
from judging_cost import cost_table
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from own_replies import own_reply_table
from reasoning_reward import reward_tables
from reasoning_verdicts import verdict_table
from recipe_shapes import shape_table
from replies import reply_tables
from reply_reward import reward_table
from search import search_table
from sopo_hints import hint_table
from span_detectors import detector_table
from studies import STUDIES
from studies.study import Study
from tables import Record, runs_by_arm, speed_table, study_tables
from trex import comparison_tables
from verifier_agreement import agreement_table

from truthful_trl.evaluation.figures import is_count
from truthful_trl.reporting.plots import color_of

RESULTS = Path(__file__).with_name("results")
STUDY_PAGE = Path(__file__).parent / "studies" / "README.md"
PAGES = (Path(__file__).parents[1] / "docs" / "results.md", STUDY_PAGE)
# A page marks each table with the name of its raw file.
_BLOCK = re.compile(r"(<!-- (\w+)\.jsonl -->\n).*?(<!-- end -->)", re.DOTALL)
_WINDOW = 4
_TABLES = {
    "step_time": speed_table,
    "judged_step": step_table,
    "recipe_shapes": shape_table,
    "sopo_hints": hint_table,
    "judging_cost": cost_table,
    "reasoning_verdicts": verdict_table,
    "reasoning_reward": reward_tables,
    "search": search_table,
    "trex": comparison_tables,
    "replies": reply_tables,
    "own_replies": own_reply_table,
    "reply_reward": reward_table,
    "reply_reward_served": reward_table,
    "span_detectors": detector_table,
    "verifier_agreement": agreement_table,
}


def raw(name: str) -> list[Record]:
    return [json.loads(line) for line in (RESULTS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def with_tables(page: str) -> str:
    def tables(name: str) -> str:
        if name in STUDIES:
            return study_tables(STUDIES[name], raw(name))
        return _TABLES[name](raw(name))

    return _BLOCK.sub(lambda block: f"{block[1]}\n{tables(block[2])}\n\n{block[3]}", page)


def training_plot(study: Study, records: Sequence[Record]) -> Figure:
    """Each arm's running mean over a few steps: its seeds faintly, and their mean in full."""
    figure = Figure(figsize=(3.1 * len(study.curves), 2.6), layout="constrained")
    arms = {arm: runs for arm, runs in runs_by_arm(records).items() if runs[0]["curves"]}
    lines = {}
    for axes, (name, title) in zip(figure.subplots(1, len(study.curves)), study.curves.items(), strict=True):
        scale = 1 if is_count(name) else 100
        for number, (arm, runs) in enumerate(arms.items()):
            if name in runs[0]["curves"]:
                values = scale * np.array([run["curves"][name] for run in runs], dtype=float)
                means = np.lib.stride_tricks.sliding_window_view(values, _WINDOW, axis=1).mean(axis=2)
                steps = np.arange(means.shape[1]) + _WINDOW
                axes.plot(steps, means.T, color=color_of(number), linewidth=0.6, alpha=0.35)
                (lines[arm],) = axes.plot(steps, means.mean(axis=0), color=color_of(number), linewidth=1.8)
        axes.set_title(title + " (%)" * (scale == 100), fontsize=10, loc="left")
        axes.set(xlabel="step", ylim=(-3, 103) if scale == 100 else (0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=len(lines), frameon=False)
    return figure


def main() -> None:
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
    for name, study in STUDIES.items():
        if (plot := f"plots/{name}.png") in STUDY_PAGE.read_text(encoding="utf-8"):
            training_plot(study, raw(name)).savefig(STUDY_PAGE.parent / plot, dpi=100)


if __name__ == "__main__":
    main()
