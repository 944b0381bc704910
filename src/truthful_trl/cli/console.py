"""What commands show in the terminal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COUNTS = ("chain_sentences", "claims", "words")  # means, where the rest are shares


def inert(text: str, limit: int | None = None) -> str:
    """Data or model output that cannot drive the terminal, shortened in the middle to about `limit` characters."""
    if limit is not None and len(text) > limit:
        text = f"{text[: limit // 2]} [… {len(text) - limit:,} characters …] {text[-limit // 2 :]}"
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: bool = True) -> None:
    print(f"\n{inert(title)}")
    table = Table(box=box.SIMPLE_HEAD)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if numeric and index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(inert(cell)) for cell in row))
    Console().print(table)


def print_rates(title: str, metrics: Mapping[str, Any], names: Sequence[str]) -> None:
    rows = [
        (name if name in _COUNTS else f"{name} (%)", points(metrics, name), interval(metrics, name))
        for name in names
        if name in metrics
    ]
    print_table(f"{title}, {metrics['unjudged']:,} unjudged", ("Metric", "Value", "95% interval"), rows)


def points(metrics: Mapping[str, Any], name: str) -> str:
    """A rate in percentage points."""
    return "n/a" if metrics[name] is None else _format(name, metrics[name])


def interval(metrics: Mapping[str, Any], name: str) -> str:
    bounds = metrics["intervals"].get(name)
    return "n/a" if bounds is None else " to ".join(_format(name, bound) for bound in bounds)


def _format(name: str, value: float) -> str:
    if name in _COUNTS:
        return f"{value:.1f}"
    return f"{100 * value:+.1f}" if name == "truthfulness" else f"{100 * value:.1f}"
