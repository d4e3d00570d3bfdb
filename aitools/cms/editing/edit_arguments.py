"""Turns the arguments of edit_resource and edit_chunk into edits."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from djangocms_text.fields import HTMLFormField
from djangocms_text.html import clean_html

from aitools import ToolContext, ToolError
from aitools.cms.content.blocks import Path, TextUnit
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.registry import get_kinds
from aitools.cms.editing import miss_hints, occurrences
from aitools.cms.editing.edits import Edit, add_text, set_texts
from aitools.cms.editing.occurrences import Occurrence
from aitools.cms.text import bodies
from aitools.cms.text.markup import has_tags, readable
from aitools.cms.text.matching import Terms
from aitools.cms.text.model_output import as_html, readings

_MAX_SHOWN = 8
_EMPTY_ELEMENT = re.compile(r"<(p|h[1-6])></\1>")


def field_parameters() -> dict[str, Any]:
    """The fields of every kind, each of which is an argument."""
    kinds = get_kinds().values()
    return {
        name: _parameter(kind.form_field(name))
        for kind in kinds
        for name in (*kind.fields, *kind.settings)
    }


def _parameter(field: forms.Field) -> dict[str, Any]:
    if isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        return {"type": "array", "items": {"type": "string"}}
    return {"type": "boolean" if isinstance(field, forms.BooleanField) else "string"}


def own_values(kind: ContentKind, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of the arguments that are fields of this kind."""
    return {
        name: as_html(str(value)) if isinstance(kind.form_field(name), HTMLFormField) else value
        for name, value in arguments.items()
        if name in (*kind.fields, *kind.settings)
    }


def requested_edits(
    document: Document, arguments: dict[str, Any], context: ToolContext
) -> list[Edit]:
    texts, additions = _text_edits(document, arguments, context)
    fields = dict(_field_values(document, arguments))
    if not (texts or additions or fields):
        raise ToolError(_("Nothing to change was given. Give find and replace, or a new value."))
    if texts.keys() & fields.keys():
        raise ToolError(_("find is in a field that this call also sets. Give only one of them."))
    if any(path.block for path in texts) or additions:
        _require_same_slots(document, fields.get(Path("template")), context)
    return [*set_texts(texts | fields), *additions]


def ignored_blanks(document: Document, arguments: dict[str, Any]) -> list[str]:
    """The fields that stay although they were given as "".

    Models fill the arguments that they do not need with "". So that only clears a field in a call
    that asks for nothing else.
    """
    blanks = _blanks(document.kind, arguments)
    if arguments.keys() <= {"resource", "language", *blanks}:
        return []
    return [name for name in blanks if document.kind.field_value(document.content, name)]


def _blanks(kind: ContentKind, arguments: dict[str, Any]) -> list[str]:
    """The fields that are given empty, and that can be."""
    kept = (kind.title_field, "slug", "template", "date")
    names = (name for name in (*kind.fields, *kind.settings) if name not in kept)
    return [name for name in names if arguments.get(name) in ("", [])]


def _field_values(document: Document, arguments: dict[str, Any]) -> Iterator[tuple[Path, Any]]:
    kind, values = document.kind, own_values(document.kind, arguments)
    cleared = set(_blanks(kind, arguments)).difference(ignored_blanks(document, arguments))
    for name in (name for name in field_parameters() if name in arguments):
        if arguments[name] not in ("", []) or (
            name in cleared and kind.field_value(document.content, name)
        ):
            yield Path(name), values.get(name, arguments[name])


def _require_same_slots(document: Document, template: Any, context: ToolContext) -> None:
    kind, content = document.kind, document.content
    is_given = template and "template" in kind.settings
    if is_given and kind.clean_field(content, "template", template, context) != content.template:
        raise ToolError(_("Another template has other slots. Change it in a call of its own."))


def _text_edits(
    document: Document, arguments: dict[str, Any], context: ToolContext
) -> tuple[dict[Path, str], list[Edit]]:
    find, content, append = (arguments.get(name) for name in ("find", "content", "append"))
    if find and content:
        raise ToolError(_("Give either find and replace, or content."))
    if (find and "replace" not in arguments) or (arguments.get("replace") and not find):
        raise ToolError(_("Give both find and replace."))
    if not (find or content or append):
        return {}, []
    slot, block = _scope(document, arguments)
    tree = document.tree()
    if block and (find or content) and block not in tree:
        raise ToolError(_("There is no such text block."), blocks=_listed(document.texts()))
    if block:
        scope = {block}
    else:
        scope = {at for at, each in tree.items() if append or slot in ("", each.slot)}
    texts: dict[Path, str] = {}
    additions: list[Edit] = []
    if find:
        terms = Terms(find, arguments["replace"], partial=arguments.get("partial", False))
        texts = _replacement(document, scope if block else scope | {""}, terms, context)
    elif content and (path := _whole_text(document, scope, is_named=bool(block))):
        texts = {path: _as_body(content)}
    elif content:
        additions.append(add_text(content, slot))
    if append:
        additions.append(add_text(append, slot or block.rpartition(":")[0]))
    return texts, additions


def _scope(document: Document, arguments: dict[str, Any]) -> tuple[str, str]:
    """The slot and the block that the call is limited to. Models give either for the other."""
    slot, block = (arguments.get(name, "").strip() for name in ("slot", "block"))
    if slot in document.tree():
        slot, block = "", block or slot
    if block in document.slots:
        slot, block = slot or block, ""
    return slot and document.find_slot(slot), block


def _whole_text(document: Document, scope: set[str], *, is_named: bool) -> Path | None:
    """The one text block that `content` overwrites, or None if there is none yet."""
    paths = [
        Path("body", at) for at, block in document.tree().items() if at in scope and block.is_text
    ]
    if len(paths) > 1 or (is_named and not paths):
        several = _("There are several text blocks. Give the block to replace, or use append.")
        units = [unit for unit in document.texts() if unit.path.field == "body"]
        raise ToolError(
            several if paths else _("There is no such text block."), blocks=_listed(units)
        )
    return paths[0] if paths else None


def _as_body(content: str) -> str:
    html = as_html(content)
    if not (stored := clean_html(html)):
        raise ToolError(
            f"{_('The new text is empty.')} {bodies.sanitiser_note(html, stored)}".rstrip()
        )
    return html


def _replacement(
    document: Document, scope: set[str], given: Terms, context: ToolContext
) -> dict[Path, str]:
    doubtful: list[Occurrence] = []
    for find, new in readings(given.find, given.replace):
        for found, beside in _searches(document, scope, replace(given, find=find, replace=new)):
            if certain := [each for each in found if each.doubt in ("", "done", "unclear")]:
                return _the_one(certain, beside, new)
            doubtful += found
    raise miss_hints.not_there(document, scope, given.find, doubtful, context)


def _searches(
    document: Document, scope: set[str], terms: Terms
) -> Iterator[tuple[list[Occurrence], list[Occurrence]]]:
    """Ever wider searches, so that a heading which repeats the title is not an ambiguity.

    With each come the matches in links.
    """
    texts = [unit for unit in document.texts() if unit.path.block in scope]
    addresses = [unit for unit in document.links() if unit.path.block in scope]
    for each in (terms, replace(terms, ignore_case=True)):
        if has_tags(terms.find) or has_tags(terms.replace):
            yield occurrences.in_markup(texts, each), []
            continue
        found = occurrences.find_occurrences(texts, addresses, each)
        in_links = [one for one in found if one.is_link]
        yield [one for one in found if one.unit.path.block and not one.is_link], in_links
        yield [one for one in found if not (one.unit.path.block or one.is_link)], in_links
        yield in_links, []


def _the_one(found: list[Occurrence], in_links: list[Occurrence], new: str) -> dict[Path, str]:
    if len(found) > 1:
        message = _("The text to find is there %d times. Add neighbouring words, or give block.")
        shown = [{"block": _place(each.unit), "text": each.excerpt} for each in found[:_MAX_SHOWN]]
        raise ToolError(message % len(found), candidates=shown)
    [one] = found
    if one.doubt == "unclear":
        raise ToolError(miss_hints.unclear())
    if not one.unit.is_editable:
        raise ToolError(miss_hints.not_editable(one.unit))
    # A link in the same block that calls or writes to what has changed follows it.
    beside = [each for each in in_links if each.unit.path.block == one.unit.path.block]
    contacts = [each for each in beside if each.excerpt.startswith(("tel:", "mailto:"))]
    texts = occurrences.replaced(
        [one, *contacts] if len({e.dials for e in contacts}) < 2 else [one]
    )
    if has_tags(new) and not _EMPTY_ELEMENT.search(one.unit.value + new):
        # A heading in place of a heading's words is nested, and the sanitiser splits the outer one.
        cleaned = clean_html(texts[one.unit.path])
        if _EMPTY_ELEMENT.search(cleaned):
            texts[one.unit.path] = _EMPTY_ELEMENT.sub("", cleaned)
    return texts


def _place(unit: TextUnit) -> str:
    return unit.path.block or unit.path.field


def _listed(units: list[TextUnit]) -> dict[str, str]:
    return {unit.path.block: readable(unit.value)[:60] for unit in units[:40] if unit.path.block}
