"""Documents as they are really written give the text that a reader sees."""

import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from truthful_trl import InputError
from truthful_trl.workflows.questions import conversion
from truthful_trl.workflows.questions.conversion import as_markdown


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return as_markdown(tmp_path / name).strip()

    return read


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("It costs 9<sup>99</sup> euros.", "It costs 9^99 euros."),
        ("10<sup>-3</sup> and 2<sup>n+1</sup> on the 1<sup>st</sup>", "10^-3 and 2^(n+1) on the 1st"),
        ("<math><msup><mn>10</mn><mn>5</mn></msup><mo>+</mo><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "10^5+1/2"),
        ("<select><option>10<option>20</select>", "10\n\n20"),
        ("<table><tr><td><p>One column.</p><tr><td>A layout.</table>", "One column.\n\nA layout."),
        (
            "<table><tfoot><tr><td>All<td>3</tfoot><thead><th rowspan=2>A<th>B</thead>"
            "<tr><form><td><img alt=Yes><td>1</form></table>",
            "| A | B |\n|---|---|\n| Yes | 1 |\n| All | 3 |",
        ),
        ("H<sub>2</sub>O is 101<sub>2</sub>", "H2O is 101_2"),
        ("Now <del>50</del> 40 for <b>1</b>0 a_b *c*", "Now ~~50~~ 40 for 10 a_b *c*"),
        ("<table><tr><th>Plan<th>Fee<tr><td>A|B<td>007</table>", "| Plan | Fee |\n|---|---|\n| A\\|B | 007 |"),
        (
            "<table><caption>Fares</caption><thead><tr><th rowspan=2>Route<th colspan=2>Fare<tr><th>Day<th>Night"
            "<tbody><tr><td rowspan=2>North<td>1<td rowspan=2>5<tr><td>2<tr><td>South<td colspan=2>3</table>",
            "Fares\n\n| Route | Fare Day | Fare Night |\n|---|---|---|\n| North | 1 | 5 |\n| North | 2 | 5 |\n"
            "| South | 3 | 3 |",
        ),
    ],
)
def test_html(read, html, text):
    assert read("a.html", html) == text


def test_a_table_with_no_closing_tags_grows_in_proportion(read):
    assert len(read("a.html", "<table><tr><th>Plan<th>Fee" + "<tr><td>Basic<td>5" * 1500)) < 1500 * 15


@pytest.mark.parametrize(
    ("declared", "codec", "text"),
    [
        ("windows-1251", "cp1251", "Возврат"),
        ("shift_jis", "sjis", "返品"),
        ("", "cp1252", "crème"),
        ("iso-8859-1", "cp1252", "5 € – it’s"),
    ],
)
def test_a_pages_charset(read, declared, codec, text):
    assert read("a.html", f'<head><meta charset="{declared}"></head><p>{text}</p>'.encode(codec)) == text


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: x\n\n# internal\nlast updated: 2020\n---",
        "---\r\n# note\r\ntags:\r\n- a\r\n...",
        '+++\ntitle = "x"\n+++',
        "\ufeff---\na: b: c\n--- ",
    ],
)
def test_front_matter_is_no_text_but_text_between_rules_is(read, matter):
    assert read("a.md", f"{matter}\n\nBody.\n\n---\n\nMore.") == "Body.\n\n---\n\nMore."
    assert "First words" in read("b.md", "---\nWarning: read this.\n\nFirst words of it.\n\n---\nBody.")


def test_docx(tmp_path):
    def cell(text, merge=""):
        return f"<w:tc><w:tcPr>{merge}</w:tcPr><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>"

    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>5</w:t></w:r>'
    rows = [
        cell("Route") + cell("Fare"),
        cell("North", '<w:vMerge w:val="restart"/>') + cell(1),
        cell("", "<w:vMerge/>") + cell(2),
    ]
    body = f"<w:p><w:r><w:t>Rated for 10</w:t></w:r>{raised}</w:p>"
    body += f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')
    table = "| Route | Fare |\n|---|---|\n| North | 1 |\n| North | 2 |"
    assert as_markdown(tmp_path / "a.docx").strip() == f"Rated for 10^5\n\n{table}"


def test_pdf(tmp_path):
    writer = PdfWriter()
    page, content = writer.add_blank_page(300, 300), ContentStream(None, writer)
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    )
    page[NameObject("/Resources")] = DictionaryObject(
        {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
    )
    content.set_data(
        b"BT /F 12 Tf 20 200 Td (It is rated for 10) Tj /F 8 Tf 4 Ts (5) Tj /F 12 Tf 0 Ts 0 -14 Td (cycles.) Tj ET"
    )
    page.replace_contents(content)
    writer.write(tmp_path / "a.pdf")
    assert as_markdown(tmp_path / "a.pdf").split() == "It is rated for 10^5 cycles.".split()


def test_what_is_past_a_limit_is_refused_before_it_is_read(read, tmp_path):
    with pytest.raises(InputError, match="limit of 10,000,000 bytes"):
        read("a.html", "<b>" * 4_000_000)
    with pytest.raises(InputError, match="cells in a table"):
        read("b.html", "<table><tr>" + "<td colspan=1000 rowspan=0>x" * 50 + "<tr><td>y" * 5000)
    with zipfile.ZipFile(tmp_path / "c.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * (3 * conversion.MAX_TEXT_BYTES + 1))
    with pytest.raises(InputError, match="unpacked XML"):
        as_markdown(tmp_path / "c.docx")
