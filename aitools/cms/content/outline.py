"""A version's plugins as a model reads them, in parts that fit a result."""

from collections.abc import Iterator
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.paging import result_budget, size_of
from aitools.cms.content.snapshots import plugin_fields
from aitools.cms.content.texts import is_text, read_body

_MAX_FIELD = 300


def outline(document: Document, part: int = 1) -> dict[str, Any]:
    limit = result_budget() * 2 // 3
    parts: list[list[dict[str, Any]]] = [[]]
    used = 0
    # JSON can double a piece's size by escaping its quotes.
    for block in _blocks(document, piece_size=limit // 2):
        if parts[-1] and used + size_of(block) > limit:
            parts.append([])
            used = 0
        parts[-1].append(block)
        used += size_of(block)
    if not 1 <= part <= len(parts):
        raise ToolError(_("There is no such part."), parts=len(parts))
    more = {"more": True, "next_part": part + 1, "parts": len(parts)} if part < len(parts) else {}
    return {"blocks": parts[part - 1], **more}


def _blocks(document: Document, piece_size: int) -> Iterator[dict[str, Any]]:
    addresses = {plugin.pk: address for address, plugin in document.plugins.items()}
    for address, plugin in document.plugins.items():
        block: dict[str, Any] = {"block": address}
        if plugin.parent_id:
            block["inside"] = addresses.get(plugin.parent_id)
        if not is_text(plugin):
            fields = plugin_fields(plugin).items()
            values = {name: Truncator(text).chars(_MAX_FIELD) for name, text in fields}
            yield {**block, "type": plugin.plugin_type, "fields": values}
            continue
        body = read_body(plugin)
        for start in range(0, len(body) or 1, piece_size):
            continues = {"continues": True} if start + piece_size < len(body) else {}
            yield {**block, "html": body[start : start + piece_size], **continues}
