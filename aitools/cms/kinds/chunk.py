"""Chunks, which are the aliases of djangocms-alias."""

from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_alias.models import AliasContent

from aitools import Denied, ToolContext, ToolError
from aitools.cms.content.kinds import MAX_NAMESAKES, ContentKind, NewContent
from aitools.cms.content.text_filters import equals, has_id


class ChunkKind(ContentKind):
    name = "chunk"
    model = AliasContent
    title_field = "name"
    # Its name is for editors, and no visitor reads it.
    fields = ()

    def visible(self, context: ToolContext) -> QuerySet:
        return super().visible(context).filter(Q(alias__site=None) | Q(alias__site=context.site_id))

    def slots(self, content: Any) -> list[str]:
        return [content.alias.static_code or AliasContent.placeholder_slotname]

    def address(self, content: Any) -> str:
        return ""

    def named(self, contents: QuerySet, name: str, context: ToolContext) -> list[Any]:
        names = equals("name", name) | equals("alias__static_code", name) | has_id("alias", name)
        return list(contents.filter(names).order_by("pk")[:MAX_NAMESAKES])

    def listing(self, contents: QuerySet) -> QuerySet:
        return contents.order_by("name", "pk")

    def plan_new(
        self, values: dict[str, Any], language: str, context: ToolContext, earlier: list[NewContent]
    ) -> NewContent:
        raise ToolError(_("Use create_chunk for a chunk."))

    def plan_translation(
        self, source: Any, values: dict[str, Any], language: str, context: ToolContext
    ) -> NewContent:
        if not (source.alias.static_code or context.user.has_perm("djangocms_alias.change_alias")):
            raise Denied(_("You may not add a language to this content."))
        new = super().plan_translation(source, values, language, context)
        new.content.name = self.clean_field(source, "name", values.get("title"), context)
        new.facts[_("Name")] = new.content.name
        return new

    def publish_call(self, content: Any) -> dict[str, Any]:
        return {"tool": "publish_chunk", "arguments": {"names": [content.alias_id]}}
