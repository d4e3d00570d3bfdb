from typing import Any

from django.db.models import QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from djangocms_alias.models import AliasContent

from aitools import ToolContext
from aitools.cms import limits
from aitools.cms.content import lookup
from aitools.cms.content.chunk_usage import Usage
from aitools.cms.content.documents import Document
from aitools.cms.content.outline import outline
from aitools.cms.content.searching import containing
from aitools.cms.text.markup import readable
from aitools.cms.tool_base import STRING, ReadTool, schema


class GetChunks(ReadTool):
    name = "get_chunks"
    description = _("Lists, searches and reads chunks (aliases), and tells where they are used.")
    prompt = (
        "List or search chunks: shared content such as the footer. "
        "With a chunk's name as query it returns the whole content."
    )
    parameters = schema(
        query=STRING, language=STRING, offset=limits.OFFSET, part={"type": "integer"}
    )
    activity_label = _("Reading the aliases…")
    done_label = _("Read the aliases")

    def has_permission(self, user: Any) -> bool:
        return lookup.get_kind("chunk").allows(user, "view")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        kind = lookup.get_kind("chunk")
        everything = kind.listing(kind.visible(context))
        contents = lookup.in_language(everything, arguments, context)
        if query := arguments.get("query", "").strip().strip("*"):
            contents = _matching(contents, query, context)
            # The words may be of another language than the one that the user is working in.
            if not arguments.get("language") and not contents[:1]:
                contents = _matching(everything, query, context)
        usage = Usage(context)

        def describe(rows: list[AliasContent]) -> list[dict[str, Any]]:
            part = int(arguments.get("part") or 1) if len(rows) == 1 else None
            return [_describe(Document(content), usage, part) for content in rows]

        found = limits.paged(contents, arguments, describe)
        if query and not found["results"]:
            found["note"] = str(_("No chunk has that. If it is a page, call get_resource_detail."))
        return found


def _matching(contents: QuerySet, query: str, context: ToolContext) -> Any:
    kind = lookup.get_kind("chunk")
    named = (kind.named(contents, name, context) for name in lookup.undecorated(query))
    return next(filter(None, named), None) or containing(
        kind, contents, query, ["alias__static_code"]
    )


def _describe(document: Document, usage: Usage, part: int | None) -> dict[str, Any]:
    """With a part of its content, or else with only the beginning of its text."""
    alias = document.owner
    usage.context.record_read(document.target)
    row = document.summary() | ({"static_code": alias.static_code} if alias.static_code else {})
    row |= {"category": str(alias.category), "used_in": usage.of(alias), "edit_url": document.url}
    if part:
        return row | outline(document, part)
    text = " ".join(readable(u.value) if u.format == "html" else u.value for u in document.texts())
    return row | {"text": Truncator(text).chars(200)}
