"""What stored templates need of Django's and django CMS's internals.

Both expect a fixed set of files. tests/cms/compat/test_templates.py has a test for each function.
"""

from collections.abc import Callable, Iterator
from typing import Any

from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.models import PageContent
from cms.utils import conf, placeholder
from django.template import Engine, engines
from django.template.backends.django import DjangoTemplates
from django.template.loader import render_to_string
from django.utils.choices import CallableChoiceIterator
from django.utils.module_loading import import_string
from djangocms_alias import rendering

Choice = tuple[str, Any]


def put_loader_first(loader: str) -> None:
    """Add the loader with this dotted path to Django's engines, outside of the cached loader.

    Django takes loaders from the settings alone. This changes its own copy of them, and builds no
    engine: that would import every tag library before the apps that they need are ready.
    """
    built = engines._engines  # type: ignore[attr-defined]
    for alias, config in engines.templates.items():
        if not issubclass(import_string(config["BACKEND"]), DjangoTemplates):
            continue
        loaders = config["OPTIONS"].get("loaders") or Engine(app_dirs=config["APP_DIRS"]).loaders
        if loader in loaders:
            continue
        config.update(APP_DIRS=False, OPTIONS={**config["OPTIONS"], "loaders": [loader, *loaders]})
        if alias in built:
            engine = built[alias].engine
            engine.template_loaders.insert(0, import_string(loader)(engine))


def file_templates() -> dict[str, str]:
    """The names of the page templates in the CMS's settings, by path."""
    found = conf.get_templates()
    return {path: str(name) for path, name in found if path != TEMPLATE_INHERITANCE_MAGIC}


def offer_page_templates(more: Callable[[], list[Choice]]) -> None:
    """Add to the CMS's page templates. It has no hook for that, and copies the list on import."""

    class Templates(list):
        """The CMS mostly asks if there are templates, or for the first. Only iterating queries."""

        def __iter__(self) -> Iterator[Choice]:
            files = list(super().__iter__())
            choices = files + more() if files else []
            return iter(sorted(choices, key=lambda each: each[0] == TEMPLATE_INHERITANCE_MAGIC))

    conf.COMPLEX["TEMPLATES"] = lambda: Templates(conf.get_templates())
    field = PageContent._meta.get_field("template")
    field.choices = PageContent.template_choices = CallableChoiceIterator(_template_choices)
    # This check would walk the choices, and so query the database before every command.
    field._check_choices = list


def _template_choices() -> list[Choice]:
    return list(conf.get_cms_setting("TEMPLATES"))


def scan_afresh(can_change: Callable[[str], bool]) -> None:
    """With DEBUG off, a template's slots and aliases are kept for the life of the process.

    Clearing that cache would reach one process only, so templates that can change bypass it.
    """

    def bypassing(scan: Callable[[str], Any]) -> Callable[[str], Any]:
        fresh_scan = getattr(scan, "__wrapped__", scan)
        return lambda path: fresh_scan(path) if can_change(path) else scan(path)

    placeholder.get_placeholders = bypassing(placeholder.get_placeholders)
    rendering.get_declared_static_aliases = bypassing(rendering.get_declared_static_aliases)


def slots_of(path: str) -> list[str]:
    """Through the module, because `scan_afresh` replaces the function there."""
    return [declared.slot for declared in placeholder.get_placeholders(path)]


def render_page(path: str, content: PageContent | None, request: Any) -> str:
    """Render as the CMS's view does. That view takes no template, and uses the caches."""
    # This cannot be imported before the CMS is ready.
    from cms.toolbar.toolbar import CMSToolbar

    request.current_page = page = content and content.page
    request.toolbar = CMSToolbar(request)
    request.toolbar.content_renderer.placeholder_cache_is_enabled = lambda: False
    if content and page:
        page.page_content_cache[content.language] = content
        request.toolbar.set_object(content)
    context = {
        "lang": request.LANGUAGE_CODE,
        "current_page": page,
        "current_pagecontent": content,
        "has_change_permissions": request.user.is_staff,
        "has_view_permissions": True,
    }
    return render_to_string(path, context, request)
