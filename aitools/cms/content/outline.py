"""A version as a model reads it, in parts that fit a result."""

import json
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.content.blocks import Block
from aitools.cms.content.descriptions import as_given, set_fields
from aitools.cms.content.documents import Document
from aitools.cms.limits import result_budget, size_of

Entry = dict[str, Any]


def outline(document: Document, part: int = 1) -> dict[str, Any]:
    """Its own fields and its blocks. A long value goes on in further entries of `blocks`."""
    limit = result_budget() * 2 // 3
    # JSON can double a piece's size by escaping its quotes.
    piece_size, own = limit // 2, {}
    entries: list[Entry] = []
    for name in (*document.kind.fields, *document.kind.settings):
        if (
            isinstance(value := document.kind.field_value(document.content, name), str)
            and len(value) > piece_size // 4
        ):
            entries += _pieces({"field": name}, "text", value, piece_size)
        elif value or value is False:
            own[name] = as_given(document.kind.form_field(name), value, document.language)
    for block in document.tree().values():
        entries += _entries(block, piece_size)
    parts: list[list[Entry]] = [[]]
    used = 0
    for entry in entries:
        if parts[-1] and used + size_of(entry) > limit:
            parts.append([])
            used = 0
        parts[-1].append(entry)
        used += size_of(entry)
    if not 1 <= part <= len(parts):
        raise ToolError(_("There is no such part."), parts=len(parts))
    more = {"more": True, "next_part": part + 1, "parts": len(parts)} if part < len(parts) else {}
    return {**own, "blocks": parts[part - 1], **more}


def _entries(block: Block, piece_size: int) -> Iterator[Entry]:
    head: Entry = {"block": block.address, "type": block.type}
    if block.parent:
        head["inside"] = block.parent.address
    if not block.is_installed:
        yield {**head, "fields": {}, "note": _("This type is not installed, so it cannot be read.")}
        return
    fields = set_fields(block)
    if block.is_text:
        body = fields.pop("body", "")
        yield from _pieces({**head, "fields": fields} if fields else head, "html", body, piece_size)
    elif size_of(fields) <= piece_size:
        yield {**head, "fields": fields}
    else:
        for name, value in fields.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for piece in _pieces({}, name, text, piece_size):
                whole = {name: value} if len(text) <= piece_size else {name: piece.pop(name)}
                yield {**head, "fields": whole} | (
                    {"continues": True} if "continues" in piece else {}
                )


def _pieces(head: Entry, key: str, text: str, size: int) -> Iterator[Entry]:
    for start in range(0, len(text) or 1, size):
        continues = {"continues": True} if start + size < len(text) else {}
        yield {**head, key: text[start : start + size], **continues}
