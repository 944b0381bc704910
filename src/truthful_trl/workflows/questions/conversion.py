"""A document of any format that we read, as Markdown."""

import codecs
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import groupby, pairwise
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
_SETTING = re.compile(r"[^\s#:=-][^:=]{0,40}[:=](?!\S)")
_BESIDE_SETTINGS = re.compile(r"[\s#\[\]-]|$")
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
    readers = {".pdf": _of_pdf, ".docx": _of_docx, **dict.fromkeys(_HTML, _of_html)}
    with explained("it cannot be read"), warnings.catch_warnings(action="ignore"):
        try:
            text = readers.get(suffix, _of_text)(path)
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
        if text:
            runs.append((text, abs(size * outer[3] * inner[3])))

    page.extract_text(visitor_text=note)
    parts = []
    for (before, size_before), (text, size) in pairwise([("", 0.0), *runs]):
        # A PDF has no superscripts, only smaller type. Straight after a digit, it must not read as more digits.
        is_exponent = size < 0.85 * size_before and before[-1:].isdigit() and re.match(r"[-−\d]", text)
        parts.append(f"^{text}" if is_exponent else text)
    return "".join(parts)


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
        elif element.name == "annotation":
            element.extract()
        else:
            element.unwrap()
    return converter.convert_soup(page).replace("\\\n", "\n")


class _Converter(MarkdownConverter):
    """By itself, it would join a superscript to its number, and shift the cells beside a merged one."""

    def convert_sup(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if re.fullmatch(r"\s*(?:[^\W\d]{2,}|[^\w]*|\[.*\])\s*", text):  # as in 1st, a trade mark or a citation
            return text
        return f"^{text}" if re.fullmatch(r"[-−+]?\w+\s*", text) else f"^({text})"

    def convert_sub(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        before = element.previous_element
        return f"_{text}" if before and before.get_text()[-1:].isdigit() else text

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
        sections = _by_parent(cells, _ROW_GROUPS)
        sections.sort(key=_section_order)
        section_rows = [_by_parent(section, ["tr", *_ROW_GROUPS]) for section in sections]
        texts = [str(cell["markdown"]).strip() for cell in cells]
        grid = [row for rows in section_rows for row in _grid(rows)]
        width = max(map(len, grid), default=0)
        if width < 2 or max(map(len, texts)) > _LONG_CELL:
            return "\n\n".join(["", text, *texts, ""])
        _check_size(
            sum(len(cell_text) for row in grid for cell_text in row),
            20 * sum(map(len, texts)) + 10_000,
            "characters once merged cells are repeated",
        )
        has_data = (any(cell.name == "td" for cell in row) for rows in section_rows for row in rows)
        depth = max(next((number for number, found in enumerate(has_data) if found), 1), 1)
        grid = [row + [""] * (width - len(row)) for row in grid]
        header = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*grid[:depth], strict=True)]
        first, *lines = (f"| {' | '.join(row)} |" for row in (header, *grid[depth:]))
        return "\n".join(["", "", text.strip(), "", first, "|" + "---|" * width, *lines, "", ""])


def _by_parent(cells: list[Tag], names: list[str]) -> list[list[Tag]]:
    """Consecutive cells, grouped by their nearest ancestor with one of these names."""
    return [list(group) for _, group in groupby(cells, lambda cell: id(cell.find_parent(names)))]


def _section_order(cells: list[Tag]) -> int:
    name = getattr(cells[0].find_parent(_ROW_GROUPS), "name", "")
    return {"thead": 0, "tfoot": 2}.get(name, 1)


def _span(cell: Tag, attribute: str) -> int:
    value = str(cell.get(attribute, "")).strip()
    return int(value) if value.isdecimal() else 1


def _grid(rows: list[list[Tag]]) -> Iterator[list[str]]:
    """A merged cell's text is repeated in each place that it covers."""
    above: dict[int, tuple[str, int]] = {}  # by column, a text and the rows that it still covers
    count = 0
    for row in rows:
        here = {place: (text, left - 1) for place, (text, left) in above.items() if left > 1}
        column = 0
        for cell in row:
            down = _span(cell, "rowspan") or len(rows)
            across = min(max(_span(cell, "colspan"), 1), 1000)  # as in a browser
            while column in here:
                column += 1
            text = " ".join(str(cell["markdown"]).replace("\\\n", " ").split()).replace("|", r"\|")
            here |= dict.fromkeys(range(column, column + across), (text, down))
        above = here
        width = max(here, default=-1) + 1
        count += width
        _check_size(count, MAX_CELLS, "cells in a table")
        yield [here.get(place, ("", 0))[0] for place in range(width)]
