"""Tells the chat which page or chunk an address shows."""

from typing import Any

from cms.models import PageContent, PageUrl
from cms.utils import get_current_site
from django.contrib.contenttypes.models import ContentType
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse
from djangocms_alias.models import AliasContent

from aitools.chat.location import Address, Location, locate
from aitools.cms.content.documents import Document
from aitools.cms.content.rights import may_see_chunks, may_see_page
from aitools.tools.context import ToolContext

_ON_THE_SITE = ("pages-root", "pages-details-by-slug")
_IN_THE_EDITOR = tuple(
    f"cms_placeholder_render_object_{mode}" for mode in ("edit", "preview", "structure")
)
_SETTINGS_FORM = "cms_pagecontent_change"


@receiver(locate)
def locate_content(request: HttpRequest, address: Address, **kwargs: Any) -> Location | None:
    view_name = address.match.url_name
    if view_name not in (*_ON_THE_SITE, *_IN_THE_EDITOR, _SETTINGS_FORM):
        return None
    content = _shown_content(request, address)
    if not content or not _may_see(shown := Document(content), request.user):
        return Location(url=address.url)
    # A write makes a new version, so the old address would go on showing the old text.
    latest = Document.load(shown.owner, shown.language) or shown
    in_form = view_name == _SETTINGS_FORM
    form_url = (
        reverse(f"admin:{_SETTINGS_FORM}", args=[latest.content.pk]) if latest.is_page else ""
    )
    return Location(
        target=shown.target,
        label=shown.label,
        language=shown.language,
        url="" if in_form else address.url,
        changed_url=form_url if in_form else latest.url,
    )


def _shown_content(request: HttpRequest, address: Address) -> Any:
    match = address.match
    if match.url_name in _ON_THE_SITE:
        urls = PageUrl.objects.filter(
            page__site=get_current_site(request), language=address.language
        )
        pages = urls.filter(path=match.kwargs["slug"]).values("page")
        return PageContent.objects.filter(page__in=pages, language=address.language).first()
    if match.url_name == _SETTINGS_FORM:
        model, pk = PageContent, match.kwargs["object_id"]
    else:
        content_type = ContentType.objects.filter(pk=match.args[0]).first()
        model, pk = content_type and content_type.model_class(), match.args[1]
    if model not in (PageContent, AliasContent) or not pk.isdecimal():
        return None
    return model.admin_manager.filter(pk=pk).first()


def _may_see(document: Document, user: Any) -> bool:
    if document.is_page:
        return may_see_page(document.owner, ToolContext(user=user))
    return may_see_chunks(user)
