"""Renders a new source once before visitors get it. This runs its code: never before approval."""

import logging
from collections.abc import Iterator, Mapping
from itertools import chain, islice, zip_longest
from traceback import walk_tb
from typing import Any

from cms.models import PageContent
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ValidationError
from django.db import transaction
from django.template import Node
from django.utils import translation
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.cms.stored_templates.integration import render_page
from aitools.cms.stored_templates.loader import proposed
from aitools.cms.stored_templates.usage import affected_templates, uses_of

logger = logging.getLogger(__name__)

SAMPLE_SIZE = 10


def try_sources(sources: Mapping[str, str]) -> None:
    """Raise ValidationError if an anonymous visitor would get an error with these sources."""
    with proposed(sources):
        for path, content in _sample(sources):
            try:
                _render(path, content)
            except Exception as error:
                logger.info("The trial of %s failed.", path, exc_info=True)
                raise ValidationError(_describe(error, sources)) from error


def _sample(sources: Mapping[str, str]) -> Iterator[tuple[str, PageContent | None]]:
    """Pages of each affected template in turn, the published ones first."""
    pages: dict[str, list[int]] = {}
    for use in sorted(uses_of(affected_templates(sources)), key=lambda use: not use.published):
        pages.setdefault(use.template, []).append(use.content_id)
    rounds = zip_longest(*([(path, pk) for pk in pks] for path, pks in pages.items()))
    for path, pk in islice(filter(None, chain.from_iterable(rounds)), SAMPLE_SIZE):
        yield path, PageContent.admin_manager.get(pk=pk)
    # A template that no page uses yet borrows one.
    for path in sorted(sources.keys() - pages.keys()):
        yield path, PageContent.objects.order_by("page__path").first()


def _render(path: str, content: PageContent | None) -> None:
    language = content.language if content else settings.LANGUAGE_CODE
    visitor = ToolContext(user=AnonymousUser(), locale=language)
    if content:
        visitor.site_id = content.page.site_id
    request = visitor.request
    # Rendering may create rows, such as placeholders.
    with transaction.atomic(), translation.override(language):
        request.path = request.path_info = (content and content.get_absolute_url()) or "/"
        render_page(path, content, request)
        transaction.set_rollback(True)


def _describe(error: Exception, sources: Mapping[str, str]) -> str:
    """The kind of error and the tag. Its message is left out, as it can quote rendered values."""
    # Django raises a missing template anew, and then only the cause has the tags' frames.
    frames = (walk_tb(each.__traceback__) for each in (error, error.__cause__) if each)
    callers = (frame.f_locals.get("self") for frame, _line in chain.from_iterable(frames))
    # type(), because isinstance() would evaluate a lazy object.
    nodes: list[Any] = [caller for caller in callers if issubclass(type(caller), Node)]
    message = _("Nothing was saved: rendering a page failed with %s.") % type(error).__name__
    for node in reversed(nodes):
        if node.token and node.origin.name in sources:
            place = {
                "path": node.origin.name,
                "line": node.token.lineno,
                "tag": node.token.contents,
            }
            return f"{message} " + _("Correct “%(tag).200s” in line %(line)d of %(path)s.") % place
    return message
