"""Tells the chat which page, chunk or post an address shows."""

from typing import Any

from django.contrib.contenttypes.models import ContentType
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse

from aitools import ToolContext
from aitools.chat.location import Address, Location, locate
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import get_kinds

_ON_THE_SITE = ("pages-root", "pages-details-by-slug")
_IN_THE_EDITOR = tuple(
    f"cms_placeholder_render_object_{mode}" for mode in ("edit", "preview", "structure")
)
_SETTINGS_FORM = "cms_pagecontent_change"


@receiver(locate)
def locate_content(request: HttpRequest, address: Address, **kwargs: Any) -> Location | None:
    view_name, content = address.match.url_name, _shown_content(request, address)
    if not content and view_name not in (*_ON_THE_SITE, *_IN_THE_EDITOR, _SETTINGS_FORM):
        return None
    shown = Document(content) if content else None
    if not shown or not shown.kind.may_see(shown.owner, ToolContext(user=request.user)):
        return Location(url=address.url)
    # A write makes a new version, so the old address would go on showing the old text.
    latest = Document.load(shown.owner, shown.language) or shown
    url, changed_url = address.url, latest.url
    if view_name == _SETTINGS_FORM:
        url, changed_url = "", reverse(f"admin:{_SETTINGS_FORM}", args=[latest.content.pk])
    elif hasattr(address.match.func, "model_admin") and view_name not in _IN_THE_EDITOR:
        url, changed_url = "", address.url
    names = {"target": shown.target, "label": shown.label, "language": shown.language}
    return Location(**names, url=url, changed_url=changed_url)


def _shown_content(request: HttpRequest, address: Address) -> Any:
    match, kinds = address.match, get_kinds()
    if match.url_name == _SETTINGS_FORM:
        model, pk = kinds["page"].model, match.kwargs["object_id"]
    elif match.url_name in _IN_THE_EDITOR:
        content_type = ContentType.objects.filter(pk=match.args[0]).first()
        model, pk = content_type and content_type.model_class(), match.args[1]
    else:
        return next(
            filter(None, (kind.shown_at(address, request) for kind in kinds.values())), None
        )
    is_known = any(model is kind.model for kind in kinds.values())
    return model.admin_manager.filter(pk=pk).first() if is_known and pk.isdecimal() else None
