"""A document of any format that we read, as Markdown."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mammoth
from bs4 import Tag, UnicodeDammit
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter
from pypdf import PageObject, PdfReader

from ...core.errors import InputError, explained
from ...data.layouts import html_content
from ...data.streams import read_lines

MARKDOWN, _HTML, _PACKED = (".md", ".markdown", ".mdx"), (".html", ".htm"), (".pdf", ".docx")
SUFFIXES = (*MARKDOWN, ".txt", *_HTML, *_PACKED)
PLAIN = (".txt", ".pdf")  # in which no sign is markup
MAX_TEXT_BYTES, MAX_PACKED_BYTES, MAX_PAGES, MAX_CELLS = 10_000_000, 100_000_000, 2000, 200_000
# YAML or TOML between fences, told from text between rules by the key that it starts with.
_FIRST_KEY = r"(?:[ \t]*(?:#.*)?\n)*+[\"']?[\w-]+[\"']?[ \t]*[:=]"
_FRONT_MATTER = re.compile(rf"\A\s*(---|\+\+\+)[ \t]*\n{_FIRST_KEY}(?s:.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")


def as_markdown(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"it is none of {', '.join(SUFFIXES)}")
    _check_size(path.stat().st_size, MAX_PACKED_BYTES if suffix in _PACKED else MAX_TEXT_BYTES, "bytes")
    with explained("it cannot be read"), warnings.catch_warnings(action="ignore"):
        text = {".pdf": _of_pdf, ".docx": _of_docx, **dict.fromkeys(_HTML, _of_html)}.get(suffix, _of_text)(path)
    if "\0" in text:
        raise InputError("it is not a text file")
    return _FRONT_MATTER.sub("", text) if suffix in MARKDOWN else text


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"it is over the limit of {limit:,} {unit}")


def _of_text(path: Path) -> str:
    return "".join(read_lines(path, is_document=True))


def _of_html(path: Path) -> str:
    declared = EncodingDetector.find_declared_encoding(data := path.read_bytes(), is_html=True)
    return _converted(UnicodeDammit(data, user_encodings=["utf-8", declared or "cp1252"]).unicode_markup or "")


def _of_docx(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist() if part.filename.endswith((".xml", ".rels")))
    _check_size(unpacked, 3 * MAX_TEXT_BYTES, "bytes of unpacked XML")
    return _converted(mammoth.convert_to_html(str(path), convert_image=lambda image: []).value)


def _of_pdf(path: Path) -> str:
    pages = PdfReader(path).pages
    _check_size(len(pages), MAX_PAGES, "pages")
    return "\n\n".join(map(_page_text, pages)).replace("\0", "")


def _page_text(page: PageObject) -> str:
    runs: list[tuple[str, float]] = []

    def note(text: str, outer: list[float], inner: list[float], font: Any, size: float) -> None:
        runs.extend([(text, abs(size * outer[3] * inner[3]))] * bool(text))

    page.extract_text(visitor_text=note)
    # A PDF has no superscripts, only smaller type. Straight after a digit, it must not read as more digits.
    return "".join(
        "^" * bool(size < 0.85 * earlier and before[-1:].isdigit() and re.match(r"[-−\d]", text)) + text
        for (before, earlier), (text, size) in zip([("", 0.0), *runs], runs, strict=False)
    )


def _converted(html: str) -> str:
    options = {"heading_style": "atx", "bullets": "-", "escape_asterisks": False, "escape_underscores": False}
    converter = _Converter(strip=["a", "b", "strong", "i", "em", "img"], newline_style="backslash", **options)
    return converter.convert_soup(html_content(html, "lxml")).replace("\\\n", "\n")


class _Converter(MarkdownConverter):
    """By itself, it would join a superscript to its number, and shift the cells beside a merged one."""

    def convert_sup(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if re.fullmatch(r"\s*(?:[^\W\d]{2,}|[^\w]*|\[.*\])\s*", text):  # as in 1st, a trade mark or a citation
            return text
        return f"^{text}" if re.fullmatch(r"[-−+]?\w+\s*", text) else f"^({text})"

    def convert_sub(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        before = element.previous_element
        return "_" * bool(before and before.get_text()[-1:].isdigit()) + text

    def convert_td(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        element["markdown"] = " ".join(text.replace("\\\n", " ").split()).replace("|", r"\|")
        return ""

    convert_th = convert_td

    def convert_tr(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        rows = [row for row in element("tr") if row.find_parent("table") is element]
        if not (grid := list(_grid(rows))):
            return text
        depth = max(next((n for n, row in enumerate(rows) if row.find("td", recursive=False)), 1), 1)
        width = max(map(len, grid))
        grid = [cells + [""] * (width - len(cells)) for cells in grid]
        header = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*grid[:depth], strict=True)]
        first, *lines = (f"| {' | '.join(cells)} |" for cells in (header, *grid[depth:]))
        return "\n".join(["", "", text.strip(), "", first, "|" + "---|" * width, *lines, "", ""])


def _grid(rows: list[Tag]) -> Iterator[list[str]]:
    """A merged cell's text is repeated in each place that it covers."""
    above: dict[int, tuple[str, int]] = {}  # by column, a text and the rows that it still covers
    count = 0
    for row in rows:
        here, column = {place: (text, left - 1) for place, (text, left) in above.items() if left > 1}, 0
        for cell in row(["th", "td"], recursive=False):
            down, across = (
                int(span) if (span := str(cell.get(n, "")).strip()).isdecimal() else 1 for n in ("rowspan", "colspan")
            )
            while column in here:
                column += 1
            across = min(max(across, 1), 1000)  # as in a browser
            here |= dict.fromkeys(range(column, column + across), (str(cell["markdown"]), down or len(rows)))
        above, width = here, max(here, default=-1) + 1
        _check_size(count := count + width, MAX_CELLS, "cells in a table")
        yield [here.get(place, ("", 0))[0] for place in range(width)]
