import datetime
from io import BytesIO

import openpyxl
import pptx
import pytest

from aitools.attachments import converter, documents
from aitools.attachments.markup import clean_html, text_html
from aitools.toolkit import UnreadableFile, read_document
from tests.attachments.samples import brochure, paragraph, pdf, photo, word, zipped


def saved(office_file):
    office_file.save(output := BytesIO())
    return output.getvalue()


def test_word_keeps_headings_lists_tables_and_links():
    document = read_document("Bathrooms.DOCX", brochure())
    for part in ("# Bathrooms", "* Tiles", "| Oak | 900 € |", "[Our oak](https://example.org/oak)"):
        assert part in document.text
    assert clean_html(document.html) == (
        "<h1>Bathrooms</h1><p>1. *No* list, &lt;b&gt; no tag</p>"
        "<ul><li>Tiles</li><li>Taps</li></ul>"
        '<table><tbody><tr><td colspan="2"><p>Prices</p></td></tr>'
        "<tr><td><p>Oak</p></td><td><p>900 €</p></td></tr></tbody></table>"
        '<p><a href="https://example.org/oak">Our oak</a></p>'
    )


def test_a_link_that_would_run_loses_its_address():
    html = converter.convert(brochure("javascript:alert(1)"), ".docx")[1]
    assert "<a>Our oak</a>" in clean_html(html)


def test_excel_cells_read_as_they_are_shown_and_hidden_sheets_stay_hidden():
    book = openpyxl.Workbook()
    book.active.append(["Code", "Land", "Tax", "Day", "Note", "Postcode"])
    book.active.append(["007", "NA", 0.19, datetime.datetime(2025, 3, 1), None, 1067])
    book.active["C2"].number_format, book.active["F2"].number_format = "0%", "00000"
    book.create_sheet("Margins").append(["secret"])
    book["Margins"].sheet_state = "hidden"
    text, html = converter.convert(saved(book), ".xlsx")
    assert "| 007 | NA | 19% | 2025-03-01 |  | 01067 |" in text
    assert "<th>Code</th>" in html
    assert "secret" not in text + html


def test_a_price_list_keeps_its_title_and_links_and_not_what_is_hidden():
    sheet = (book := openpyxl.Workbook()).active
    for row in ["Prices"], [], ["Wood", "Margin", "Price"], ["Elm", 1, 2], ["Oak", 3, 900]:
        sheet.append(row)
    sheet["A5"].hyperlink = "https://example.org/oak"
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[4].hidden = True
    assert converter.convert(saved(book), ".xlsx")[1] == (
        "<h2>Sheet</h2><p>Prices</p><table><tr><th>Wood</th><th>Price</th></tr>"
        '<tr><td><a href="https://example.org/oak">Oak</a></td><td>900</td></tr></table>'
    )


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (900.5, '#,##0.00\\ "€"', "900.50 €"),
        (1200 / 1.19, "#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "1008.40 €"),
        (-2.675, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$2.68"),
        (1 / 3, "0.0%", "33.3%"),
        (19, '0" %"', "19 %"),
        (2.5, '0.0#" m"', "2.5 m"),
        (1500, "0.00E+00", "1500"),
        (1500, "#,##0,", "1500"),
    ],
)
def test_an_excel_number_keeps_its_decimals_and_its_unit(value, style, shown):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A1"].number_format = value, style
    assert f"<th>{shown}</th>" in converter.convert(saved(book), ".xlsx")[1]


def test_a_speakers_notes_are_read_but_stay_off_the_page():
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Oak", "Hard\nLasting"
    slide.notes_slide.notes_text_frame.text = "Mention the discount"
    text, html = converter.convert(saved(slides), ".pptx")
    assert "Mention the discount" in text
    assert clean_html(html) == "<h1>Oak</h1>\n<ul>\n<li>Hard</li>\n<li>Lasting</li>\n</ul>"


def test_slides_keep_lists_and_links_and_a_skipped_one_stays_off_the_page():
    slides = pptx.Presentation()
    slide, skipped = (slides.slides.add_slide(slides.slide_layouts[1]) for _ in range(2))
    skipped.shapes.title.text = "Margins"
    skipped.element.set("show", "0")
    slide.placeholders[1].text = "Woods\nOak"
    inner = slide.placeholders[1].text_frame.paragraphs[1]
    inner.level, inner.runs[0].hyperlink.address = 2, "https://example.org/oak_(wood)"
    table = slide.shapes.add_table(1, 1, 0, 5_000_000, 9, 9).table
    table.cell(0, 0).text = "Price"
    slide.shapes.add_textbox(0, 6_000_000, 9, 9).text = "Ask us."
    html = clean_html(converter.convert(saved(slides), ".pptx")[1]).replace("\n", "")
    link = '<a href="https://example.org/oak_%28wood%29">Oak</a>'
    assert html.startswith(f"<ul><li>Woods<ul><li>{link}</li></ul></li></ul><table>")
    assert html.endswith("</table><p>Ask us.</p>")


def test_a_pdf_keeps_bookmarked_headings_bullets_and_links():
    lines = ["Woods", "\\267 Oak", "\\267 Ash", "Care", "See our oils, or Ash"]
    links = {
        "https://example.org/oils": "94 637 140 651",
        "https://example.org/ash": "78 678 120 692",
    }
    file = pdf(") Tj 0 -20 Td (".join(lines), bookmarks=["Woods", "Care"], links=links)
    assert clean_html(converter.convert(file, ".pdf")[1]).replace("\n", "") == (
        "<h1>Woods</h1><ul><li><p>Oak</p></li><li><p>Ash</p></li></ul><h1>Care</h1>"
        '<p>See <a href="https://example.org/oils">our oils,</a> or Ash</p>'
        '<p><a href="https://example.org/ash">Ash</a></p>'
    )


def test_a_pdf_is_read_whatever_it_is_called():
    assert read_document("notes.txt", pdf("Solid oak")).text == "Solid oak"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Größe;Preis\r\nKüche;12 €", each) for each in ("utf-8-sig", "utf-16", "cp1252")),
        ("plain words", "utf-16-le"),
        ("x,y\n1,2\n3,©\n", "latin-1"),
        ("It’s a “nice” table", "cp1252"),
        ("Наши кухни сделаны из дуба и служат долго.", "cp1251"),
        ("Zażółć gęślą jaźń, nasze kuchnie są dębowe.", "cp1250"),
        ("私たちのキッチンはオーク材で作られています。", "shift_jis"),
        pytest.param("plain words\n" * 30_000 + "Größe der Küche", "cp1252", id="late"),
    ],
)
def test_text_in_the_encodings_that_people_save(text, encoding):
    assert read_document("a.txt", text.encode(encoding)).text == text


def test_a_stray_nul_does_not_garble_utf8():
    assert read_document("a.txt", "Größe der Küche\0".encode()).text.startswith("Größe der Küche")


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"
CONTAINER = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99)
REFUSED = {
    "scan": ("a.pdf", lambda: photo(format="PDF"), "may be a scan"),
    "locked PDF": ("a.pdf", lambda: pdf("Oak", trailer=LOCK), "password"),
    "locked Word": (
        "a.docx",
        lambda: CONTAINER + "EncryptedPackage".encode("utf-16-le"),
        "password",
    ),
    "cut PDF": ("a.pdf", lambda: pdf("Oak")[:40], "damaged"),
    "cut Word": ("a.docx", lambda: brochure()[:300], "damaged"),
    "broken Word": ("a.docx", lambda: word("<w:p>"), "damaged"),
    "empty Word": ("a.docx", lambda: word(paragraph("")), "holds no text"),
    "old Word": ("a.doc", lambda: CONTAINER, "not supported"),
    "RTF": ("a.txt", lambda: rb"{\rtf1\ansi Oak}", "not supported"),
    "archive": ("a.zip", lambda: zipped({"a.txt": "Oak"}), "not supported"),
    "binary": ("a.bin", lambda: bytes(range(256)), "not supported"),
    "pages": ("a.pdf", lambda: pdf("Oak", pages=301), "more than 300 pages"),
    "unpacked": ("a.docx", lambda: zipped({"word/a": bytes(101 * 2**20)}), "unpacks to more"),
    "characters": ("a.txt", lambda: b"a" * 1_000_001, "1000000 characters"),
    "size": ("a.pdf", lambda: bytes(21 * 2**20), "larger than 20"),
}


@pytest.mark.parametrize(("name", "make", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(name, make, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_document(name, make())


def test_a_slow_file_is_given_up(monkeypatch):
    monkeypatch.setattr(documents, "MAX_SECONDS", 0.01)
    with pytest.raises(UnreadableFile, match="too much time or memory"):
        read_document("a.pdf", pdf("Slow"))


def test_only_utf8_is_read_without_the_extra(monkeypatch):
    monkeypatch.setattr("aitools.attachments.errors.find_spec", lambda module: None)
    assert read_document("a.txt", "Küche".encode()).text == "Küche"
    for data in pdf("Oak"), "Küche".encode("cp1252"):
        with pytest.raises(UnreadableFile, match=r"install django-aitools\[documents\]"):
            read_document("a.txt", data)


TABLE = "<table><tbody><tr><th>Wood</th><th>Price</th></tr><tr><td>Oak</td><td>9,50</td></tr>"


@pytest.mark.parametrize(
    ("name", "text", "html"),
    [
        ("a.txt", "# <b>\r\nline\r\n\r\nNext", "<p># &lt;b&gt;<br>line</p><p>Next</p>"),
        ("a.md", "## Oak\n![](https://example.org/a.png)", "<h2>Oak</h2>"),
        ("a.html", "<title>T</title><p onclick=x>Oak<script>1</script>", "<p>Oak</p>"),
        ("a.csv", 'Wood,Price\n\nOak,"9,50"\n', f"{TABLE}</tbody></table>"),
        ("a.csv", "Wood;Price;\rOak;9,50;\r;;", f"{TABLE}</tbody></table>"),
        ("a.csv", "sep=|\nWood|Price\nOak|9,50", f"{TABLE}</tbody></table>"),
        ("a.csv", "List;\nWood;Price\nOak;9,50", f"<p>List</p>{TABLE}</tbody></table>"),
        ("a.tsv", "Wood\tPrice\nOak\t9,50", f"{TABLE}</tbody></table>"),
    ],
)
def test_a_text_file_becomes_html_as_its_name_says(name, text, html):
    assert clean_html(text_html(name, text)) == html
