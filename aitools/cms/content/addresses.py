"""Decides which typed addresses of this site lead nowhere, from its URLs and its database."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from django.apps import apps
from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.files.storage import FileSystemStorage, default_storage
from django.http.request import validate_host
from django.urls import Resolver404, ResolverMatch, get_script_prefix, resolve
from django.utils.translation import get_language_from_path, override

from aitools import ToolContext
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import get_kinds

Visit = tuple[str, str]
"""A path, and the language of the page that links to it."""


def own_path(address: str, document: Document | None, context: ToolContext) -> str | None:
    """The path that a browser would ask this site for, if it would ask this site."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    if parts.scheme not in ("", "http", "https") or not (parts.netloc or parts.path):
        return None
    if parts.netloc:
        domain = context.site.domain.removeprefix("www.")
        is_own = validate_host(parts.netloc, [domain, f"www.{domain}"])
        return _decoded(parts.path or "/") if is_own else None
    if parts.path.startswith("/"):
        return _decoded(urljoin("/", parts.path))
    base = document and document.kind.describe(document.content).get("url")
    return _decoded(urljoin(base, parts.path)) if base else None


def dead_ends(visits: Iterable[Visit], context: ToolContext) -> set[Visit]:
    """Those that would get a 404, with one query for each kind and language."""
    dead: set[Visit] = set()
    asked: dict[tuple[Any, str], dict[Visit, str]] = defaultdict(dict)
    for visit in set(visits):
        path, language = visit[0], get_language_from_path(visit[0]) or visit[1]
        if _is_below(settings.STATIC_URL, path):
            continue
        if _is_below(settings.MEDIA_URL, path):
            dead |= {visit} if _is_lost(path.removeprefix(settings.MEDIA_URL)) else set()
        elif match := _resolve(path, language):
            for kind in get_kinds().values():
                if (key := kind.address_key(match)) is not None:
                    asked[kind, language][visit] = key
        else:
            dead.add(visit)
    for (kind, language), keys in asked.items():
        live = kind.reachable(language, context.site_id).filter(address_key__in=set(keys.values()))
        found = set(live.values_list("address_key", flat=True))
        dead |= {visit for visit, key in keys.items() if key not in found}
    return dead - _redirected(dead, context)


def _decoded(path: str) -> str:
    return unquote(path).replace("\x00", "\ufffd")


def _is_below(prefix: str | None, path: str) -> bool:
    return bool(prefix and prefix != get_script_prefix() and path.startswith(prefix))


def _is_lost(name: str) -> bool:
    """Another storage than the disk is an outside service, which is never asked."""
    try:
        return isinstance(default_storage, FileSystemStorage) and not default_storage.exists(name)
    except SuspiciousFileOperation:
        return True


def _resolve(path: str, language: str) -> ResolverMatch | None:
    """Django's middleware adds a language and a slash to an address that lacks them."""
    path = "/" + path.removeprefix(get_script_prefix())
    endings = [path, f"{path}/"] if settings.APPEND_SLASH and not path.endswith("/") else [path]
    with override(language):
        for candidate in (*endings, *(f"/{language}{each}" for each in endings)):
            try:
                return resolve(candidate)
            except Resolver404:
                continue
    return None


def _redirected(visits: set[Visit], context: ToolContext) -> set[Visit]:
    if not (visits and apps.is_installed("django.contrib.redirects")):
        return set()
    forms = {visit: {visit[0], f"{visit[0]}/", f"/{visit[1]}{visit[0]}"} for visit in visits}
    redirects = apps.get_model("redirects", "Redirect").objects.exclude(new_path="")
    redirects = redirects.filter(site=context.site_id, old_path__in=set().union(*forms.values()))
    known = set(redirects.values_list("old_path", flat=True))
    return {visit for visit, paths in forms.items() if paths & known}
