"""A file's bytes and lines, whatever its compression and encoding."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import pyarrow

from ..errors import InputError, first_line
from .records import MAX_CHARACTERS, too_long

logger = logging.getLogger(__name__)

_BYTE_ORDER_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16", codecs.BOM_UTF8: "utf-8-sig"}
_BLOCK = 1 << 20
_UTF8_LETTER = re.compile(rb"[\xc3\xd0][\x80-\xbf]|\xe2\x80[\x80-\xbf]|(?:[\xe0-\xef][\x80-\xbf]{2}){2}")


def _only_member(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files, not one. Unpack it, and give the folder.")
    return names[0]


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        return archive.open(_only_member(path))


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pyarrow.input_stream, compression="zstd"),
    ".zip": _open_zip,
}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from error


def file_format(path: Path) -> str:
    """The suffix that names the format, before any compression's."""
    if path.suffix.lower() not in _OPENERS:
        return path.suffix.lower()
    return path.with_suffix("").suffix.lower()


def content_format(path: Path) -> str:
    """As `file_format`, but a zip file is known by the file in it."""
    if path.suffix.lower() != ".zip":
        return file_format(path)
    with reading(path):
        return Path(_only_member(path)).suffix.lower()


def open_bytes(path: Path) -> Any:
    return _OPENERS.get(path.suffix.lower(), partial(open, mode="rb"))(path)


def seekable(path: Path) -> Path | io.BytesIO:
    """For formats that are read from their end."""
    if path.suffix.lower() not in _OPENERS:
        return path
    with open_bytes(path) as file:
        return io.BytesIO(file.read())


def open_text(path: Path, has_short_lines: bool = True) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding=_encoding(path, has_short_lines))


def _encoding(path: Path, has_short_lines: bool) -> str:
    with open_bytes(path) as file:
        block, decoder, unbroken = file.read(_BLOCK), codecs.getincrementaldecoder("utf-8")(), 0
        if marked := next((name for mark, name in _BYTE_ORDER_MARKS.items() if block.startswith(mark)), None):
            return marked
        try:
            # An endless line will be refused, so nothing after it matters.
            while block and not (has_short_lines and unbroken > MAX_CHARACTERS + _BLOCK):
                text = decoder.decode(block)
                unbroken = 0 if "\n" in text or "\r" in text else unbroken + len(text)
                block = file.read(_BLOCK)
            decoder.decode(b"", final=not block)
        except UnicodeDecodeError:
            return _legacy_encoding(path)
    return "utf-8"


def _legacy_encoding(path: Path) -> str:
    """Windows-1252 is what Windows programs save when not told otherwise, but it would garble any UTF-8."""
    with open_bytes(path) as file:
        has_utf8, bad_line = False, 0
        for number, line in enumerate(iter(partial(file.readline, MAX_CHARACTERS), b""), start=1):
            has_utf8 = has_utf8 or bool(_UTF8_LETTER.search(line))
            bad_line = bad_line or number * (line.decode(errors="ignore").encode() != line)
    if has_utf8:
        raise InputError(f"{path}, line {bad_line}: a byte is not UTF-8, as other parts are. Save the file as UTF-8.")
    logger.warning(f"{path} is not UTF-8, so it is read as Windows-1252.")
    return "cp1252"


def bounded_lines(file: TextIO, path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_CHARACTERS + 1), ""), start=1):
        if len(line) > MAX_CHARACTERS:
            raise too_long(f"{path}, line {number}")
        yield line


def read_lines(path: Path) -> list[str]:
    with reading(path), open_text(path) as file:
        return [line.rstrip("\n") for line in bounded_lines(file, path)]
