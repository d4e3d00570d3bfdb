"""Slugs that are valid and free. The CMS itself looks only at pages that are already live."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

from cms.models import Page, PageContent, PageUrl
from django.core.validators import slug_re
from django.db.models import Q
from django.utils.text import slugify
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.content.documents import current

MAX_PATH = 255
_MAX_MADE_SLUG = 60


def planned_path(content: PageContent) -> str:
    """The path that this version has once it and its ancestors are published."""
    if content.page.is_home:
        return ""
    if content.overwrite_url:
        return content.overwrite_url.strip("/")
    return path_below(content.page.parent, content.slug, content.language)


def path_below(parent: Page | None, slug: str, language: str) -> str:
    if parent is None or parent.is_home:
        return slug
    base = parent.get_path(language, fallback=False)
    if base is None:
        contents = current(PageContent).filter(page=parent)
        content = contents.filter(language=language).first() or contents.first()
        base = planned_path(content) if content else ""
    return f"{base}/{slug}".lstrip("/")


def slug_from(title: str) -> str:
    # casefold() spells out the ß that slugify() would drop.
    return slugify(title.casefold())[:_MAX_MADE_SLUG].strip("-") or "page"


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

    def free_slug(self, title: str, taken: Collection[str] = ()) -> str:
        """A slug from the title, numbered if need be."""
        base = slug_from(title)
        slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
        return next(slug for slug in slugs if slug not in taken and self._is_free(slug))

    def check(self, slug: str, taken: Collection[str] = ()) -> None:
        """Raise ToolError unless a page can take this slug."""
        if not slug_re.match(slug):
            message = _("A slug has only the letters a to z, digits, - and _.")
            raise ToolError(message, example=slug_from(slug.rpartition("/")[2]))
        if len(path_below(self.parent, slug, self.language)) > MAX_PATH:
            raise ToolError(_("The address would be too long. Give a shorter slug."))
        if slug in taken or not self._is_free(slug):
            raise ToolError(_("Another page there has the slug “%s”. Change the slug.") % slug)

    def _is_free(self, slug: str) -> bool:
        if self.is_new:
            return True
        beside = Q(page__parent=self.parent)
        if self.parent is None or self.parent.is_home:
            # The home page's children share their level with the root pages.
            beside = Q(page__parent=None) | Q(page__parent__is_home=True)
        drafts = current(PageContent).filter(beside, slug=slug, page__site=self.site_id)
        path = path_below(self.parent, slug, self.language)
        live = PageUrl.objects.filter(path=path, site=self.site_id)
        others = (each.exclude(page=self.besides) for each in (drafts, live))
        return not any(each.filter(language=self.language).exists() for each in others)
