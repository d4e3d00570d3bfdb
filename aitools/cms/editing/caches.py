"""Clears what a change has made stale for visitors, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from cms.cache import invalidate_cms_page_cache
from cms.cache.placeholder import clear_placeholder_cache
from cms.models import Placeholder
from django.contrib.sites.models import Site
from django.db import transaction
from django.dispatch import receiver
from djangocms_alias.models import AliasContent, AliasPlugin
from djangocms_versioning.constants import OPERATION_PUBLISH
from djangocms_versioning.signals import post_version_operation

from aitools import Change
from aitools.cms.assisted_versions import AssistedVersion
from aitools.cms.content.references import plugins_pointing_to
from aitools.cms.content.registry import kind_of, owner_at
from aitools.cms.editing.history import is_assisting

Cached = set[tuple[int, str]]
"""Placeholders, each with a language."""


def clear_for_changes(changes: Iterable[Change]) -> None:
    """Drafts are not cached, so only the changes that are live count."""
    found = map(owner_at, {change.target for change in changes if change.live})
    if owners := [each[1] for each in found if each]:
        clear_for(owners)


def clear_for(owners: list[Any], also: Iterable[tuple[int, str]] = ()) -> None:
    by_kind: dict[Any, list[Any]] = defaultdict(list)
    for owner in owners:
        by_kind[kind_of(owner)].append(owner)
    stale: Cached = set(also)
    for kind, own in by_kind.items():
        contents = kind.versions().filter(**{f"{kind.owner_field}__in": own}, state="published")
        stale |= set(contents.exclude(placeholders=None).values_list("placeholders", "language"))
        # Plugins resolve their links when they are rendered.
        stale |= plugins_pointing_to([*own, *kind.below(own).only("pk")])
        stale |= set(kind.plugins_showing(own).values_list("placeholder", "language"))
        kind.clear_caches(own)
    site_ids = list(Site.objects.values_list("pk", flat=True))
    for placeholder_id, language in with_holders(stale):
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


def with_holders(stale: Cached) -> Cached:
    """Adds the placeholders that show these through chunks, however deeply nested."""
    new = stale
    while new:
        chunks = AliasContent.objects.filter(placeholders__in={pk for pk, __ in new})
        holders = AliasPlugin.objects.filter(alias__in=chunks.values("alias"))
        new = set(holders.values_list("placeholder", "language")) - stale
        stale = stale | new
    return stale
