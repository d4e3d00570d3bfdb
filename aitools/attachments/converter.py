"""A program that reads one document from standard input and prints its text and HTML as JSON.

It has a process of its own, so that no file can take the server's memory or time. It knows nothing
of Django, and imports each parser late, so that a file past a limit is refused at once.
"""

import ctypes
import datetime
import json
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from html import escape
from io import BytesIO
from itertools import takewhile, zip_longest
from typing import Any, BinaryIO
from urllib.parse import quote

MAX_PAGES = 300
MAX_UNPACKED_BYTES = 100 * 1024 * 1024
MAX_CHARACTERS = 1_000_000
MAX_MEMORY_BYTES = 768 * 1024 * 1024

_OFFICE_PARTS = {"word": ".docx", "xl": ".xlsx", "ppt": ".pptx"}
# Office wraps a file that has a password in a container with a stream of this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_SLIDE_START = re.compile(r"<!-- Slide number: \d+ -->")
_LINK_OR_HIDDEN = re.compile(rb'hyperlink |hidden="(?:1|true)"')
_QUOTED = re.compile(r'"[^"]*"|\\.')
# A plain number, with a currency or unit on either side.
_UNIT = rf"(?:{_QUOTED.pattern}|[ %$€£¥])*"
_NUMBER_FORMAT = re.compile(
    rf"(?P<before>{_UNIT})(?P<whole>[#,0]*0)(?:\.(?P<decimals>[0#]+))?(?P<after>{_UNIT})"
)
# The last is the bullet of Word's Symbol font.
_BULLET = re.compile(r"(?m)^ *[•●▪◦\uf0b7] +")
_MAX_ADDRESS = 4096
_WORD_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Quote'] => blockquote > p:fresh"


class Refusal(Exception):
    """Its argument is the cause, which the server words for the user."""


def convert(data: bytes, suffix: str) -> tuple[str, str]:
    """Markdown for the model, and HTML for a page. The contents decide, whatever the suffix."""
    if zipfile.is_zipfile(stream := BytesIO(data)):
        read = {".docx": _word, ".xlsx": _excel, ".pptx": _slides}[_office_format(stream)]
    elif b"%PDF-" in data[:1024]:
        read = _pdf
    elif _ENCRYPTED in data:
        raise Refusal("password")
    else:
        is_cut_off = data.startswith(b"PK") or suffix in (".pdf", *_OFFICE_PARTS.values())
        raise Refusal("damaged" if is_cut_off else "format")
    text, html = read(BytesIO(data))
    if not text.strip():
        raise Refusal("scan" if read is _pdf else "empty")
    if len(text) > MAX_CHARACTERS:
        raise Refusal("characters")
    return text, html


def _office_format(stream: BinaryIO) -> str:
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise Refusal("unpacked")
    names = [member.filename for member in members]
    if sum(name.startswith("ppt/slides/slide") for name in names) > MAX_PAGES:
        raise Refusal("pages")
    found = [_OFFICE_PARTS[top] for name in names if (top := name.split("/")[0]) in _OFFICE_PARTS]
    if not found or "[Content_Types].xml" not in names:
        raise Refusal("format")
    return found[0]


def _word(stream: BinaryIO) -> tuple[str, str]:
    """Through markitdown's own parser, as Markdown has no merged cells and no lists in a table."""
    import mammoth

    pictures: list[Any] = []

    def leave_out(picture: Any) -> list[Any]:
        pictures.append(picture)
        return []

    html = mammoth.convert_to_html(
        stream, style_map=_WORD_STYLES, include_embedded_style_map=False, convert_image=leave_out
    ).value
    text = _as_markdown(html)
    if text and pictures:
        text += f"\n\n[Pictures in this file, which were left out: {len(pictures)}]"
    return text, html


def _excel(stream: BinaryIO) -> tuple[str, str]:
    """Cell by cell: markitdown goes through pandas, which makes 7 of "007" and NaN of "NA"."""
    import openpyxl

    book: Any = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    sheets = _filled_cells(book)
    # Only a workbook that is loaded whole tells of these, and that takes far more memory.
    whole = openpyxl.load_workbook(stream, data_only=True) if _links_or_hides(stream) else None
    html = ""
    for title, rows in sheets.items():
        cells = _as_seen(rows, whole[title]) if whole else rows.values()
        if table := table_html(cells):
            html += f"<h2>{escape(title)}</h2>{table}"
    return _as_markdown(html), html


def _filled_cells(book: Any) -> dict[str, dict[int, list[str]]]:
    """Of each visible sheet, the rows that hold something, by their number."""
    sheets: dict[str, dict[int, list[str]]] = {}
    size = 0
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        # The size that a sheet states is often that of its formatting.
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(), 1):
            if any(cells := [_as_shown(cell) for cell in row]):
                sheets.setdefault(sheet.title, {})[number] = list(map(cell_html, cells))
                if (size := size + len(" ".join(cells))) > MAX_CHARACTERS:
                    raise Refusal("characters")
    return sheets


def _links_or_hides(stream: BinaryIO) -> bool:
    with zipfile.ZipFile(stream) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(_LINK_OR_HIDDEN.search(archive.read(name)) for name in sheets)


def _as_seen(rows: dict[int, list[str]], sheet: Any) -> Iterator[list[str]]:
    """With their links, and without hidden rows and columns, which often hold the margins."""
    spans = (each for each in sheet.column_dimensions.values() if each.hidden)
    hidden = {column for each in spans for column in range(each.min, each.max + 1)}

    def linked(html: str, row: int, column: int) -> str:
        link = html and sheet.cell(row, column).hyperlink
        return f'<a href="{escape(link.target)}">{html}</a>' if link and link.target else html

    for row, cells in rows.items():
        if not sheet.row_dimensions[row].hidden:
            yield [linked(html, row, at) for at, html in enumerate(cells, 1) if at not in hidden]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    # The first part is for positive numbers. Brackets without a currency hold colours.
    style = re.sub(r"[_*].|\[(?!\$)[^]]*\]", "", cell.number_format.split(";")[0])
    style = re.sub(r"\[\$([^]-]*)[^]]*\]", r'"\1"', style)
    if not (parts := _NUMBER_FORMAT.fullmatch(style)):
        return f"{value:.15g}"
    before, after = (re.sub(r'["\\]', "", parts[name]) for name in ("before", "after"))
    places = len(parts["decimals"] or "")
    # Excel rounds a half up, by the digits that it shows.
    number = Decimal(f"{value:.15g}").scaleb(2 if "%" in _QUOTED.sub("", style) else 0)
    with localcontext(rounding=ROUND_HALF_UP):
        whole, __, decimals = f"{abs(number):.{places}f}".partition(".")
    decimals = decimals.rstrip("0").ljust((parts["decimals"] or "").count("0"), "0")
    # Leading zeros are those of postcodes and article numbers.
    digits = f"{whole.zfill(parts['whole'].count('0'))}.{decimals}".removesuffix(".")
    return f"{'-' if number < 0 else ''}{before}{digits}{after}".strip()


def cell_html(text: str) -> str:
    return escape(text).replace("\n", "<br>")


def table_html(rows: Iterable[list[str]]) -> str:
    """Of cells as HTML. Titles above it become paragraphs, and empty columns are left out."""
    filled = [row for row in rows if any(row)]
    start = next((at for at, row in enumerate(filled) if sum(map(bool, row)) > 1), 0)
    # A lone cell that is not in the first column heads that column.
    titles = list(takewhile(lambda row: row[0] and not any(row[1:]), filled[:start]))
    columns = [each for each in zip_longest(*filled[len(titles) :], fillvalue="") if any(each)]
    lines = ""
    for number, row in enumerate(zip(*columns, strict=True)):
        tag = "td" if number else "th"
        lines += "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>"
    return "".join(f"<p>{row[0]}</p>" for row in titles) + (lines and f"<table>{lines}</table>")


def _slides(stream: BinaryIO) -> tuple[str, str]:
    import pptx

    deck = pptx.Presentation(stream)
    for slide in deck.slides:
        _spell_out(slide)
    deck.save(stream := BytesIO())
    text = _read_with("PptxConverter", stream)
    # What the speaker noted is not for visitors, and nor is a slide that the show skips.
    slides = [
        part.partition("\n### Notes:\n")[0]
        for part, slide in zip(_SLIDE_START.split(text)[1:], deck.slides, strict=False)
        if slide.element.get("show") not in ("0", "false")
    ]
    if not _SLIDE_START.sub("", text).strip():
        return "", ""
    return text, markdown_html("\n\n".join(slides), keep_lines=True)


def _spell_out(slide: Any) -> None:
    """Writes its links and bullets as Markdown, since markitdown keeps only the words."""
    for run in slide.element.xpath(".//a:r[a:rPr/a:hlinkClick]"):
        target = slide.part.rels.get("".join(run.xpath("a:rPr/a:hlinkClick/@r:id")))
        if target and target.is_external:
            run.text = _markdown_link(run.text, target.target_ref)
    for body in slide.element.xpath(".//p:txBody"):
        # A placeholder for any content has bullets unless it says otherwise.
        has_bullets, depth = bool(body.xpath("../p:nvSpPr/p:nvPr/p:ph[not(@type)]")), 0
        for number, paragraph in enumerate(body.xpath("a:p[a:r]")):
            bullet = "- " if has_bullets or paragraph.xpath("a:pPr/a:buChar") else ""
            bullet = "1. " if paragraph.xpath("a:pPr/a:buAutoNum") else bullet
            bullet = "" if paragraph.xpath("a:pPr/a:buNone") else bullet
            level = min(int("".join(paragraph.xpath("a:pPr/@lvl")) or 0), depth) if bullet else 0
            # Without an empty line, it would count as part of the list or table before it.
            gap = "\n" if not number or (depth and not bullet) else ""
            first, depth = paragraph.xpath("a:r")[0], level + 1 if bullet else 0
            first.text = f"{gap}{'    ' * level}{bullet}{first.text}"
        for last in body.xpath("(a:p/a:r)[last()]"):
            last.text += "\n"


def _markdown_link(label: str, address: str) -> str:
    label = re.sub(r"[][]", r"\\\g<0>", label)
    return f"[{label}]({quote(address, safe=':/?#@!$&*+,;=%')})"


def _pdf(stream: BinaryIO) -> tuple[str, str]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(stream.read())
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise Refusal("password" if is_locked else "damaged") from None
    if len(document) > MAX_PAGES:
        raise Refusal("pages")
    stream.seek(0)
    if not (text := _read_with("PdfConverter", stream).replace("\f", "\n\n").strip()):
        return "", ""
    # A PDF holds only lines of text. Its bookmarks tell which of them are headings.
    for mark in document.get_toc():
        if words := r"\s+".join(map(re.escape, mark.get_title().split())):
            start = "#" * min(mark.level + 1, 6)
            heading = f"\n{start} {' '.join(mark.get_title().split())}\n".replace("\\", r"\\")
            text = re.sub(rf"(?m)^{words} *$", heading, text, count=1)
    text = _with_links(_BULLET.sub("- ", text), _pdf_links(document)).strip()
    document.close()
    return text, markdown_html(text)


def _pdf_links(document: Any) -> Iterator[tuple[str, str]]:
    """The words and the address of each."""
    from pypdfium2 import raw

    for page in document:
        position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
        words = page.get_textpage()
        while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
            address = ctypes.create_string_buffer(_MAX_ADDRESS)
            raw.FPDFAction_GetURIPath(document, raw.FPDFLink_GetAction(link), address, _MAX_ADDRESS)
            if address.value and raw.FPDFLink_GetAnnotRect(link, box):
                # Its edges touch the neighbouring letters and lines.
                edge = (box.top - box.bottom) / 6
                inner = (box.left + 1, box.bottom + edge, box.right - 1, box.top - edge)
                label = words.get_text_bounded(*inner)
                yield " ".join(label.split()), address.value.decode(errors="replace")
        page.close()


def _with_links(text: str, links: Iterable[tuple[str, str]]) -> str:
    """A link whose words are not there exactly once is listed at the end."""
    found, left = {}, ""
    for label, address in dict.fromkeys(links):
        if label and label not in found and text.count(label) == 1:
            found[label] = _markdown_link(label, address)
        else:
            left += f"\n\n{_markdown_link(label or address, address)}"
    if found:
        text = re.sub("|".join(map(re.escape, found)), lambda match: found[match[0]], text)
    return text + left


def _read_with(converter: str, stream: BinaryIO) -> str:
    from markitdown import ResourceLimitExceeded, StreamInfo, converters

    try:
        return getattr(converters, converter)().convert(stream, StreamInfo()).markdown.strip()
    except ResourceLimitExceeded:
        raise Refusal("effort") from None


def _as_markdown(html: str) -> str:
    from markitdown.converters import HtmlConverter

    return HtmlConverter().convert_string(html).markdown


def markdown_html(text: str, *, keep_lines: bool = False) -> str:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": keep_lines})
    return parser.enable(["table", "strikethrough"]).render(text)


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        text, html = convert(sys.stdin.buffer.read(), sys.argv[1])
        answer = {"text": text, "html": html}
    except Refusal as refusal:
        answer = {"refusal": refusal.args[0]}
    except (MemoryError, RecursionError):
        answer = {"refusal": "effort"}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
