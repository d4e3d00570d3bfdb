"""The HTML that an attached document becomes on a page."""

import csv
import re
from html import escape
from io import StringIO
from pathlib import PurePath

import nh3

from aitools.attachments.converter import cell_html, markdown_html, table_html

_TAGS = {
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "br", "hr", "blockquote", "pre", "code"),
    *("ul", "ol", "li", "a", "strong", "b", "em", "i", "u", "s", "sub", "sup"),
    *("table", "caption", "thead", "tbody", "tr", "th", "td"),
}
_SPANS = {"colspan", "rowspan"}
# The ids are the targets of footnotes and of a table of contents.
_ATTRIBUTES = {"a": {"href", "id"}, "li": {"id"}, "ol": {"start"}, "td": _SPANS, "th": _SPANS}


def clean_html(html: str) -> str:
    """Structure and links. Nothing is left that runs, or that fetches an address."""
    cleaned = nh3.clean(
        html,
        tags=_TAGS,
        clean_content_tags={"script", "style", "title"},
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto", "tel"},
        link_rel=None,
    )
    return cleaned.replace("<p></p>", "").strip()


def text_html(name: str, text: str) -> str:
    """A text file, read as its name says. The result has yet to be cleaned."""
    suffix = PurePath(name).suffix.lower()
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if suffix in (".html", ".htm"):
        return text
    if suffix in (".md", ".markdown"):
        return markdown_html(text)
    if suffix in (".csv", ".tsv"):
        return table_html(list(map(cell_html, row)) for row in _rows(text))
    paragraphs = (escape(part.strip()) for part in re.split(r"\n\s*\n", text))
    return "".join(f"<p>{part}</p>".replace("\n", "<br>") for part in paragraphs)


def _rows(text: str) -> list[list[str]]:
    def split_at(separator: str) -> list[list[str]]:
        rows = csv.reader(StringIO(text), delimiter=separator)
        return [cells for row in rows if any(cells := [cell.strip() for cell in row])]

    # Excel may name the separator. Otherwise it is the one that splits most rows, and a comma
    # comes last, since prices hold commas where columns are parted by semicolons.
    if named := re.match(r"sep=([,;|\t])\n", text):
        return split_at(named[1])[1:]
    return max(map(split_at, "\t;,"), key=lambda rows: sum(len(row) > 1 for row in rows))
