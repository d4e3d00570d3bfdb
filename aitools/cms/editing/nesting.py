"""Keeps a chunk from being placed inside itself, however far round."""

from collections.abc import Iterable

from cms.models import CMSPlugin
from django.db.models import Q
from django.utils.translation import gettext as _
from djangocms_alias.models import Alias, AliasContent, AliasPlugin

from aitools import ToolError
from aitools.cms.content.documents import Document


def require_no_cycle(document: Document, plugins: Iterable[CMSPlugin]) -> None:
    """Drafts count as well as live versions, since either may be the next to be published."""
    if not isinstance(document.owner, Alias):
        return
    current = Q(pk__in=document.kind.current().values("pk"))
    contents = AliasContent.admin_manager.filter(current | Q(pk__in=AliasContent.objects.all()))
    seen: set[int] = set()
    new = {plugin.alias_id for plugin in plugins if isinstance(plugin, AliasPlugin)}
    while new:
        if document.owner.pk in new:
            raise ToolError(_("“%s” would then be shown inside itself.") % document.title)
        seen |= new
        holders = contents.filter(alias__in=new, language=document.language)
        inside = AliasPlugin.objects.filter(placeholder__in=holders.values("placeholders"))
        new = set(inside.values_list("alias", flat=True)) - seen
