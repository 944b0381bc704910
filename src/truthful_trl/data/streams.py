"""A file's bytes and lines, whatever its compression and encoding."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit
from fsspec.core import OpenFile
from fsspec.implementations.local import LocalFileSystem

from ..core.errors import InputError, explained
from .records import MAX_CHARACTERS, too_long

logger = logging.getLogger(__name__)

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_CODECS = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}  # these drop the byte order mark
_SAMPLE_BYTES = 1 << 26  # decide the encoding; the rest of a larger file is streamed
_UTF8_LETTER = re.compile(rb"[\xc3\xd0][\x80-\xbf]|\xe2\x80[\x80-\xbf]|(?:[\xe0-\xef][\x80-\xbf]{2}){2}")


def file_format(path: Path) -> str:
    """The suffix that names the format, before any compression's."""
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


def content_format(path: Path) -> str:
    """As `file_format`, but a zip file is known by the file in it."""
    return _only_member(path).suffix.lower() if path.suffix.lower() == ".zip" else file_format(path)


def _only_member(path: Path) -> zipfile.Path:
    """fsspec would silently take the first of several members, which may be macOS's metadata."""
    with explained(f"Cannot read {path}"):
        archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files, not one. Unpack it, and give the folder.")
    return zipfile.Path(archive, names[0])


def open_bytes(path: Path) -> Any:
    if path.suffix.lower() == ".zip":
        return _only_member(path).open("rb")
    return OpenFile(LocalFileSystem(), str(path), compression="infer")


def read_bytes(path: Path) -> io.BytesIO:
    """For formats that are read from their end."""
    with open_bytes(path) as file:
        return io.BytesIO(file.read())


def read_lines(path: Path, is_document: bool = False, newline: str | None = None) -> Iterator[str]:
    """One line of a JSON document may hold a whole data set. Any other line is at most a record."""
    limit = -1 if is_document else MAX_CHARACTERS + 1
    with (
        explained(f"Cannot read {path}"),
        open_bytes(path) as raw,
        io.TextIOWrapper(raw, _encoding(path), newline=newline) as file,
    ):
        for number, line in enumerate(iter(lambda: file.readline(limit), ""), start=1):
            if len(line) > MAX_CHARACTERS and not is_document:
                raise too_long(f"{path}, line {number}")
            yield line


def _encoding(path: Path) -> str:
    with open_bytes(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # it must not end inside a character
        sample = sample.rstrip(bytes(range(128, 256))).ljust(_SAMPLE_BYTES, b"\0")
    found = UnicodeDammit(sample or b" ", user_encodings=["utf-8", "cp1252"])
    if codec := _CODECS.get(str(found.detector.sniffed_encoding or found.original_encoding)):
        return codec
    # No library refuses damaged UTF-8, which Windows-1252 would garble throughout.
    if _UTF8_LETTER.search(sample):
        line = sample.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{path}, line {line}: a byte is not UTF-8, as other parts are. Save the file as UTF-8.")
    # Western words have an accent here and there, where other scripts have nothing but such bytes.
    if any(len(set(run)) >= 4 for run in re.findall(rb"[\x80-\xff]{4,}", sample)):
        raise InputError(f"{path} is neither UTF-8 nor in a Western encoding. Save the file as UTF-8.")
    logger.warning(f"{path} is not UTF-8, so it is read as Windows-1252.")
    return "cp1252"
