"""Turns the arguments of edit_resource and edit_chunk into edits."""

import dataclasses
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _

from aitools import ToolContext, ToolError
from aitools.cms.content import elsewhere, links, markup
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import (
    FIELDS,
    Edit,
    block_edit,
    field_value,
    text_blocks,
    text_fields,
)
from aitools.cms.content.given import as_html, readings
from aitools.diff import readable_text

_NUMBER = re.compile(r"\d[\d.,]*")
_MAX_SIMILAR = 5
_MAX_SHOWN = 8
_OPTIONAL_FIELDS = ("page_title", "menu_title", "meta_description")
_EMPTY_ELEMENT = re.compile(r"<(p|h[1-6])></\1>")

Found = list[tuple[str, markup.Match]]


def requested_edits(
    document: Document, arguments: dict[str, Any], context: ToolContext
) -> list[Edit]:
    edits = [*_text_edits(document, arguments, context), *_field_edits(document, arguments)]
    if not edits:
        raise ToolError(_("Nothing to change was given. Give find and replace, or a new value."))
    if len({edit.place for edit in edits}) < len(edits):
        raise ToolError(_("find is in a field that this call also sets. Give only one of them."))
    if not (edits := [edit for edit in edits if edit.before != edit.after]):
        raise ToolError(_("Nothing would change: it already reads like that."))
    return edits


def ignored_blanks(document: Document, arguments: dict[str, Any]) -> list[str]:
    """The fields that stay although they were given as "".

    Models fill the arguments that they do not need with "". So that only clears a field in a call
    that asks for nothing else.
    """
    blanks = [name for name in _OPTIONAL_FIELDS if arguments.get(name) == ""]
    if arguments.keys() <= {"resource", "language", *blanks}:
        return []
    return [name for name in blanks if getattr(document.content, name)]


def _field_edits(document: Document, arguments: dict[str, Any]) -> Iterator[Edit]:
    ignored = ignored_blanks(document, arguments)
    for name in FIELDS:
        value, old = arguments.get(name), getattr(document.content, name, None) or ""
        if value or (value == "" and old and name in _OPTIONAL_FIELDS and name not in ignored):
            yield Edit(name, old, field_value(name, value))


def _text_edits(
    document: Document, arguments: dict[str, Any], context: ToolContext
) -> Iterator[Edit]:
    find, content, append = (arguments.get(name) for name in ("find", "content", "append"))
    if find and content:
        raise ToolError(_("Give either find and replace, or content."))
    if (find and "replace" not in arguments) or (arguments.get("replace") and not find):
        raise ToolError(_("Give both find and replace."))
    if not (find or content or append):
        return
    slot, block = _scope(document, arguments)
    blocks = text_blocks(document)
    if block and (find or content) and block not in blocks:
        raise ToolError(_("There is no such text block."), blocks=_list_blocks(blocks))
    if block:
        blocks = {at: body for at, body in blocks.items() if at == block}
    elif slot and not append:
        blocks = {at: body for at, body in blocks.items() if at.rpartition(":")[0] == slot}
    if find:
        fields = {} if block else text_fields(document)
        if not (edit := _replacement(blocks, fields, find, arguments["replace"])):
            raise _not_there(document, blocks, find, context)
        yield edit
    elif content and len(blocks) > 1:
        message = _("There are several text blocks. Give the block to replace, or use append.")
        raise ToolError(message, blocks=_list_blocks(blocks))
    elif content and blocks:
        yield _whole_block(*blocks.popitem(), content)
    elif content:
        yield _addition(document, slot, content)
    if append:
        yield _addition(document, slot or block.rpartition(":")[0], append)


def _scope(document: Document, arguments: dict[str, Any]) -> tuple[str, str]:
    """The slot and the block that the call is limited to. Models give either for the other."""
    slot, block = (arguments.get(name, "").strip() for name in ("slot", "block"))
    if slot in document.plugins:
        slot, block = "", block or slot
    if block in document.slots:
        slot, block = slot or block, ""
    return slot and document.find_slot(slot), block


def _addition(document: Document, slot: str, content: str) -> Edit:
    return _whole_block(f"{slot or document.main_slot}:", None, content)


def _whole_block(place: str, before: str | None, content: str) -> Edit:
    edit = block_edit(place, before, as_html(content))
    if not edit.after:
        raise ToolError(_("The new text is empty.") + f" {edit.note}".rstrip())
    return edit


def _replacement(
    blocks: dict[str, str], fields: dict[str, str], find: str, replace: str
) -> Edit | None:
    for terms in readings(find, replace):
        if found := next(filter(None, _searches(blocks, fields, *terms)), None):
            break
    else:
        return None
    if len(found) > 1:
        message = _("The text to find is there %d times. Add neighbouring words, or give block.")
        shown = [{"block": place, "text": match.excerpt} for place, match in found[:_MAX_SHOWN]]
        raise ToolError(message % len(found), candidates=shown)
    place, match = found[0]
    if place in fields:
        after = markup.replace_matches(fields[place], [match])
        return Edit(place, fields[place], field_value(place, after))
    matches = {match, *links.find_contact_links(blocks[place], *terms)}
    edit = block_edit(place, blocks[place], markup.replace_matches(blocks[place], matches))
    if _EMPTY_ELEMENT.search(blocks[place] + replace):
        return edit
    # A heading put in place of a heading's words is nested, and the sanitiser splits the outer one.
    return dataclasses.replace(edit, after=_EMPTY_ELEMENT.sub("", edit.after or ""))


def _not_there(
    document: Document, blocks: dict[str, str], find: str, context: ToolContext
) -> ToolError:
    if hint := next(elsewhere.hints(document, find, blocks, context), None):
        return ToolError(hint)
    message = _("The text to find is not there. Copy it exactly from the current text.")
    return ToolError(message, similar=_similar(blocks, find))


def _searches(
    blocks: dict[str, str], fields: dict[str, str], find: str, replace: str
) -> Iterator[Found]:
    """Ever wider searches. A heading that repeats the title is thus not an ambiguity."""

    def search(finder: Any, sources: dict[str, str], **options: bool) -> Found:
        items = sources.items()
        return [(at, each) for at, text in items for each in finder(text, find, replace, **options)]

    with_tags = markup.has_tags(find) or markup.has_tags(replace)
    for ignore_case in (False, True):
        if with_tags:
            yield search(markup.find_markup, blocks, ignore_case=ignore_case)
        else:
            yield search(markup.find_text, blocks, ignore_case=ignore_case)
            yield search(markup.find_text, fields, ignore_case=ignore_case, is_html=False)
            yield search(links.find_links, blocks, ignore_case=ignore_case)


def _similar(blocks: dict[str, str], find: str) -> list[str]:
    """The sentences or table rows that the model may have meant. It often guesses a number."""
    text = "\n".join(map(readable_text, blocks.values())).replace("\xa0", " ")
    sentences = [each[:200] for each in re.split(r"(?<=[.!?]) |\n", text) if each]
    shape, words = _NUMBER.sub("0", find), [word.lower() for word in markup.search_words(find)]
    likely = [each for each in sentences if shape in _NUMBER.sub("0", each)]
    likely = likely or [each for each in sentences if any(word in each.lower() for word in words)]
    return get_close_matches(find[:200], (likely or sentences)[:200], n=_MAX_SIMILAR, cutoff=0)


def _list_blocks(blocks: dict[str, str]) -> dict[str, str]:
    return {place: markup.readable(body)[:60] for place, body in list(blocks.items())[:40]}
