"""Slugs that are valid and free. The CMS itself looks only at pages that are already live."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

from anyascii import anyascii
from cms.models import Page, PageContent, PageUrl
from django.core.validators import slug_re
from django.db.models import Q
from django.urls import Resolver404, resolve
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools import ToolError
from aitools.cms.compat import versions
from aitools.cms.content.registry import get_kinds

MAX_PATH = 255
_MAX_MADE_SLUG = 60


def planned_path(content: PageContent) -> str:
    """The path that this version has once it and its ancestors are published."""
    if content.page.is_home:
        return ""
    if overwritten := versions.overwrite_url_of(content):
        return overwritten.strip("/")
    return path_below(content.page.parent, versions.slug_of(content), content.language)


def path_below(parent: Page | None, slug: str, language: str) -> str:
    if parent is None or parent.is_home:
        return slug
    base = parent.get_path(language, fallback=False)
    if base is None:
        contents = get_kinds()["page"].current().filter(page=parent)
        content = contents.filter(language=language).first() or contents.first()
        base = planned_path(content) if content else ""
    return f"{base}/{slug}".lstrip("/")


def url_of(path: str | None, language: str) -> str:
    """A page that visitors cannot reach has neither."""
    return "" if path is None else PageUrl(path=path).get_absolute_url(language)


def slug_from(title: str) -> str:
    return slugify(anyascii(title))[:_MAX_MADE_SLUG].strip("-") or "page"


def _is_another_views(path: str, language: str) -> bool:
    """Whether the site's URLs give this path to something else first, as they do the admin's."""
    with override(language):
        try:
            return resolve(url_of(path, language)).url_name != "pages-details-by-slug"
        except Resolver404:
            return False


@dataclass(frozen=True)
class Siblings:
    """The pages below one parent. `taken` are the slugs of those that are only planned so far."""

    parent: Page | None
    language: str
    site_id: int | None
    besides: Page | None = None
    """The page that wants the slug, if it exists."""
    is_new: bool = False
    """The parent itself is only planned, so it has no children yet."""

    def choose(self, given: str | None, title: str, taken: Collection[str] = ()) -> str:
        """The given slug if it is free, or else one from the title, numbered if need be."""
        if slug := (given or "").strip().strip("/"):
            self.check(slug, taken)
            return slug
        base = slug_from(title)
        slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
        free = (slug for slug in slugs if slug not in taken and self._is_free(slug))
        slug = next(free)
        return next(free) if self._is_reserved(slug) else slug

    def check(self, slug: str, taken: Collection[str] = ()) -> None:
        """Raise ToolError unless a page can take this slug."""
        if not slug_re.match(slug):
            message = _("A slug has only the letters a to z, digits, - and _.")
            raise ToolError(message, example=slug_from(slug.rpartition("/")[2]))
        if len(path_below(self.parent, slug, self.language)) > MAX_PATH:
            raise ToolError(_("The address would be too long. Give a shorter slug."))
        if self._is_reserved(slug):
            raise ToolError(_("The site uses “%s” for something else. Change the slug.") % slug)
        if slug in taken or not self._is_free(slug):
            raise ToolError(_("Another page there has the slug “%s”. Change the slug.") % slug)

    def _is_reserved(self, slug: str) -> bool:
        # An apphook's views are at its own page's address, and may take all below it.
        is_hooked = any(page and page.application_urls for page in (self.besides, self.parent))
        path = path_below(self.parent, slug, self.language)
        return not (self.is_new or is_hooked) and _is_another_views(path, self.language)

    def _is_free(self, slug: str) -> bool:
        if self.is_new:
            return True
        beside = Q(page__parent=self.parent)
        if self.parent is None or self.parent.is_home:
            # The home page's children share their level with the root pages.
            beside = Q(page__parent=None) | Q(page__parent__is_home=True)
        contents = versions.with_slug(get_kinds()["page"].current())
        drafts = contents.filter(beside, slug=slug, page__site=self.site_id)
        path = path_below(self.parent, slug, self.language)
        live = PageUrl.objects.filter(path=path, page__site=self.site_id)
        others = (each.exclude(page=self.besides) for each in (drafts, live))
        return not any(each.filter(language=self.language).exists() for each in others)
