"""Renders a new source before visitors get it. This runs its code: never before approval."""

import logging
import re
from collections.abc import Mapping
from itertools import chain, zip_longest
from traceback import walk_tb
from typing import Any

from cms.models import PageContent
from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ValidationError
from django.db import transaction
from django.template import Node
from django.template.base import Lexer, TokenType
from django.utils import translation
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.cms.compat.templates import render_page
from aitools.cms.stored_templates.loader import proposed
from aitools.cms.stored_templates.usage import Use, affected_templates, uses_of

logger = logging.getLogger(__name__)

MAX_PAGES = 40
# Few of a template's branches are for one kind of user on one page only.
MAX_PAGES_LOGGED_IN = 5
_LITERAL = re.compile(r""""([^"]+)"|'([^']+)'|\b(\d+)\b""")


def try_sources(sources: Mapping[str, str], author: Any) -> None:
    """Raise ValidationError if a visitor, a member or an editor would get an error with them."""
    logged_in = [_in_role(author, staff=False), _in_role(author, staff=True)]
    with proposed(sources):
        for index, (path, pk) in enumerate(_sample(sources)):
            for viewer in [AnonymousUser(), *(logged_in if index < MAX_PAGES_LOGGED_IN else [])]:
                try:
                    _render(path, PageContent.admin_manager.filter(pk=pk).first(), viewer)
                except Exception as error:
                    logger.info("The trial of %s failed.", path, exc_info=True)
                    raise ValidationError(_describe(error, sources)) from error


def _in_role(author: Any, *, staff: bool) -> Any:
    """A copy that is never saved. What is rendered for it is thrown away."""
    user = get_user_model()._default_manager.get(pk=author.pk)
    vars(user).update(is_staff=staff, is_superuser=staff)
    return user


def _sample(sources: Mapping[str, str]) -> list[tuple[str, int | None]]:
    """Templates with the ids of page contents to try them on.

    First come the pages that a condition singles out, then some of each template, language and
    depth in turn, the published ones first.
    """
    uses = sorted(uses_of(affected_templates(sources)), key=lambda use: not use.published)
    kinds: dict[tuple[str, str, int], list[Use]] = {}
    for use in uses:
        kinds.setdefault((use.template, use.language, use.depth), []).append(use)
    in_turn = filter(None, chain.from_iterable(zip_longest(*kinds.values())))
    chosen = list(dict.fromkeys(chain(_singled_out(sources, uses), in_turn)))[:MAX_PAGES]
    # A template that no page uses yet borrows one.
    borrowed = PageContent.objects.order_by("page__path").values_list("pk", flat=True).first()
    unused = sorted(sources.keys() - {use.template for use in uses})
    return [(use.template, use.content_id) for use in chosen] + [(p, borrowed) for p in unused]


def _singled_out(sources: Mapping[str, str], uses: list[Use]) -> list[Use]:
    """The pages whose title, slug, address or id a condition in the sources spells out."""
    conditions = [
        condition
        for source in sources.values()
        for token in Lexer(source).tokenize()
        if token.token_type is TokenType.BLOCK
        and (condition := token.contents).startswith(("if ", "elif "))
    ]
    literals = {"".join(groups) for groups in _LITERAL.findall(" ".join(conditions))}
    words = literals | {each.strip("/").rpartition("/")[2] for each in literals}
    words.discard("")
    if not words:
        return []
    columns = ("pk", "page_id", "title", "page__reverse_id", "page__urls__slug")
    rows = PageContent.admin_manager.values_list(*columns)
    named = {row[0] for row in rows if words.intersection(map(str, row))}
    return [use for use in uses if use.content_id in named]


def _render(path: str, content: PageContent | None, viewer: Any) -> None:
    language = content.language if content else settings.LANGUAGE_CODE
    visitor = ToolContext(user=viewer, locale=language)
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
