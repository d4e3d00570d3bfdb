from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cms.utils.urlutils import admin_reverse
from django.contrib.admin.models import ADDITION, DELETION
from django.core.exceptions import ValidationError
from django.db.models import ProtectedError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.categories.tree import find_category
from aitools.cms.editing import history
from aitools.cms.limits import check_batch, filled
from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates import review, usage
from aitools.cms.stored_templates.catalog import find_stored
from aitools.cms.stored_templates.reading import TemplateTool
from aitools.cms.stored_templates.side_effects import warnings_for
from aitools.cms.stored_templates.trial import try_sources
from aitools.cms.template_rights import may, may_some
from aitools.cms.text.model_output import unfenced
from aitools.cms.tool_base import STRING, WriteTool, list_of, schema


class TemplateWrite(TemplateTool, WriteTool):
    groups = ("Edit templates",)

    def needs_approval(self, arguments: dict[str, Any], context: ToolContext) -> bool:
        # A template is code.
        return True

    def clear_caches(self, changes: list[Change]) -> None:
        usage.clear_template_caches({change.undo_data["path"] for change in changes})


class CreateTemplate(TemplateWrite):
    name = "create_template"
    description = gettext_lazy("Creates page templates in the database.")
    prompt = (
        "Create Django page templates. Usually content extends a path from get_templates, "
        'has {% load cms_tags %} and fills blocks with {% placeholder "slot" %}.'
    )
    parameters = schema(
        "templates",
        templates=list_of(schema("name", "content", name=STRING, content=STRING, category=STRING)),
    )
    permissions = ["aitools_cms.add_storedtemplate"]
    activity_label = gettext_lazy("Creating templates…")
    done_label = gettext_lazy("Created templates")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        templates = _plan(arguments["templates"], context)
        return [_creation(template, _sources(templates)) for template in templates]

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        templates = _plan(arguments["templates"], context)
        sources = _sources(templates)
        with _as_tool_error():
            try_sources(sources, context.user)
        warning = " ".join(filter(None, (warnings_for(path, sources) for path in sources)))
        for template in templates:
            template.save()
            history.log(template, context, pgettext("history", "Created"), ADDITION)
            context.record(_creation(template, sources))
        usage.add_missing_slots(template.path for template in templates)
        return {"created": list(map(_summary, templates)), **filled({"warning": warning})}

    def take_back(self, changes: list[Change], context: ToolContext) -> None:
        pairs = [(_as_left_by(change, "delete", context), change) for change in changes]
        while pairs:
            # Templates of one call may be built on each other, in any order.
            free = (pair for pair in pairs if not usage.reasons_to_keep(pair[0]))
            template, change = pair = next(free, pairs[0])
            pairs.remove(pair)
            history.log(template, context, _("Removed"), DELETION)
            try:
                template.delete()
            except ProtectedError as error:
                raise Conflict(f"{template}: {error.args[0]}") from error
            context.record(replace(change, before=change.after, after=None, url="", note=""))


class EditTemplate(TemplateWrite):
    name = "edit_template"
    description = gettext_lazy("Changes a page template in the database.")
    prompt = "Change a stored template, live at once. Give find and replace, or all new content."
    parameters = schema("name", name=STRING, find=STRING, replace=STRING, content=STRING)
    activity_label = gettext_lazy("Changing the template…")
    done_label = gettext_lazy("Changed the template")

    def has_permission(self, user: Any) -> bool:
        return user.is_staff and may_some(user, "change")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        return _edit(*_resolve(arguments, context))

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        template, source = _resolve(arguments, context)
        change = _rewrite(template, source, context)
        return {**_summary(template), **filled({"warning": change.note})}

    def take_back(self, changes: list[Change], context: ToolContext) -> None:
        for change in changes:
            _rewrite(_as_left_by(change, "change", context), change.before, context)


@contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        by_field = getattr(error, "message_dict", {})
        reasons = [f"{field}: {' '.join(texts)}" for field, texts in by_field.items()]
        raise ToolError(" ".join(reasons or error.messages)) from error


def _plan(items: list[dict[str, str]], context: ToolContext) -> list[StoredTemplate]:
    check_batch(items)
    plan: dict[str, StoredTemplate] = {}
    with _as_tool_error():
        for item in items:
            name = item["name"].strip()
            path = StoredTemplate.path_for(name)
            template = StoredTemplate(name=name, path=path, content=unfenced(item["content"]))
            template.clean_fields(exclude=["path"])
            review.check_name(template)
            if path in plan:
                raise ToolError(_("“%s” is in the list twice. Choose another name.") % name)
            if item.get("category"):
                template.category = find_category(item["category"], context.language)
            plan[path] = template
        review.check_sources(_sources(plan.values()))
    return list(plan.values())


def _resolve(arguments: dict[str, Any], context: ToolContext) -> tuple[StoredTemplate, str]:
    template = find_stored(arguments["name"], context.user)
    if not may(context.user, "change", template):
        raise Denied(_("You may not change the template “%s”.") % template)
    source = _new_source(template.content, arguments)
    if not source.strip():
        raise ToolError(_("A template cannot be empty."))
    if source == template.content:
        raise ToolError(_("The template is like that already."))
    return template, source


def _new_source(source: str, arguments: dict[str, Any]) -> str:
    # Small models fill the arguments that they do not need with empty text.
    find, content = arguments.get("find"), arguments.get("content")
    if content and not (find or arguments.get("replace")):
        return unfenced(content)
    if content or not find or "replace" not in arguments:
        raise ToolError(_("Give either find and replace, or content."))
    if (count := source.count(find)) == 0:
        raise ToolError(_("find is not in the template. Copy it exactly from get_templates."))
    if count > 1:
        raise ToolError(_("find occurs %d times. Add text around it to single one out.") % count)
    return source.replace(find, arguments["replace"])


def _rewrite(template: StoredTemplate, source: str, context: ToolContext) -> Change:
    change = _edit(template, source)
    with _as_tool_error():
        try_sources({template.path: source}, context.user)
    # Only if it is still as it was read: the trial gave a colleague time to save.
    unchanged = StoredTemplate.objects.filter(pk=template.pk, content=template.content)
    if not unchanged.select_for_update():
        raise Conflict(_("The template “%s” has been changed since.") % template)
    template.content = source
    template.save(update_fields=["content", "modified"])
    usage.add_missing_slots([template.path])
    history.log(template, context, _("Changed: %s") % _("Source"))
    context.record(change)
    return change


def _as_left_by(change: Change, action: str, context: ToolContext) -> StoredTemplate:
    """The template of a recorded change, if the user may act on it and nobody else has."""
    kept = change.undo_data
    template = StoredTemplate.objects.filter(pk=kept["id"]).first()
    if not may(context.user, action, template):
        raise Denied(_("You lack the permission to undo this for “%s”.") % kept["name"])
    if template is None or template.content != change.after:
        raise Conflict(_("The template “%s” has been changed since.") % kept["name"])
    if action == "delete" and [template.name, template.category_id] != [
        kept["name"],
        kept["category"],
    ]:
        raise Conflict(_("The template “%s” has been changed since.") % kept["name"])
    return template


def _sources(templates: Iterable[StoredTemplate]) -> dict[str, str]:
    return {template.path: template.content for template in templates}


def _creation(template: StoredTemplate, sources: dict[str, str]) -> Change:
    note = _("In the category “%s”.") % template.category if template.category else ""
    note = f"{note} {warnings_for(template.path, sources)}".strip()
    return _change(template, after=template.content, note=note)


def _edit(template: StoredTemplate, source: str) -> Change:
    with _as_tool_error():
        review.check_sources({template.path: source})
    warning = warnings_for(template.path, {template.path: source})
    return _change(template, before=template.content, after=source, note=warning)


def _change(template: StoredTemplate, **values: Any) -> Change:
    if template.pk:
        url = admin_reverse("aitools_cms_storedtemplate_change", args=[template.pk])
        kept = {"id": template.pk, "name": template.name, "category": template.category_id}
        undo_data = {"version": 1, "path": template.path, **kept}
        values |= {"target": template, "url": url, "undo_data": undo_data}
    # As text, not HTML: the reviewer must read the code itself.
    return Change(label=_("Template “%s”") % template, format="text", live=True, **values)


def _summary(template: StoredTemplate) -> dict[str, Any]:
    slots = review.readable_slots(template.path)
    return {"name": template.name, "path": template.path, "slots": slots}
