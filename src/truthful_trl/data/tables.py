"""Records from rows of cells: a CSV or TSV file, or a sheet.

`csv.Sniffer` and pandas cannot find a header below a title, so the known column names decide.
"""

import csv
import re
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import cache, partial
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from ..core.errors import InputError, explained
from .records import MAX_CHARACTERS, Located, Tidied, column_key, too_long
from .streams import read_bytes

HEADER_SEARCH_ROWS = 30
_MAX_HEADER_CHARACTERS = 1_000_000

# Where a row is, and its cells.
Cells = tuple[str, list[str]]
_PLAIN_NUMBER_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?")


def known_cells(cells: Iterable[str], known_columns: Collection[str]) -> int:
    return len({column_key(cell) for cell in cells}.intersection(known_columns))


def table_records(rows: Iterator[Cells], advice: str) -> Iterator[Located]:
    """The first row is the header. `advice` is for a cell that has no column."""
    place, header = next(rows)
    header = [name.strip() for name in header]
    counts = Counter(map(column_key, filter(None, header)))
    if repeated := next((name for name in header if counts[column_key(name)] > 1), None):
        raise InputError(f"{place}: the column {repeated!r} is there twice.")
    width = max((index for index, name in enumerate(header, 1) if name), default=0)
    for place, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(f"{place}: {len(cells)} cells under {width} column names. {advice}")
        if any(cell.strip() for cell in cells) and [cell.strip() for cell in cells] != header:
            cells += [""] * (width - len(cells))
            yield place, {name: _cell(cell) for name, cell in zip(header, cells, strict=False) if name}


def _cell(written: str) -> str:
    tidy = re.sub(r"\r\n?", "\n", written).lstrip(" ")
    return written if tidy == written else Tidied(tidy, written)


def separated_records(lines: list[str], path: Path, known_columns: Collection[str]) -> Iterator[Located]:
    """The header is the line, and the separator is the one, that gives the most of `known_columns`."""
    csv.field_size_limit(MAX_CHARACTERS)  # the default, 131,072 characters, is less than a long context
    top = [line[:_MAX_HEADER_CHARACTERS] for line in lines[:HEADER_SEARCH_ROWS]]
    if not any(line.strip() for line in top):
        return

    def fit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        number, separator = candidate
        cells = next(csv.reader([top[number]], delimiter=separator, skipinitialspace=True), [])
        return known_cells(cells, known_columns), -number if len(cells) > 1 else -len(top), len(cells)

    skipped, separator = max(((number, sep) for number in range(len(top)) for sep in ",\t;|"), key=fit)
    rows = _split_lines(lines[skipped:], separator, path, skipped)
    yield from table_records(rows, f"Put quotes around any cell that holds {separator!r}.")


def _split_lines(lines: list[str], separator: str, path: Path, skipped: int) -> Iterator[Cells]:
    # Many programs write tab-separated text with no quoting, where a cell may simply start with a quote.
    is_unquoted = separator == "\t" and not _is_quoted_properly(lines)
    if is_unquoted:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{path}, line {skipped + 1}"
    start = 0
    try:
        for cells in reader:
            written = lines[start : reader.line_num]
            start = reader.line_num
            cells = _with_leading_spaces(cells, written, reader.dialect)
            yield place, list(map(_without_doubled_quotes, cells)) if is_unquoted else cells
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(place) from error
        raise InputError(f"{place}: a quote is not closed, or is not doubled inside a cell ({error}).") from error


def _with_leading_spaces(cells: list[str], lines: list[str], dialect: Any) -> list[str]:
    """A space after every separator is a way of typing. After only some, it belongs to the cell."""
    if not any(line.startswith(" ") or f"{dialect.delimiter} " in line for line in lines):
        return cells
    with suppress(csv.Error):
        whole = next(csv.reader(lines, dialect, skipinitialspace=False))
        if len(whole) == len(cells):
            spaced = [raw.startswith(" ") for raw, cell in zip(whole[1:], cells[1:], strict=True) if cell]
            if len(spaced) < 2 or not all(spaced):
                return [raw if raw.lstrip(" ") == cell else cell for raw, cell in zip(whole, cells, strict=True)]
    return cells


def _without_doubled_quotes(cell: str) -> str:
    """Such a cell was quoted properly, whatever the others are."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"[^"]*(?:""[^"]*)+"', cell) else cell


def _is_quoted_properly(lines: list[str]) -> bool:
    try:
        deque(csv.reader(lines, delimiter="\t", skipinitialspace=True, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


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
    # openpyxl warns of the styles and extensions that it drops.
    with explained(f"Cannot read {path}"), warnings.catch_warnings(action="ignore"):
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
        return "" if value is None else unescape(str(value))  # Excel writes a carriage return as _x000D_
    if not (form := _PLAIN_NUMBER_FORMAT.fullmatch(number_format)):
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    decimals = len(form["decimals"] or "")
    percent = form["percent"] or ""
    width = len(form["whole"]) + decimals + bool(decimals) + (value < 0)  # with the point and the sign
    return f"{value * (100 if percent else 1):0{width}{',' if form['grouped'] else ''}.{decimals}f}{percent}"
