"""All that leans on the internals of django CMS 5.1, which expects a fixed list of files."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.models import PageContent
from cms.utils import conf, placeholder
from django.db import DatabaseError
from django.template import Engine, TemplateDoesNotExist
from django.template.loader import render_to_string
from django.utils.choices import CallableChoiceIterator
from djangocms_alias import rendering

from aitools.cms.models import STORED_PREFIX, StoredTemplate
from aitools.cms.stored_templates.loader import Loader
from aitools.cms.stored_templates.references import named_in


@cache
def install() -> None:
    """Make stored templates loadable and choosable, with no setting and no restart."""
    _load_stored_first()
    conf.COMPLEX["TEMPLATES"] = lambda: _WithStored(conf.get_templates())
    field = PageContent._meta.get_field("template")
    field.choices = PageContent.template_choices = CallableChoiceIterator(_template_choices)
    # This check would walk the choices, and so query the database before every command.
    field._check_choices = list
    placeholder.get_placeholders = _uncached_if_stored(placeholder.get_placeholders)
    rendering.get_declared_static_aliases = _uncached_if_stored(
        rendering.get_declared_static_aliases
    )


def file_templates() -> dict[str, str]:
    """The names of the page templates in the CMS's settings, by path."""
    found = conf.get_templates()
    return {path: str(name) for path, name in found if path != TEMPLATE_INHERITANCE_MAGIC}


def slots_of(path: str) -> list[str]:
    return [declared.slot for declared in placeholder.get_placeholders(path)]


def render_page(path: str, content: PageContent | None, request: Any) -> None:
    """Render as the CMS's view does, but neither from its caches nor into them."""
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
        "has_change_permissions": False,
        "has_view_permissions": True,
    }
    render_to_string(path, context, request)


class _WithStored(list):
    """The CMS mostly asks if there are templates, or for the first. Only iterating queries."""

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        given = list(super().__iter__())
        stored = []
        if given:
            # The CMS's first migration iterates before our table exists.
            with suppress(DatabaseError):
                stored = list(StoredTemplate.objects.values_list("path", "name"))
        choices = sorted(given + stored, key=lambda choice: choice[0] == TEMPLATE_INHERITANCE_MAGIC)
        return iter(choices)


def _template_choices() -> list[tuple[str, Any]]:
    return list(conf.get_cms_setting("TEMPLATES"))


def _load_stored_first() -> None:
    # Engines are built late, and again when settings change, so a loader that was put in one
    # engine's list would be lost. It must also stay outside of Django's cached loader.
    find_file = Engine.find_template

    @wraps(find_file)
    def find_template(engine: Engine, name: Any, dirs: Any = None, skip: Any = None) -> Any:
        if str(name).startswith(STORED_PREFIX):
            with suppress(TemplateDoesNotExist):
                template = _loader_for(engine).get_template(str(name), skip=skip)
                return template, template.origin
        return find_file(engine, name, dirs, skip)

    Engine.find_template = find_template  # type: ignore[method-assign, assignment]


# One for each engine: Django tells that a template extends itself by comparing loaders.
_loader_for = cache(Loader)


def _uncached_if_stored(scan: Callable[[str], Any]) -> Callable[[str], Any]:
    """With DEBUG off the CMS keeps its scans for the life of the process."""
    fresh_scan = getattr(scan, "__wrapped__", scan)
    return lambda path: fresh_scan(path) if _leads_to_stored(path) else scan(path)


@cache
def _leads_to_stored(path: str) -> bool:
    paths = [path]
    for each in paths:
        if each.startswith(STORED_PREFIX):
            return True
        paths += [name for name in named_in(each) if name not in paths]
    return False
