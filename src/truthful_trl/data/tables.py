"""Records from rows of cells: a CSV or TSV file, or a sheet.

`csv.Sniffer` and pandas cannot find a header below a title, so the known column names decide.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from .records import MAX_CHARACTERS, Located, column_key, too_long

HEADER_SEARCH_ROWS = 30
_MAX_HEADER_CHARACTERS = 1_000_000

# Where a row is, and its cells.
Cells = tuple[str, list[str]]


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
            yield place, {name: cell for name, cell in zip(header, cells, strict=False) if name}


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
    try:
        for cells in reader:
            yield place, list(map(_without_doubled_quotes, cells)) if is_unquoted else cells
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(place) from error
        raise InputError(f"{place}: a quote is not closed, or is not doubled inside a cell ({error}).") from error


def _without_doubled_quotes(cell: str) -> str:
    """Such a cell was quoted properly, whatever the others are."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"[^"]*(?:""[^"]*)+"', cell) else cell


def _is_quoted_properly(lines: list[str]) -> bool:
    try:
        deque(csv.reader(lines, delimiter="\t", skipinitialspace=True, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True
