"""Where a chunk is shown."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.utils.conf import get_cms_setting
from django.template import TemplateDoesNotExist, TemplateSyntaxError
from djangocms_alias import rendering
from djangocms_alias.models import Alias

from aitools import ToolContext
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import visible

_MAX_NAMED = 10


class Usage:
    def __init__(self, context: ToolContext) -> None:
        self.context = context

    @cached_property
    def static_aliases(self) -> dict[tuple[str, bool], list[str]]:
        """The page templates that show each static code, by code and whether it is per site."""
        templates = defaultdict(list)
        for path, __ in get_cms_setting("TEMPLATES"):
            if path == TEMPLATE_INHERITANCE_MAGIC:
                continue
            try:
                # Through the module, where the function is wrapped for stored templates.
                declared = rendering.get_declared_static_aliases(path)
            except (TemplateDoesNotExist, TemplateSyntaxError):
                continue
            for each in declared:
                templates[each.static_code, each.site].append(path)
        return dict(templates)

    def of(self, alias: Alias) -> dict[str, Any]:
        """The templates, and the content of each kind that the user may see."""
        templates = self.static_aliases.get((alias.static_code, alias.site_id is not None), [])
        found = {"templates": templates}
        holders = alias.cms_plugins.values("placeholder")
        for kind, scope in visible(self.context).items():
            contents = scope.filter(placeholders__in=holders).distinct()
            documents = [Document(each) for each in contents.order_by("pk")[: _MAX_NAMED + 1]]
            found[f"{kind.name}s"] = [document.label for document in documents]
            for document in documents:
                self.context.record_read(document.target)
        named = {kind: names[:_MAX_NAMED] for kind, names in found.items() if names}
        more = any(len(names) > _MAX_NAMED for names in found.values())
        return {**named, "more": True} if more else named
