"""Where the user is, worked out from the address in their browser."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from django.contrib.admin.utils import unquote as unquote_pk
from django.dispatch import Signal
from django.http import HttpRequest, QueryDict
from django.urls import Resolver404, ResolverMatch, get_script_prefix, resolve
from django.utils import translation
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import Truncator, capfirst

from aitools.tools.change import reference_to

locate = Signal()
"""Sent with `request` and `address`. A receiver that knows the address returns a Location."""


@dataclass(frozen=True, kw_only=True)
class Address:
    url: str
    match: ResolverMatch
    query: QueryDict
    language: str
    """That of the URL's prefix, or else the user's."""


@dataclass(frozen=True, kw_only=True)
class Location:
    """Give it a target only if the user may see that."""

    target: str = ""
    label: str = ""
    language: str = ""
    url: str = ""
    """Where to see the page after a write. Empty if no write to something else shows on it."""
    changed_url: str = ""
    """Where to see it after a write to `target` itself, which may have made a new draft."""

    def url_after(self, changed_targets: set[str]) -> str:
        return self.changed_url if self.target and self.target in changed_targets else self.url


def find_location(request: HttpRequest, url: str) -> Location:
    if not (address := resolve_address(request, url)):
        return Location()
    answers = locate.send(sender=None, request=request, address=address)
    known: list[Any] = [found for _, found in answers if found]
    # The CMS answers for every address of its editor, also where it shows a site's own model.
    known.sort(key=lambda found: not found.target)
    return known[0] if known else _in_admin(request, address)


def resolve_address(request: HttpRequest, url: str) -> Address | None:
    prefix = get_script_prefix()
    if not url.startswith(prefix) or not url_has_allowed_host_and_scheme(url, None):
        return None
    parts = urlsplit(url)
    path = "/" + unquote(parts.path).removeprefix(prefix)
    if "\x00" in path:
        return None
    language = translation.get_language_from_path(path) or translation.get_language()
    try:
        # Under i18n_patterns only the active language's prefix resolves.
        with translation.override(language):
            match = resolve(path, getattr(request, "urlconf", None))
    except Resolver404:
        return None
    return Address(url=url, match=match, query=QueryDict(parts.query), language=language)


def _in_admin(request: HttpRequest, address: Address) -> Location:
    admin: Any = getattr(address.match.func, "model_admin", None)
    view_name = address.match.url_name or ""
    if admin and view_name.endswith("_changelist"):
        return Location(url=address.url)
    if not admin or not view_name.endswith("_change") or "object_id" not in address.match.kwargs:
        return Location()
    if not admin.admin_site.has_permission(request):
        return Location()
    instance = admin.get_object(request, unquote_pk(address.match.kwargs["object_id"]))
    if instance is None or not admin.has_view_or_change_permission(request, instance):
        return Location()
    label = f"{capfirst(instance._meta.verbose_name)}: {Truncator(instance).chars(100)}"
    return Location(target=reference_to(instance), label=label, changed_url=address.url)
