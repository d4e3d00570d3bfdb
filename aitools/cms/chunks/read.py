from typing import Any

from django.db.models import QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from djangocms_alias.models import AliasContent

from aitools import ToolContext
from aitools.cms.chunks.usage import Usage
from aitools.cms.content import lookup, paging, rights
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import text_blocks
from aitools.cms.content.markup import readable
from aitools.cms.content.outline import outline
from aitools.cms.content.searching import containing
from aitools.cms.content.tools import STRING, ReadTool, schema

_NAMES = ("name", "alias__static_code")


class GetChunks(ReadTool):
    name = "get_chunks"
    description = _("Lists, searches and reads chunks (aliases), and tells where they are used.")
    prompt = (
        "List or search chunks: shared content such as the footer. "
        "With a chunk's name as query it returns the whole content."
    )
    parameters = schema(
        query=STRING, language=STRING, offset=paging.OFFSET, part={"type": "integer"}
    )
    activity_label = _("Reading the chunks…")
    done_label = _("Read the chunks")

    def has_permission(self, user: Any) -> bool:
        return super().has_permission(user) and rights.may_see_chunks(user)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        everything = lookup.visible_chunks(context).order_by("name", "pk")
        contents = lookup.in_language(everything, arguments, context)
        if query := arguments.get("query", "").strip().strip("*"):
            contents = _matching(contents, query)
            # The words may be of another language than the one that the user is working in.
            if not arguments.get("language") and not contents[:1]:
                contents = _matching(everything, query)
        usage = Usage(context)

        def describe(rows: list[AliasContent]) -> list[dict[str, Any]]:
            part = int(arguments.get("part") or 1) if len(rows) == 1 else None
            return [_describe(Document(content), usage, part) for content in rows]

        found = paging.paged(contents, arguments, describe)
        if query and not found["results"]:
            found["note"] = str(_("No chunk has that. If it is a page, call get_resource_detail."))
        return found


def _matching(contents: QuerySet, query: str) -> Any:
    return lookup.chunks_called(contents, query) or containing(contents, query, _NAMES)


def _describe(document: Document, usage: Usage, part: int | None) -> dict[str, Any]:
    """With a part of its content, or else with only the beginning of its text."""
    alias = document.owner
    usage.context.record_read(document.target)
    row = document.summary() | ({"static_code": alias.static_code} if alias.static_code else {})
    row |= {"category": str(alias.category), "used_in": usage.of(alias), "edit_url": document.url}
    if part:
        return row | outline(document, part)
    text = readable(" ".join(text_blocks(document).values()))
    return row | {"text": Truncator(text).chars(200)}
