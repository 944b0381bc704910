"""Records from the sheets of an xlsx file, with each cell as the sheet shows it."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, time
from functools import cache, partial
from pathlib import Path
from typing import Any

import openpyxl

from ..errors import InputError
from .records import Located, column_key
from .streams import read_bytes, reading
from .tables import HEADER_SEARCH_ROWS, Cells, known_cells, table_records

_PLAIN_NUMBER_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?")


def sheet_records(path: Path, known_columns: Collection[str]) -> dict[str, Iterator[Located]]:
    """The records of each visible sheet that has a header. If none has known columns, those of the first."""
    saved_values = cache(partial(_load, path, data_only=True))  # only formulas need this second reading
    sheets = {}
    for sheet in _load(path, data_only=False).worksheets:
        if sheet.sheet_state == "visible" and (grid := _grid(sheet)):
            fits = {
                number: known_cells((str(cell.value) for cell in grid[number].values()), known_columns)
                for number in sorted(grid)[:HEADER_SEARCH_ROWS]
            }
            header = max(fits, key=lambda number: (fits[number], len(grid[number]) > 1, -number))
            rows = _rows(f"{path}, sheet {sheet.title!r}", grid, header, known_columns, saved_values)
            sheets[sheet.title] = fits[header], table_records(rows, "Name every column that holds something.")
    least = min(max((fit for fit, _ in sheets.values()), default=0), 2)
    fitting = {title: records for title, (fit, records) in sheets.items() if fit >= least}
    return fitting if least else dict(list(fitting.items())[:1])


def _load(path: Path, data_only: bool) -> Any:
    with reading(path), warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
        return openpyxl.load_workbook(read_bytes(path), data_only=data_only, keep_links=False)


def _grid(sheet: Any) -> dict[int, dict[int, Any]]:
    """The filled cells, by row and column. `iter_rows` would visit every cell that merely has a style."""
    grid: dict[int, dict[int, Any]] = defaultdict(dict)
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            grid[row][column] = cell
    # A passage merged down its questions belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        if (cell := grid.get(merged.min_row, {}).get(merged.min_col)) is not None:
            for row in range(merged.min_row + 1, merged.max_row + 1):
                if row in grid:
                    grid[row][merged.min_col] = cell
    return grid


def _rows(
    name: str,
    grid: dict[int, dict[int, Any]],
    header: int,
    known_columns: Collection[str],
    saved_values: Callable[[], Any],
) -> Iterator[Cells]:
    used = {column for column, cell in grid[header].items() if column_key(str(cell.value)) in known_columns}
    for number in sorted(row for row in grid if row >= header):
        cells = [""] * max(grid[number])
        for column, written in grid[number].items():
            cell = saved_values()[written.parent.title][written.coordinate] if written.data_type == "f" else written
            place = f"{name}, cell {written.coordinate}"
            if column in used and cell.data_type == "e":
                raise InputError(f"{place}: it holds the error {cell.value}.")
            if column in used and cell.value is None and cell.data_type == "n":
                raise InputError(f"{place}: the formula has no saved result. Open the file and save it again.")
            cells[column - 1] = _shown(cell.value, cell.number_format)
        yield f"{name}, row {number}", cells


def _shown(value: Any, number_format: str) -> str:
    """A sheet keeps 007 and 1.10 as a number and a format, which neither openpyxl nor pandas applies."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    if not (form := _PLAIN_NUMBER_FORMAT.fullmatch(number_format)):
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    decimals, percent = len(form["decimals"] or ""), form["percent"] or ""
    width = len(form["whole"]) + decimals + bool(decimals) + (value < 0)
    return f"{value * (100 if percent else 1):0{width}{',' if form['grouped'] else ''}.{decimals}f}{percent}"
