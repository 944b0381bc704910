"""A document of any format that we read, as Markdown."""

import codecs
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import mammoth
from bs4 import Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter
from pypdf import PageObject, PdfReader

from ...core.errors import InputError, explained
from ...data.layouts import html_content
from ...data.streams import read_lines

MARKDOWN = (".md", ".markdown", ".mdx")
_HTML = (".html", ".htm")
_PACKED = (".pdf", ".docx")
SUFFIXES = (*MARKDOWN, ".txt", *_HTML, *_PACKED)
PLAIN = (".txt", ".pdf")  # in which no sign is markup
MAX_TEXT_BYTES = 10_000_000
MAX_PACKED_BYTES = 100_000_000
MAX_PAGES = 2000
MAX_CELLS = 200_000
_FENCED = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_SETTING, _BESIDE_SETTINGS = re.compile(r"[^\s#:=-][^:=]{0,40}[:=](?!\S)"), re.compile(r"[\s#\[\]-]|$")
_LONG_CELL = 600  # characters. A table with a longer one lays out a page.
_ROW_GROUPS = ["thead", "tbody", "tfoot", "table"]
_APART = "option summary details address aside header main fieldset legend center".split()
_BETWEEN_PARTS = {"msup": "^", "msub": "_", "mfrac": "/"}  # of MathML

logger = logging.getLogger(__name__)


def as_markdown(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"it is none of {', '.join(SUFFIXES)}")
    _check_size(path.stat().st_size, MAX_PACKED_BYTES if suffix in _PACKED else MAX_TEXT_BYTES, "bytes")
    with explained("it cannot be read"), warnings.catch_warnings(action="ignore"):
        try:
            text = {".pdf": _of_pdf, ".docx": _of_docx, **dict.fromkeys(_HTML, _of_html)}.get(suffix, _of_text)(path)
        except RecursionError:
            raise InputError("its tags are nested hundreds deep, perhaps because they are never closed") from None
    if "\0" in text:
        raise InputError("it is not a text file")
    return _without_front_matter(text) if suffix in MARKDOWN else text


def _without_front_matter(text: str) -> str:
    """Settings in YAML or TOML between two fences, as opposed to prose between two rules."""
    found = _FENCED.match(text)
    lines = [line for line in found[2].splitlines() if not _BESIDE_SETTINGS.match(line)] if found else []
    return text[found.end() :] if found and lines and all(map(_SETTING.match, lines)) else text


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"it is over the limit of {limit:,} {unit}")


def _of_text(path: Path) -> str:
    return "".join(read_lines(path, is_document=True))


def _of_html(path: Path) -> str:
    data, has_mark = EncodingDetector.strip_byte_order_mark(path.read_bytes())
    codec = codecs.lookup(EncodingDetector.find_declared_encoding(data, is_html=True) or "utf-8").name
    codec = "cp1252" if codec in ("ascii", "iso8859-1") else codec  # as in a browser
    return _converted(_without_front_matter(_of_text(path) if has_mark or "utf" in codec else data.decode(codec)))


def _of_docx(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist() if part.filename.endswith((".xml", ".rels")))
    _check_size(unpacked, 3 * MAX_TEXT_BYTES, "bytes of unpacked XML")
    page = mammoth.convert_to_html(str(path), convert_image=lambda image: [])
    if any("oMath" in note.message for note in page.messages):
        logger.warning(f"The equations in {path.name} cannot be read, and are missing from its text.")
    return _converted(page.value)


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
    options: dict[str, Any] = {
        "heading_style": "atx",
        "bullets": "-",
        "escape_asterisks": False,
        "escape_underscores": False,
    }
    converter = _Converter(strip=["a", "b", "strong", "i", "em"], newline_style="backslash", **options)
    page = html_content(html, "lxml")
    for element in page(["font", "annotation", *_APART, *_BETWEEN_PARTS]):
        if element.name in _APART:
            element.name = "div"
        elif element.name in _BETWEEN_PARTS and (first := element.find(True)):
            first.insert_after(_BETWEEN_PARTS[element.name])
        else:
            element.extract() if element.name == "annotation" else element.unwrap()
    return converter.convert_soup(page).replace("\\\n", "\n")


class _Converter(MarkdownConverter):
    """By itself, it would join a superscript to its number, and shift the cells beside a merged one."""

    def convert_sup(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if re.fullmatch(r"\s*(?:[^\W\d]{2,}|[^\w]*|\[.*\])\s*", text):  # as in 1st, a trade mark or a citation
            return text
        return f"^{text}" if re.fullmatch(r"[-−+]?\w+\s*", text) else f"^({text})"

    def convert_sub(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        before = element.previous_element
        return "_" * bool(before and before.get_text()[-1:].isdigit()) + text

    def convert_img(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return str(element.get("alt") or "") if "table" in parent_tags else ""  # such as a tick

    def convert_td(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        element["markdown"] = text
        return "" if "table" in parent_tags else text

    convert_th = convert_td

    def convert_tr(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        cells = [cell for cell in element(["th", "td"]) if cell.find_parent("table") is element]
        parts = [list(own) for _, own in groupby(cells, lambda cell: id(cell.find_parent(_ROW_GROUPS)))]
        parts.sort(
            key=lambda own: {"thead": 0, "tfoot": 2}.get(getattr(own[0].find_parent(_ROW_GROUPS), "name", ""), 1)
        )
        rows = [
            [list(row) for _, row in groupby(own, lambda c: id(c.find_parent(["tr", *_ROW_GROUPS])))] for own in parts
        ]
        texts = [str(cell["markdown"]).strip() for cell in cells]
        grid = [row for own in rows for row in _grid(own)]
        width = max(map(len, grid), default=0)
        if width < 2 or max(map(len, texts)) > _LONG_CELL:
            return "\n\n".join(["", text, *texts, ""])
        _check_size(
            sum(len(own) for row in grid for own in row),
            20 * sum(map(len, texts)) + 10_000,
            "characters once merged cells are repeated",
        )
        has_data = (any(cell.name == "td" for cell in row) for own in rows for row in own)
        depth = max(next((number for number, found in enumerate(has_data) if found), 1), 1)
        grid = [row + [""] * (width - len(row)) for row in grid]
        header = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*grid[:depth], strict=True)]
        first, *lines = (f"| {' | '.join(row)} |" for row in (header, *grid[depth:]))
        return "\n".join(["", "", text.strip(), "", first, "|" + "---|" * width, *lines, "", ""])


def _grid(rows: list[list[Tag]]) -> Iterator[list[str]]:
    """A merged cell's text is repeated in each place that it covers."""
    above: dict[int, tuple[str, int]] = {}  # by column, a text and the rows that it still covers
    count = 0
    for row in rows:
        here = {place: (text, left - 1) for place, (text, left) in above.items() if left > 1}
        column = 0
        for cell in row:
            down, across = (
                int(span) if (span := str(cell.get(n, "")).strip()).isdecimal() else 1 for n in ("rowspan", "colspan")
            )
            while column in here:
                column += 1
            text = " ".join(str(cell["markdown"]).replace("\\\n", " ").split()).replace("|", r"\|")
            across = min(max(across, 1), 1000)  # as in a browser
            here |= dict.fromkeys(range(column, column + across), (text, down or len(rows)))
        above = here
        width = max(here, default=-1) + 1
        _check_size(count := count + width, MAX_CELLS, "cells in a table")
        yield [here.get(place, ("", 0))[0] for place in range(width)]
