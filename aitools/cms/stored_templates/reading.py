from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import ToolContext
from aitools.cms.categories.tree import CategoryTree
from aitools.cms.limits import OFFSET, PAGE_SIZE, result_budget
from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates.catalog import Entry, catalog, chooses_templates
from aitools.cms.stored_templates.references import blocks_of
from aitools.cms.stored_templates.review import readable_slots
from aitools.cms.template_rights import may, may_read_files, may_some
from aitools.cms.tool_base import STRING, ContentTool, ReadTool, schema
from aitools.toolkit import resolve_reference

FILE_TARGET = "template-file:"


class TemplateTool(ContentTool):
    def may_see(self, target: str, context: ToolContext) -> bool:
        user = context.user
        if target.startswith(FILE_TARGET):
            return may_read_files(user)
        row = resolve_reference(target)
        template = row if isinstance(row, StoredTemplate) else None
        return may(user, "view", template) or may(user, "change", template)


class GetTemplates(TemplateTool, ReadTool):
    name = "get_templates"
    description = gettext_lazy("Lists and reads page templates, from files and stored.")
    prompt = "List page templates with their slots. Give a name as query to read the source."
    parameters = schema(query=STRING, offset=OFFSET, start=OFFSET)
    groups = ("Read content", "Edit templates")
    activity_label = gettext_lazy("Reading templates…")
    done_label = gettext_lazy("Read templates")

    def has_permission(self, user: Any) -> bool:
        works_on_them = may(user, "add") or may_some(user, "view", "change")
        return user.is_staff and (chooses_templates(user) or works_on_them)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        query, offset = arguments.get("query", "").strip(), int(arguments.get("offset", 0))
        categories = CategoryTree(context.language).names
        entries = _matching(catalog(context.user), query, categories)
        shown = entries[offset : offset + PAGE_SIZE]
        # The sources share half of a result: JSON's escapes and the other fields need the rest.
        room = result_budget() // 2 // max(len(shown), 1)
        templates = []
        for entry in shown:
            found = _describe(entry, categories)
            if query:
                found |= _read(entry, int(arguments.get("start", 0)), room, context)
            if entry.stored and not chooses_templates(context.user):
                context.record_read(entry.stored)
            templates.append(found)
        result = {"templates": templates, "total": len(entries)}
        if offset + PAGE_SIZE < len(entries):
            result |= {"more": True, "next_offset": offset + PAGE_SIZE}
        return result


def _category(entry: Entry, categories: dict[int, str]) -> str:
    category_id = entry.stored.category_id if entry.stored and entry.readable else None
    return categories.get(category_id, "") if category_id else ""


def _matching(entries: list[Entry], query: str, categories: dict[int, str]) -> list[Entry]:
    if not query:
        return entries
    return [entry for entry in entries if entry.is_called(query)] or [
        entry
        for entry in entries
        if query.casefold()
        in "\n".join(
            [entry.name, entry.path, _category(entry, categories), entry.source]
        ).casefold()
    ]


def _describe(entry: Entry, categories: dict[int, str]) -> dict[str, Any]:
    found = {"name": entry.name, "path": entry.path, "stored": entry.stored is not None}
    if category := _category(entry, categories):
        found["category"] = category
    return {**found, "slots": readable_slots(entry.path)}


def _read(entry: Entry, start: int, room: int, context: ToolContext) -> dict[str, Any]:
    if not entry.readable:
        return {"note": _("The user may not read its source.")}
    context.record_read(entry.stored or FILE_TARGET + entry.path)
    source = entry.source
    part: dict[str, Any] = {"blocks": blocks_of(entry.path), "content": source[start:][:room]}
    if start + room < len(source):
        part |= {"more": True, "next_start": start + room}
    return part
