"""Collects the content kinds and plugin adapters that apps register."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.dispatch import Signal
from django.utils.module_loading import autodiscover_modules

from aitools.cms.content.kinds import ContentKind
from aitools.cms.signals import register_content_kinds
from aitools.toolkit import resolve_reference

DEFAULT_KIND = "page"
"""What a resource is if nothing says otherwise, as when it is given by its number alone."""


def answers_to(signal: Signal) -> Iterator[Any]:
    """Ours come first, so that a site's own can take their place."""
    autodiscover_modules("ai_content")
    answers = signal.send(sender=None)
    for __, answer in sorted(answers, key=lambda pair: pair[0].__module__[:8] != "aitools."):
        yield from answer if isinstance(answer, list | tuple) else filter(None, [answer])


@cache
def get_kinds() -> dict[str, ContentKind]:
    kinds: dict[str, ContentKind] = {}
    for kind_class in answers_to(register_content_kinds):
        if kinds.get(kind_class.name, kind_class).model is not kind_class.model:
            raise ImproperlyConfigured(f"Two kinds of content are named {kind_class.name!r}.")
        kinds[kind_class.name] = kind_class()
    return kinds


def kind_of(row: Any) -> ContentKind | None:
    """For a version's content, or for the owner that all versions share."""
    kinds = get_kinds().values()
    return next((kind for kind in kinds if isinstance(row, (kind.model, kind.owner_model))), None)


def owner_at(target: str) -> tuple[ContentKind, Any] | None:
    """The kind and owner that a reference such as "cms.page:5" names, if it names one."""
    owner = resolve_reference(target)
    return (kind, owner) if (kind := kind_of(owner)) else None
