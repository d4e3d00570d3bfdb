"""Switches stored templates on. Nothing here runs on a site whose STORED_TEMPLATES is False."""

from contextlib import suppress
from functools import cache
from typing import Any

from django.core import checks
from django.db import DatabaseError
from django.db.models.signals import pre_delete
from django.template import Engine

# From django.test, whose own receiver discards the engines and so has to come before ours.
from django.test.signals import setting_changed

from aitools import Tool, register_tools
from aitools.cms.compat import templates as compat
from aitools.cms.models import STORED_PREFIX, StoredTemplate
from aitools.cms.stored_templates import usage
from aitools.cms.stored_templates.loader import Loader
from aitools.cms.stored_templates.references import named_in

LOADER = f"{Loader.__module__}.Loader"


@cache
def install() -> None:
    """Make stored templates loadable and choosable, with no entry in TEMPLATES and no restart."""
    add_loader()
    setting_changed.connect(add_loader)
    checks.register(check_loader, "aitools")
    compat.offer_page_templates(stored_choices)
    compat.scan_afresh(leads_to_stored)
    pre_delete.connect(usage.protect, sender=StoredTemplate)
    register_tools.connect(template_tools)


def add_loader(setting: str = "TEMPLATES", **kwargs: Any) -> None:
    if setting in ("TEMPLATES", "DEBUG", "INSTALLED_APPS"):
        compat.put_loader_first(LOADER)


def check_loader(**kwargs: Any) -> list[checks.CheckMessage]:
    """aitools_cms.E003: Another app has replaced the template loaders."""
    if any(isinstance(loader, Loader) for loader in Engine.get_default().template_loaders):
        return []
    error = checks.Error(
        "Another app has replaced the template loaders, so stored templates cannot be loaded.",
        hint='Put "aitools.cms" after that app in INSTALLED_APPS.',
        id="aitools_cms.E003",
    )
    return [error]


def stored_choices() -> list[compat.Choice]:
    # The CMS's first migration asks before our table exists.
    with suppress(DatabaseError):
        return list(StoredTemplate.objects.values_list("path", "name"))
    return []


@cache
def leads_to_stored(path: str) -> bool:
    paths = [path]
    for each in paths:
        if each.startswith(STORED_PREFIX):
            return True
        paths += [name for name in named_in(each) if name not in paths]
    return False


def template_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    # These lead to parts of the CMS that cannot be imported before it is ready.
    from aitools.cms.stored_templates.reading import GetTemplates
    from aitools.cms.stored_templates.tools import CreateTemplate, EditTemplate

    return [GetTemplates, CreateTemplate, EditTemplate]
