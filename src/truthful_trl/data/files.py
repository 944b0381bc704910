"""Records from JSON, JSON Lines, CSV and TSV files, with every value as it was typed.

Arrow's readers would turn "007" into 7 and "1972-12-14" into a timestamp, and cannot hold HotpotQA's mixed lists.
"""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from ..errors import InputError, first_line

Record = dict[str, Any]
# Where a record is in its source, for messages, and the record.
Located = tuple[str, Record]

TEXT_FORMATS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BYTE_ORDER_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16", codecs.BOM_UTF8: "utf-8-sig"}
_HEADER_SEARCH_LINES = 30


class _TypedFloat(float):
    """A JSON number that prints as it was written: the answer 1.10 is not 1.1."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def parse_json(text: str) -> Any:
    return json.loads(text, parse_float=_TypedFloat)


def file_format(path: Path) -> str:
    """The suffix that names the format, before any compression's."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def column_key(name: str) -> str:
    """A column's name without the case and spacing that spreadsheets add."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def read_records(path: Path, known_columns: Collection[str]) -> Iterator[Located]:
    """Each record of the file. In a table, the header is the row that holds the most of `known_columns`."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with _open(path) as file:
            if file_format(path) in (".csv", ".tsv"):
                yield from _table_records(file, path, known_columns)
            else:
                yield from _json_records(file, path)
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from error


def read_lines(path: Path) -> list[str]:
    try:
        with _open(path) as file:
            return [line.rstrip("\n") for line in file]
    except (OSError, EOFError, UnicodeError, lzma.LZMAError) as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from error


def _open(path: Path) -> TextIO:
    opener = _OPENERS.get(path.suffix.lower(), open)
    with opener(path, "rb") as file:
        start = file.read(3)
        encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
        if encoding is None:
            try:
                for _ in codecs.iterdecode(chain([start], iter(lambda: file.read(1 << 20), b"")), "utf-8"):
                    pass
                encoding = "utf-8"
            except UnicodeDecodeError:
                encoding = "cp1252"  # what Windows programs save when not told otherwise
    return io.TextIOWrapper(opener(path, "rb"), encoding=encoding)


def _json_records(file: TextIO, path: Path) -> Iterator[Located]:
    """The content decides between one document and one a line: both kinds of file carry both suffixes."""
    lines = ((number, line) for number, line in enumerate(file, start=1) if line.strip())
    first = next(lines, None)
    if first is None:
        return
    try:
        value = parse_json(first[1])
    except json.JSONDecodeError:
        document = _parse("\n" * (first[0] - 1) + first[1] + file.read(), path, first_line_number=1)
        yield from _records_in(document, str(path))
        return
    yield from _records_in(value, f"{path}, line {first[0]}")
    for number, line in lines:
        yield from _records_in(_parse(line.rstrip(), path, number), f"{path}, line {number}")


def _parse(text: str, path: Path, first_line_number: int) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        line = first_line_number + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg}, column {error.colno}).") from error


def _records_in(value: Any, place: str) -> Iterator[Located]:
    records = (
        [(f"{place}, record {n}", item) for n, item in enumerate(value, 1)]
        if isinstance(value, list)
        else [(place, value)]
    )
    for where, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{where}: expected an object with named fields, found {str(record)[:60]!r}.")
        yield where, record


def _table_records(file: TextIO, path: Path, known_columns: Collection[str]) -> Iterator[Located]:
    csv.field_size_limit(2**31 - 1)  # the default, 131,072 characters, is less than a long context
    top = list(islice(file, _HEADER_SEARCH_LINES))
    if not any(line.strip() for line in top):
        return

    def fit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        number, separator = candidate
        cells = next(csv.reader([top[number]], delimiter=separator, skipinitialspace=True), [])
        known = sum(column_key(cell) in known_columns for cell in cells)
        return known, -number if len(cells) > 1 else -len(top), len(cells)

    skipped, separator = max(((number, sep) for number in range(len(top)) for sep in ",\t;|"), key=fit)
    lines = [*top[skipped:], *file]
    # Many programs write tab-separated text with no quoting, where a cell may simply start with a quote.
    quoting: Any = csv.QUOTE_NONE if separator == "\t" and not _is_quoted_properly(lines) else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)
    line = skipped + 1
    try:
        header = [name.strip() for name in next(reader)]
        if repeated := next((name for name in header if name and header.count(name) > 1), None):
            raise InputError(f"{path}, line {line}: the column {repeated!r} is there twice.")
        width = max((index for index, name in enumerate(header, 1) if name), default=0)
        line = skipped + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under {width} column names. "
                    f"Put quotes around any cell that holds {separator!r}."
                )
            if any(cell.strip() for cell in cells) and [cell.strip() for cell in cells] != header:
                cells += [""] * (width - len(cells))
                yield f"{path}, line {line}", {name: cell for name, cell in zip(header, cells, strict=False) if name}
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quote is not closed, or is not doubled inside a cell ({error})."
        ) from error


def _is_quoted_properly(lines: list[str]) -> bool:
    try:
        deque(csv.reader(lines, delimiter="\t", skipinitialspace=True, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True
