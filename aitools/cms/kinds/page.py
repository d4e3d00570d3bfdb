"""Pages, which have a tree, addresses that follow from it, and rights of their own."""

import re
from collections.abc import Container, Sequence
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import unquote

from cms import operations
from cms.models import Page, PageContent, PageUrl
from cms.signals import urls_need_reloading
from cms.utils import page_permissions
from cms.utils.i18n import get_fallback_languages, get_language_list
from cms.utils.page import get_clean_username
from django import forms
from django.db import IntegrityError, transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import PUBLISHED
from menus.menu_pool import menu_pool

from aitools import ToolContext, ToolError
from aitools.cms.compat import versions
from aitools.cms.compat.inheritance import preload_templates
from aitools.cms.compat.permissions import fresh_user
from aitools.cms.content.kinds import MAX_NAMESAKES, ContentKind, NewContent
from aitools.cms.content.registry import get_kinds
from aitools.cms.content.text_filters import equals, has_id
from aitools.cms.editing import history, redirects
from aitools.cms.kinds import page_creation, page_restoring, page_rights, page_settings
from aitools.cms.kinds.page_addresses import Siblings, planned_path, url_of
from aitools.toolkit import reference_to

_LABELS = {
    "title": gettext_lazy("Title"),
    "page_title": gettext_lazy("Title in the browser"),
    "menu_title": gettext_lazy("Title in the menu"),
    "meta_description": gettext_lazy("Description for search engines"),
    "slug": gettext_lazy("Address (slug)"),
}


class PageKind(ContentKind):
    name = "page"
    model = PageContent
    fields = ("title", "page_title", "menu_title", "meta_description")
    settings = ("slug", "in_navigation", "template", "redirect")
    copied_fields = ("in_navigation",)
    own_models = (PageUrl, Page)

    def allows(self, user: Any, action: str) -> bool:
        needed = {"view": [], "change": ["change"]}.get(action, ["change", action])
        return user.is_staff and user.has_perms([f"cms.{verb}_page" for verb in needed])

    def visible(self, context: ToolContext) -> QuerySet:
        on_site = {"page__site": context.site_id, "page__is_page_type": False}
        return self.current().filter(page_rights.viewable(context), **on_site)

    def may_see(self, owner: Any, context: ToolContext) -> bool:
        user = fresh_user(context)
        return user.is_staff and page_permissions.user_can_view_page(user, owner, owner.site)

    def address(self, content: Any) -> str:
        return url_of(versions.live_path(content.page, content.language), content.language)

    def planned_address(self, content: Any) -> str:
        return f"/{planned_path(content)}"

    def named(self, contents: QuerySet, name: str, context: ToolContext) -> list[Any]:
        found = _at_address(contents, name, context)
        if found and "/" in name:
            return found
        # Titles have no index. In a subquery, that scan is of one table and not of the whole join.
        titled = PageContent.admin_manager.filter(equals("title", name) | has_id("page", name))
        found += contents.filter(pk__in=titled.values("pk"))[:MAX_NAMESAKES]
        others = equals("menu_title", name) | equals("slug", name)
        if name.lower() == "home":
            others |= Q(page__is_home=True)
        return found or list(versions.with_slug(contents).filter(others)[:MAX_NAMESAKES])

    def shown_at(self, address: Any, request: Any) -> Any:
        if address.match.url_name not in ("pages-root", "pages-details-by-slug"):
            return None
        urls = PageUrl.objects.filter(
            page__site=versions.site_of(request), language=address.language
        )
        pages = urls.filter(path=address.match.kwargs["slug"]).values("page")
        return PageContent.objects.filter(page__in=pages, language=address.language).first()

    def preload(self, contents: list[Any]) -> None:
        preload_templates(contents)

    def address_key(self, match: Any) -> str | None:
        is_own = match.url_name in ("pages-root", "pages-details-by-slug")
        return match.kwargs["slug"] if is_own else None

    def reachable(self, language: str, site_id: int | None = None) -> QuerySet:
        # The CMS finds a page by its path in any language, and may show it in another one.
        languages = [language]
        if language in get_language_list(site_id):
            languages += get_fallback_languages(language, site_id)
        live = PageContent.objects.filter(language__in=languages)
        live = live.filter(page__site=site_id) if site_id else live
        return live.annotate(address_key=F("page__urls__path")).filter(address_key__isnull=False)

    def listing(self, contents: QuerySet) -> QuerySet:
        urls = versions.live_urls().filter(page=OuterRef("page"), language=OuterRef("language"))
        contents = contents.annotate(live_path=Subquery(urls.values("path")))
        return contents.order_by("page__path", "language")

    def describe(self, content: Any) -> dict[str, Any]:
        description = Truncator(content.meta_description or "").chars(160)
        url = url_of(content.live_path, content.language)
        return {"url": url, "parent": content.page.parent_id, "description": description}

    def details(self, content: Any) -> dict[str, Any]:
        return {"parent": content.page.parent_id, "template": content.get_template()}

    def form_field(self, name: str) -> Any:
        """With the limits of the CMS's page form, which its model does not have."""
        if name == "in_navigation":
            return forms.BooleanField(label=_("Shown in the menu"), required=False)
        if name == "template":
            return page_settings.template_field()
        if name == "redirect":
            return page_settings.redirect_field()
        limit = 320 if name == "meta_description" else 255
        return forms.CharField(label=_LABELS[name], max_length=limit, required=name == "title")

    def field_value(self, content: Any, name: str) -> Any:
        return versions.slug_of(content) if name == "slug" else getattr(content, name)

    def at_once_note(self, content: Any, name: str) -> str:
        if name != "slug" or versions.VERSIONED_ADDRESSES:
            return ""
        page, language = content.page, content.language
        if page.is_home or versions.overwrite_url_of(content):
            return ""
        urls = versions.live_urls().filter(language=language)
        notes = []
        if own := urls.filter(page=page).first():
            notes.append(redirects.fate_of([url_of(own.path, language)]))
        if urls.filter(page__in=self.below([page]), managed=True).exclude(page=page).exists():
            notes.append(_("The pages below it get new addresses too."))
        at_once = _("The address changes at once, without publishing.")
        return " ".join([at_once, *notes]) if notes else ""

    def field_note(self, content: Any, name: str, value: Any) -> str:
        if name == "redirect" and value:
            return _("Visitors are then sent there, and no longer see this page.")
        return page_settings.template_note(content, value) if name == "template" else ""

    def clean_field(self, content: Any, name: str, value: Any, context: ToolContext) -> Any:
        if name == "in_navigation":
            return super().clean_field(content, name, value, context)
        value = str(value or "").strip()
        if name == "template":
            return page_settings.clean_template(content, value, context)
        if name == "redirect":
            value = page_settings.redirect_address(content, value, context)
        if name != "meta_description":
            value = " ".join(value.splitlines())
        if name == "title" and not value:
            raise ToolError(_("The title cannot be empty."))
        if name == "slug" and (value := value.strip("/")) != versions.slug_of(content):
            page = content.page
            Siblings(page.parent, content.language, page.site_id, page).check(value)
        return super().clean_field(content, name, value, context)

    def save_fields(self, content: Any, context: ToolContext) -> None:
        operation = operations.CHANGE_PAGE_TRANSLATION
        with history.page_operation(operation, content.page, context, language=content.language):
            content.changed_by = get_clean_username(context.user)
            try:
                versions.save_content(content)
            except IntegrityError:
                message = _("A page would get the address of another. Change its slug.")
                raise ToolError(message) from None

    def plan_new(
        self, values: dict[str, Any], language: str, context: ToolContext, earlier: list[NewContent]
    ) -> NewContent:
        return page_creation.plan_page(self, values, language, context, earlier)

    def plan_translation(
        self, source: Any, values: dict[str, Any], language: str, context: ToolContext
    ) -> NewContent:
        return page_creation.plan_translation(self, source, values, language, context)

    def publish_call(self, content: Any) -> dict[str, Any]:
        return {"tool": "publish_resource", "arguments": {"resources": [content.page_id]}}

    def check_publishing(self, content: Any) -> None:
        page = content.page
        urls = PageUrl.objects.filter(page__site=page.site_id, language=content.language)
        if not page.is_home and urls.filter(path=planned_path(content)).exclude(page=page).exists():
            raise ToolError(
                _("Another page has the address of %s. Change its slug.") % content.title
            )

    def publishing_notes(self, content: Any, coming: Container[str]) -> list[str]:
        page, notes = content.page, []
        above = page.parent
        while (
            above and not above.is_home and above.get_path(content.language, fallback=False) is None
        ):
            is_live = PageContent.objects.filter(page=above, language=content.language).exists()
            if not (is_live or reference_to(above) in coming):
                notes.append(_("Visitors reach it only once the page above it is published."))
                break
            above = above.parent
        if page.numchild and self.address_given_up(content):
            notes.append(_("The pages below it get new addresses too."))
        return notes

    def address_given_up(self, content: Any) -> str:
        old = versions.live_path(content.page, content.language)
        return url_of(old, content.language) if old and old != planned_path(content) else ""

    def live_addresses(self, owner: Any) -> dict[Any, str]:
        urls = versions.live_urls().filter(page__in=_tree_of(owner))
        rows = urls.values_list("page", "language", "path")
        return {(page, language): url_of(path, language) for page, language, path in rows}

    def hosted_addresses(self, owner: Any) -> list[str]:
        if not _tree_of(owner).filter(application_urls__gt="").exists():
            return []
        others = (kind for kind in get_kinds().values() if kind is not self)
        live = ((k, each) for k in others for each in k.versions().filter(state=PUBLISHED))
        return [address for kind, each in live if (address := kind.address(each))]

    def hides_below(self) -> bool:
        return versions.VERSIONED_ADDRESSES

    def below(self, owners: Sequence[Any]) -> QuerySet:
        with_children = [page for page in owners if page.numchild]
        return Page.objects.filter(page_rights.below(with_children))

    def after_publishing(self, owner: Any) -> None:
        hooked = Page.objects.filter(path__startswith=owner.path, application_urls__gt="")
        if hooked.exists():
            # The CMS itself would wait for the end of a request, and a run is in none.
            transaction.on_commit(lambda: urls_need_reloading.send(sender=None), robust=True)

    def clear_caches(self, owners: Sequence[Any]) -> None:
        for site_id in {page.site_id for page in owners}:
            menu_pool.clear(site_id=site_id)

    def whereabouts(self, owner: Any) -> Any:
        return page_restoring.whereabouts(owner)

    def putting_back(
        self, owner: Any, owners: Sequence[Any], whereabouts: Any
    ) -> AbstractContextManager[None]:
        return page_restoring.putting_back(owner, owners, whereabouts)

    def arrangement(self, owner: Any) -> Any:
        names = ("parent_id", "login_required", "reverse_id", "navigation_extenders", "is_home")
        # A new page comes last, so any older one behind it means that it has been moved.
        behind = Page.objects.filter(parent=owner.parent_id, path__gt=owner.path, pk__lt=owner.pk)
        settings = [getattr(owner, name) or None for name in (*names, "application_urls")]
        return [*settings, behind.filter(site=owner.site_id).exists()]

    def may_delete_versions(self, content: Any, context: ToolContext) -> bool:
        may_delete = page_permissions.user_can_delete_page_translation
        return may_delete(context.user, content.page, content.language)

    def language_removed(self, owner: Any, language: str) -> None:
        owner.urls.filter(language=language).delete()


def _tree_of(page: Page) -> QuerySet:
    """It and all below it, wherever it has been moved since it was loaded."""
    path = Page.objects.values_list("path", flat=True).get(pk=page.pk)
    return Page.objects.filter(path__startswith=path)


def _at_address(contents: QuerySet, address: str, context: ToolContext) -> list[PageContent]:
    path = unquote(re.sub(r"^https?://[^/]*|[?#].*", "", address)).strip("/")
    prefix, __, rest = path.partition("/")
    if prefix.lower() in get_language_list(context.site_id) and "/" in address:
        contents, path = contents.filter(language=prefix.lower()), rest
    if not path:
        return list(contents.filter(page__is_home=True)) if "/" in address else []
    urls = PageUrl.objects.filter(path__in={path, path.lower()}, page__site=context.site_id)
    live = set(urls.values_list("page", "language"))
    translations = contents.filter(page__in=[page for page, __ in live])
    if found := [each for each in translations if (each.page_id, each.language) in live]:
        return found
    # A page that has never been published may have no URL row.
    slug = path.rpartition("/")[2].lower()
    drafts = versions.with_slug(contents).filter(slug=slug)[:MAX_NAMESAKES]
    return [each for each in drafts if planned_path(each).lower() == path.lower()]
