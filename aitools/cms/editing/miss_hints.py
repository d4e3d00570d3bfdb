"""Tells a model why a text was not replaced, and where else that text is."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_alias.models import Alias, AliasPlugin

from aitools import ToolContext, ToolError
from aitools.cms.content import lookup
from aitools.cms.content.blocks import TextUnit
from aitools.cms.content.documents import Document
from aitools.cms.content.searching import containing
from aitools.cms.editing.occurrences import Occurrence
from aitools.cms.editing.whereabouts import documents_holding
from aitools.cms.text.markup import search_words
from aitools.cms.text.matching import Terms, find_text
from aitools.toolkit import readable_text

_NUMBER = re.compile(r"\d[\d.,]*")
_MAX_READ = 10
_MAX_SIMILAR = 5


def unclear() -> str:
    return _(
        "The text runs over a line break, a cell or a link, and it is unclear where the new words "
        "go. Put a line break in replace where each line ends, or change one piece at a time."
    )


def not_editable(unit: TextUnit) -> str:
    message = _("It is in “%(field)s” of block %(block)s, which can only be changed by hand.")
    return message % {"field": unit.label, "block": unit.path.block}


def not_there(
    document: Document,
    searched: Collection[str],
    find: str,
    doubtful: Sequence[Occurrence],
    context: ToolContext,
) -> ToolError:
    if hint := next(_elsewhere(document, find, searched, context), None):
        return ToolError(hint)
    if doubtful:
        message = _(
            "The text to find is only part of a longer word, number or address. Give that whole, "
            "or give partial."
        )
        return ToolError(
            message, similar=list(dict.fromkeys(e.excerpt for e in doubtful))[:_MAX_SIMILAR]
        )
    message = _(
        "The text to find is not there. Call it again with words from similar as find, or call "
        "get_resource_detail and copy them."
    )
    units = [unit for unit in document.texts() if unit.path.block in searched]
    details: dict[str, Any] = {"similar": _similar(units, find)}
    others, __ = documents_holding(find, document.language, context)
    if others := [each for each in others if each.target != document.target][:_MAX_SIMILAR]:
        for other in others:
            context.record_read(other.target)
        details["found_in"] = [each.summary() for each in others]
    return ToolError(message, **details)


def _elsewhere(
    document: Document, find: str, searched: Collection[str], context: ToolContext
) -> Iterator[str]:
    for unit in document.texts():
        if unit.path.block and unit.path.block not in searched and _holds(unit, find):
            yield _("It is in block %s. Give that block, and no slot.") % unit.path.block
    plugins = (block.plugin for block in document.tree().values())
    shown = Q(alias__in=[each.alias_id for each in plugins if isinstance(each, AliasPlugin)])
    if not isinstance(document.owner, Alias):
        shown |= Q(alias__static_code__gt="")
    chunks = lookup.get_kind("chunk")
    contents = chunks.visible(context).filter(shown, language=document.language)
    for chunk in _holding(containing(chunks, contents, find), find):
        context.record_read(chunk.target)
        yield _("It is in the shared chunk “%s”. Use edit_chunk with that name.") % chunk.title
    for translation in _holding(containing(document.kind, document.translations(), find), find):
        yield _("It is in another language. Give language “%s”.") % translation.language


def _holding(contents: QuerySet, find: str) -> Iterator[Document]:
    documents = Document.read_all(contents.order_by("pk")[:_MAX_READ])
    return (each for each in documents if any(_holds(unit, find) for unit in each.texts()))


def _holds(unit: TextUnit, find: str) -> bool:
    matches = find_text(unit.value, Terms(find, ignore_case=True), is_html=unit.format == "html")
    return any(match.doubt in ("", "unclear") for match in matches)


def _similar(units: list[TextUnit], find: str) -> list[str]:
    """The sentences or table rows that the model may have meant. It often guesses a number."""
    texts = (readable_text(each.value) if each.format == "html" else each.value for each in units)
    text = "\n".join(texts).replace("\xa0", " ")
    sentences = list(
        dict.fromkeys(each[:200] for each in re.split(r"(?<=[.!?]) |\n", text) if each)
    )
    shape, words = _NUMBER.sub("0", find), [word.lower() for word in search_words(find)]
    likely = [each for each in sentences if shape in _NUMBER.sub("0", each)]
    likely = likely or [each for each in sentences if any(word in each.lower() for word in words)]
    return get_close_matches(find[:200], (likely or sentences)[:200], n=_MAX_SIMILAR, cutoff=0)
