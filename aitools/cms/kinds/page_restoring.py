"""Gives a deleted page its place in the tree again, which may have changed meanwhile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cms.cache.permissions import clear_permission_cache
from cms.models import Page, PageUrl
from django.db.models import F, Q
from django.utils.translation import gettext as _

from aitools import Conflict


def whereabouts(page: Page) -> dict[str, Any]:
    beside = (
        Page.objects.filter(parent=page.parent_id).order_by("path").values_list("pk", flat=True)
    )
    return {
        "after": beside.filter(path__lt=page.path).last(),
        "before": beside.filter(path__gt=page.path).first(),
        "paths_above": _paths_of(page.parent_id),
    }


@contextmanager
def putting_back(root: Page, pages: Sequence[Page], place: dict[str, Any]) -> Iterator[None]:
    parent = Page.objects.select_for_update().filter(pk=root.parent_id).first()
    if root.parent_id and not parent:
        raise Conflict(_("The page above it has been deleted since."))
    if not place["paths_above"].items() <= _paths_of(root.parent_id).items():
        raise Conflict(_("The page above it has another address by now."))
    _require_free_names(pages)
    old, new = root.path, _free_path(root, parent)
    for page in pages:
        page.path = new + page.path.removeprefix(old)
        page.depth = len(page.path) // Page.steplen
    yield
    Page.objects.filter(pk=root.parent_id).update(numchild=F("numchild") + 1)
    _put_in_order(Page.objects.get(pk=root.pk), place)
    clear_permission_cache()


def _paths_of(page_id: int | None) -> dict[str, str]:
    urls = PageUrl.objects.filter(page=page_id, path__isnull=False)
    return dict(urls.values_list("language", "path"))


def _require_free_names(pages: Sequence[Page]) -> None:
    """The CMS's forms keep these unique, and its tables do not."""
    taken = Q(pk__in=[])
    for name in ("is_home", "reverse_id", "application_namespace"):
        taken |= Q(
            **{f"{name}__in": [getattr(page, name) for page in pages if getattr(page, name)]}
        )
    if Page.objects.filter(taken, site=pages[0].site_id).exists():
        raise Conflict(_("Other content has taken its address or its place since."))


def _free_path(page: Page, parent: Page | None) -> str:
    """Its old step below the parent if that is free, or else the one after the last."""
    base = parent.path if parent else ""
    paths = set(Page.objects.filter(parent=parent).values_list("path", flat=True))
    if (own := base + page.path[-Page.steplen :]) not in paths:
        return own
    digits = Page.numconv_obj()
    step = digits.int2str(digits.str2int(max(paths)[-Page.steplen :]) + 1)
    return base + step.rjust(Page.steplen, Page.alphabet[0])


def _put_in_order(page: Page, place: dict[str, Any]) -> None:
    beside = Page.objects.filter(parent=page.parent_id).exclude(pk=page.pk).order_by("path")
    now = whereabouts(page)
    if after := beside.filter(pk=place["after"]).first():
        if now["after"] != after.pk:
            page.move(after, "right")
    elif before := beside.filter(pk=place["before"]).first():
        if now["before"] != before.pk:
            page.move(before, "left")
    elif place["after"] is None and now["after"]:
        page.move(beside.first(), "left")
