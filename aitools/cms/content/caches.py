"""Clears what a change has made stale for visitors, and nothing else."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from cms.cache import invalidate_cms_page_cache
from cms.cache.placeholder import clear_placeholder_cache
from cms.models import Page, PageContent, Placeholder
from django.contrib.sites.models import Site
from django.db import transaction
from django.dispatch import receiver
from djangocms_alias.models import Alias, AliasContent, AliasPlugin
from djangocms_text.models import Text
from djangocms_versioning.constants import OPERATION_PUBLISH
from djangocms_versioning.signals import post_version_operation
from menus.menu_pool import menu_pool

from aitools.cms.content.history import is_assisting
from aitools.cms.content.marks import AssistedVersion
from aitools.tools.change import Change, resolve_reference


def clear_for_changes(changes: Iterable[Change]) -> None:
    """Drafts are not cached, so only the changes that are live count."""
    for target in {change.target for change in changes if change.live}:
        if isinstance(owner := resolve_reference(target), Page | Alias):
            clear_for(owner)


def clear_for(owner: Page | Alias) -> None:
    if isinstance(owner, Page):
        menu_pool.clear(site_id=owner.site_id)
        # A text resolves its links to pages when it is rendered.
        linking = Text.objects.filter(body__contains=f'"cms.page:{owner.pk}"')
        stale = _placeholders_of(PageContent.objects.filter(page=owner))
        stale |= set(linking.values_list("placeholder", "language"))
    else:
        stale = _placeholders_of(AliasContent.objects.filter(alias=owner))
        stale |= _holders_of({owner.pk})
    site_ids = list(Site.objects.values_list("pk", flat=True))
    for placeholder_id, language in _with_holders(stale):
        for site_id in site_ids:
            clear_placeholder_cache(Placeholder(pk=placeholder_id), language, site_id)
    # The CMS has one version number for all cached pages.
    invalidate_cms_page_cache()


@receiver(post_version_operation)
def _clear_when_published_by_hand(operation: str, obj: Any, **kwargs: Any) -> None:
    if operation != OPERATION_PUBLISH or is_assisting():
        return
    if AssistedVersion.objects.filter(version=obj.pk, clear_cache=True).exists():
        transaction.on_commit(partial(clear_for, obj.grouper), robust=True)


def _placeholders_of(contents: Any) -> set[tuple[int, str]]:
    return set(contents.filter(placeholders__isnull=False).values_list("placeholders", "language"))


def _holders_of(alias_ids: set[int]) -> set[tuple[int, str]]:
    plugins = AliasPlugin.objects.filter(alias__in=alias_ids)
    return set(plugins.values_list("placeholder", "language"))


def _with_holders(stale: set[tuple[int, str]]) -> set[tuple[int, str]]:
    """Adds the placeholders that show these through chunks, however deeply nested."""
    new = stale
    while new:
        chunks = AliasContent.objects.filter(placeholders__in={pk for pk, __ in new})
        new = _holders_of(set(chunks.values_list("alias", flat=True))) - stale
        stale = stale | new
    return stale
