"""Clears what a change has made stale for visitors, and nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from cms.cache import invalidate_cms_page_cache
from cms.cache.placeholder import clear_placeholder_cache
from cms.models import Page, PageContent, Placeholder
from django.contrib.sites.models import Site
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from django.dispatch import receiver
from djangocms_alias.models import Alias, AliasContent, AliasPlugin
from djangocms_versioning.constants import OPERATION_PUBLISH
from djangocms_versioning.signals import post_version_operation
from menus.menu_pool import menu_pool

from aitools import Change
from aitools.cms.content.history import is_assisting
from aitools.cms.content.marks import AssistedVersion
from aitools.cms.content.searching import contains, plugin_models, text_fields_of
from aitools.tools.change import resolve_reference


def clear_for_changes(changes: Iterable[Change]) -> None:
    """Drafts are not cached, so only the changes that are live count."""
    owners = map(resolve_reference, {change.target for change in changes if change.live})
    if stale := [owner for owner in owners if isinstance(owner, Page | Alias)]:
        clear_for(stale)


def clear_for(owners: list[Page | Alias]) -> None:
    pages = [owner for owner in owners if isinstance(owner, Page)]
    aliases = {owner.pk for owner in owners if isinstance(owner, Alias)}
    stale = _placeholders_of(PageContent.objects.filter(page__in=pages))
    stale |= _placeholders_of(AliasContent.objects.filter(alias__in=aliases))
    stale |= _holders_of(aliases) | _linking_to(pages)
    for site_id in {page.site_id for page in pages}:
        menu_pool.clear(site_id=site_id)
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
        transaction.on_commit(partial(clear_for, [obj.grouper]), robust=True)


def _placeholders_of(contents: Any) -> set[tuple[int, str]]:
    return set(contents.filter(placeholders__isnull=False).values_list("placeholders", "language"))


def _holders_of(alias_ids: set[int]) -> set[tuple[int, str]]:
    plugins = AliasPlugin.objects.filter(alias__in=alias_ids)
    return set(plugins.values_list("placeholder", "language"))


def _linking_to(pages: list[Page]) -> set[tuple[int, str]]:
    """Plugins resolve their links when they are rendered. The pages below these count too."""
    if not pages:
        return set()
    holders = defaultdict(set)
    for page_id, placeholder_id, language in _links():
        holders[page_id].add((placeholder_id, language))
    roots = tuple(page.path for page in pages)
    linked = Page.objects.only("path").in_bulk(holders).values()
    return {each for page in linked if page.path.startswith(roots) for each in holders[page.pk]}


def _links() -> Iterator[tuple[int, int, str]]:
    """The page, placeholder and language of each link: a foreign key, or "cms.page:5" in a text."""
    for model in plugin_models():
        for field in model._meta.fields:
            if field.related_model is Page:
                rows = model.objects.filter(**{f"{field.name}__isnull": False})
                yield from rows.values_list(field.name, "placeholder", "language")
        for name in text_fields_of(model):
            rows = model.objects.filter(contains(name, "cms.page:"))
            rows = rows.values_list(Cast(name, TextField()), "placeholder", "language")
            for text, placeholder_id, language in rows:
                for page_id in re.findall(r"cms\.page:([0-9]{1,9})", text):
                    yield int(page_id), placeholder_id, language


def _with_holders(stale: set[tuple[int, str]]) -> set[tuple[int, str]]:
    """Adds the placeholders that show these through chunks, however deeply nested."""
    new = stale
    while new:
        chunks = AliasContent.objects.filter(placeholders__in={pk for pk, __ in new})
        new = _holders_of(set(chunks.values_list("alias", flat=True))) - stale
        stale = stale | new
    return stale
