"""A page's template and redirect."""

import copy
from typing import Any
from urllib.parse import urlsplit

from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.forms.validators import validate_url
from cms.models import PageContent
from cms.utils import page_permissions
from cms.utils.conf import get_cms_setting
from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from aitools import Denied, ToolContext, ToolError
from aitools.cms.compat import versions
from aitools.cms.compat.permissions import fresh_user
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.spelled_links import path_on_site
from aitools.cms.kinds.page_addresses import planned_path, url_of


def template_field() -> forms.Field:
    return forms.ChoiceField(
        label=pgettext("page", "Template"), choices=lambda: get_cms_setting("TEMPLATES")
    )


def redirect_field() -> forms.Field:
    limit = PageContent._meta.get_field("redirect").max_length
    return forms.CharField(
        label=_("Redirect to"), max_length=limit, required=False, validators=[validate_url]
    )


def find_template(name: str | None) -> str:
    if not name:
        return PageContent.TEMPLATE_DEFAULT
    templates = get_cms_setting("TEMPLATES")
    for path, label in templates:
        names = (path, str(label), path.rpartition("/")[2].removesuffix(".html"))
        if name.strip().casefold() in map(str.casefold, names):
            return path
    raise ToolError(
        _("There is no such template."), templates=[path for path, __ in templates][:50]
    )


def clean_template(content: PageContent, name: str, context: ToolContext) -> str:
    page, template = content.page, find_template(name)
    if template in (content.template, versions.page_template(content)):
        return content.template
    may_change = page_permissions.user_can_change_page_advanced_settings
    if not may_change(fresh_user(context), page, page.site):
        raise Denied(_("You may not change this page's template."))
    return template


def template_note(content: PageContent, template: str) -> str:
    changed = copy.copy(content)
    changed.template = template
    vars(changed).pop("_template_cache", None)
    used = {block.slot for block in Document(content).tree().values()}
    notes = []
    if hidden := used.difference(Document(changed).slots):
        message = _("This template lacks these slots, so visitors will not see their blocks: %s.")
        notes.append(message % ", ".join(sorted(hidden)))
    heirs = {"page__parent": content.page, "template": TEMPLATE_INHERITANCE_MAGIC}
    if PageContent.objects.filter(**heirs, language=content.language).exists():
        notes.append(_("The pages below it that inherit its template change too."))
    return " ".join(notes)


def redirect_address(content: PageContent, value: Any, context: ToolContext) -> str:
    """Of an address, or of a page's name."""
    address = str(value or "").strip()
    if address in ("", content.redirect):
        return address
    if not (address.startswith("/") or _has_scheme(address)):
        target = lookup.find_document(address, context, content.language)
        if not (address := target.kind.address(target.content)):
            raise ToolError(_("%s has no address yet. Publish it first.") % target.label)
    path = planned_path(content)
    own = (url_of(path, content.language), f"/{path}/")
    if content.pk and path_on_site(address, context) in own:
        raise ToolError(_("A page cannot redirect to itself."))
    return address


def _has_scheme(address: str) -> bool:
    try:
        return urlsplit(address).scheme in ("http", "https")
    except ValueError:
        return True
