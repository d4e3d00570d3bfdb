"""Puts an attached document, or one section of it, where a call gives the body of a text."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from aitools import ToolContext, ToolError
from aitools.cms.text.markup import readable
from aitools.toolkit import attached_html

MAX_CHARACTERS = 200_000
"""Of HTML in one text, which someone has to read on a card."""

_WITH_HEADING = re.compile(r"(.+?\.\w+)#(.*)", re.DOTALL)
_HEADING_OR_HOLDER = re.compile(r"<h([1-6])>(.*?)</h\1>|<(/?)(?:table|ul|ol|blockquote)\b", re.S)


def document_html(name: str, context: ToolContext) -> str:
    """Of "stairs.docx", or of the section "stairs.docx#Prices"."""
    named = _WITH_HEADING.fullmatch(name)
    html = attached_html(context, named[1] if named else name)
    if named:
        html = _section(html, named[2])
    if len(html) > MAX_CHARACTERS:
        message = _("“%s” is too long for one text. Give a section of it, as file#heading.")
        headings = [title for __, __, title in _headings(html)]
        raise ToolError(message % name[:100], headings=headings[:50])
    return html


def text_fields(fields: Any, context: ToolContext) -> Any:
    """With a body in place of {"attachment": name}."""
    if isinstance(fields, dict) and fields.keys() == {"attachment"}:
        return {"body": document_html(str(fields["attachment"]), context)}
    return fields


def with_documents(blocks: Any, context: ToolContext) -> Any:
    """As `text_fields`, for each text among nested blocks. Their shape is checked later."""
    if isinstance(blocks, list):
        return [with_documents(each, context) for each in blocks]
    if not isinstance(blocks, dict):
        return blocks
    block = dict(blocks)
    if "fields" in block and str(block.get("type")).casefold() in ("text", "textplugin"):
        block["fields"] = text_fields(block["fields"], context)
    if "children" in block:
        block["children"] = with_documents(block["children"], context)
    return block


def _section(html: str, heading: str) -> str:
    """Up to the next heading of its rank. A document's title has only the text right after it."""
    headings, wanted = list(_headings(html)), " ".join(heading.split()).casefold()
    for index, (start, level, title) in enumerate(headings):
        if title.casefold() == wanted:
            later = headings[index + 1 :]
            ends = [at for at, rank, *__ in later if rank <= level]
            if index == 0 and not ends:
                ends = [at for at, *__ in later]
            return html[start : ends[0] if ends else None]
    titles = [title for *__, title in headings]
    raise ToolError(_("The document has no heading “%s”.") % heading[:100], headings=titles[:50])


def _headings(html: str) -> Iterator[tuple[int, int, str]]:
    """Where each starts, its level and its words. One inside a table or list starts no section."""
    depth = 0
    for found in _HEADING_OR_HOLDER.finditer(html):
        if not found[1]:
            depth += -1 if found[3] else 1
        elif not depth:
            yield found.start(), int(found[1]), " ".join(readable(found[2]).split())
