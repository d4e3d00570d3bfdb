"""All that differs between django CMS 5.0 and 5.1.

In 5.1 a page's slug and overwritten URL are columns of each version, and `PageUrl` follows what is
published. In 5.0 they are only in `PageUrl`: all versions share them, and a draft has a path too.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cms import utils
from cms.models import Page, PageContent, PageUrl
from cms.plugin_pool import plugin_pool
from cms.utils import plugins
from cms.utils.permissions import get_current_user, set_current_user
from django.db import IntegrityError
from django.db.models import Exists, OuterRef, QuerySet, Subquery

VERSIONED_ADDRESSES = hasattr(PageContent, "slug")
"""From 5.1 on, a new slug waits for publishing, and unpublishing hides the pages below."""


@contextmanager
def acting_as(user: Any) -> Iterator[None]:
    """The CMS's own `current_user` does not put the earlier user back after an error."""
    earlier = get_current_user()
    set_current_user(user)
    try:
        yield
    finally:
        set_current_user(earlier)


def site_of(request: Any) -> Any:
    return utils.get_current_site(request) if VERSIONED_ADDRESSES else utils.get_current_site()


def plugins_for_slot(slot: str, content: Any) -> Iterable[Any]:
    """With those that need a parent, which 5.0 would sort out in a way that needs a saved page."""
    is_usable = VERSIONED_ADDRESSES or hasattr(content, "get_template")
    return plugin_pool.get_all_plugins(slot, content if is_usable else None, root_plugin=False)


def plugin_disallowed_in_slot(types: Iterable[str], slot: str) -> str | None:
    """The first whose `allowed_slots` leave this one out. 5.0 has no such rule."""
    return plugins.get_plugin_disallowed_in_slot(types, slot) if VERSIONED_ADDRESSES else None


def page_template(content: PageContent) -> str:
    """Its own or inherited one. From 5.1 on, an apphook may put another in its place."""
    return content.get_template(app_hooks=False) if VERSIONED_ADDRESSES else content.get_template()


def unsaved_content(*, slug: str, **fields: Any) -> PageContent:
    content = PageContent(**fields)
    content.slug = slug
    return content


def slug_of(content: PageContent) -> str:
    if hasattr(content, "slug"):
        return content.slug
    return content.page.get_slug(content.language, fallback=False) or ""


def overwrite_url_of(content: PageContent) -> str:
    if VERSIONED_ADDRESSES:
        return content.overwrite_url or ""
    url = content.page.pk and content.page.get_url_obj(content.language, fallback=False)
    return url.path or "" if url and not url.managed else ""


def with_slug(contents: QuerySet) -> QuerySet:
    """Page contents that can be filtered by `slug`, and have it without another query."""
    if VERSIONED_ADDRESSES:
        return contents
    return contents.annotate(slug=Subquery(_of_the_same(PageUrl.objects).values("slug")))


def live_urls() -> QuerySet:
    """The rows of `PageUrl` at which visitors get a page."""
    urls = PageUrl.objects.filter(path__isnull=False)
    return urls if VERSIONED_ADDRESSES else urls.filter(Exists(_of_the_same(PageContent.objects)))


def live_path(page: Page, language: str) -> str | None:
    if VERSIONED_ADDRESSES:
        return page.get_path(language, fallback=False)
    urls = live_urls().filter(page=page.pk, language=language)
    return urls.values_list("path", flat=True).first()


def save_content(content: PageContent) -> None:
    """With the `slug` that has been set on it. Raises IntegrityError as `readdress` does."""
    content.save()
    if VERSIONED_ADDRESSES:
        return
    slug, page = slug_of(content), content.page
    if page.urls.filter(language=content.language).exclude(slug=slug).update(slug=slug):
        page.urls_cache = {}
        readdress(page.pk, content.language)


def readdress(page_id: int, language: str) -> None:
    """Derives the paths of a page and those below it. Raises IntegrityError if one is taken."""
    # Loaded here, because a page keeps the addresses that it has read.
    page = Page.objects.get(pk=page_id)
    if VERSIONED_ADDRESSES:
        page.update_urls_from_content(language)
        return
    # 5.0 has no public way to do this, and no constraint against two pages at one path.
    if not page.is_home:
        page._update_url_path(language)
    page._update_url_path_recursive(language)
    urls = PageUrl.objects.filter(page__site=page.site_id, language=language)
    twins = urls.filter(path=OuterRef("path")).exclude(pk=OuterRef("pk"))
    if urls.filter(Exists(twins), page__path__startswith=page.path).exists():
        raise IntegrityError("Two pages would have one path.")


def _of_the_same(rows: Any) -> QuerySet:
    return rows.filter(page=OuterRef("page"), language=OuterRef("language"))
