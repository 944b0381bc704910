"""What commands show in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..core.errors import JudgeError
from ..evaluation.figures import shown_rate, with_unit
from ..evaluation.results import FAILURES, BuiltRows
from ..text.terminal import escape_terminal


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: bool = True) -> None:
    print(f"\n{escape_terminal(title)}")
    table = Table(box=box.SIMPLE_HEAD)
    for index, name in enumerate(header):
        table.add_column(
            name, justify="right" if numeric and index else "left", overflow="fold", no_wrap=numeric and not index
        )
    for row in rows:
        table.add_row(*(Text(escape_terminal(cell)) for cell in row))
    Console().print(table)


def print_rates(title: str, metrics: Mapping[str, Any], names: Sequence[str]) -> None:
    rows = [(with_unit(name), *shown_rate(metrics, name)) for name in names if name in metrics]
    print_table(f"{title}, {metrics['unjudged']:,} unjudged", ("Metric", "Value", "95% interval"), rows)


def print_built_rows(built: BuiltRows) -> None:
    print(f"Wrote {len(built.rows):,} rows to {built.path}.")
    for failure in built.failures[:10]:
        print(escape_terminal(f"  failed: {failure.get('id') or failure['question']}: {failure['reason']}", limit=300))
    if built.failures:
        raise JudgeError(
            f"{len(built.failures):,} rows failed, and are listed in {built.path.with_name(FAILURES)}. Run again with "
            "--overwrite_output_dir to retry them: replies that arrived are not asked for twice."
        )
