"""The steps that set fields: the document's own, a text's body, or those of a plugin's form."""

import copy
from dataclasses import replace
from typing import Any

from cms import operations
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from aitools import Change, Denied, ToolContext, ToolError
from aitools.cms.content import descriptions
from aitools.cms.content.blocks import Block
from aitools.cms.content.differences import change_of, field_changes
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import ABSENT
from aitools.cms.editing import history, html_columns
from aitools.cms.editing.edits import SetFields
from aitools.cms.editing.nesting import require_no_cycle
from aitools.cms.editing.plugin_form import PluginForm
from aitools.cms.editing.plugin_rights import require_plugin_right
from aitools.cms.editing.publication import may_publish
from aitools.cms.editing.step import Inverse, Step
from aitools.cms.text import bodies


class SetOwnFields(Step):
    def __init__(self, document: Document, edit: SetFields, context: ToolContext) -> None:
        self.document, self.context, self.slots = document, context, set()
        kind, content = document.kind, document.content
        self.values: dict[str, Any] = {}
        self.changes, self.entered = [], () if edit.as_stored else edit.values
        for name, given in edit.values.items():
            if name not in (*kind.fields, *kind.settings):
                message = _("%(field)s: a %(kind)s has no such field.")
                names = {"field": name[:64], "kind": kind.name}
                raise ToolError(message % names, fields=[*kind.fields, *kind.settings])
            value = kind.clean_field(content, name, given, context)
            value = given if edit.as_stored else value
            if (change := self._change(name, given, value)).before != change.after:
                if note := kind.at_once_note(content, name):
                    _require_right_to_publish(document, change, context)
                    change = replace(change, live=True, note=f"{note} {change.note}".strip())
                self.values[name] = value
                self.changes.append(change)

    def apply(self) -> list[Inverse]:
        kind, content = self.document.kind, copy.copy(self.document.content)
        inverses = [
            {"edit": "set", "field": name, "old": kind.field_value(content, name)}
            for name in self.values
        ]
        vars(content).update(self.values)
        kept = html_columns.at_risk(content, without=self.entered)
        kind.save_fields(content, self.context)
        html_columns.put_back(content, kept)
        if any(change.live for change in self.changes):
            kind.after_publishing(self.document.owner)
        return inverses

    def _change(self, name: str, given: Any, value: Any) -> Change:
        document = self.document
        field, format = document.kind.form_field(name), document.field_text(name).format
        old = document.kind.field_value(document.content, name)
        before, after = (descriptions.shown(field, v, document.language) for v in (old, value))
        note = bodies.sanitiser_note(given, value) if format == "html" else ""
        if before != after:
            note = note or document.kind.field_note(document.content, name, value)
        sides = {"before": before, "after": after, "format": format, "note": note}
        pictures = descriptions.pictures(field, old, value)
        return change_of(document, str(capfirst(field.label)), **sides, **pictures)


def _require_right_to_publish(document: Document, change: Change, context: ToolContext) -> None:
    if not may_publish(document, context):
        message = _("%s would change for visitors at once, and you may not publish.")
        raise Denied(message % change.label)


class SetBody(Step):
    """The text editor's form would first turn embedded plugins into previews, so it is left out."""

    def __init__(
        self, document: Document, block: Block, edit: SetFields, context: ToolContext
    ) -> None:
        require_plugin_right(context, "change", block.type)
        self.document, self.block, self.context, self.slots = document, block, context, {block.slot}
        self.old, given = block.values["body"], edit.values["body"]
        self.body = given if edit.as_stored else bodies.clean_body(given, self.old)
        extra = {"basis": block.identity, "note": bodies.sanitiser_note(given, self.body)}
        self.changes = [*field_changes(document, block, {"body": self.body}, **extra).values()]

    def apply(self) -> list[Inverse]:
        old, new = self.block.plugin, copy.copy(self.block.plugin)
        details = {"placeholder": old.placeholder, "old_plugin": old, "new_plugin": new}
        operation = operations.CHANGE_PLUGIN
        with history.plugin_operation(operation, self.document, self.context, **details):
            bodies.write_body(new, [child.plugin for child in self.block.children], self.body)
        return [{"edit": "set", "block": old.pk, "field": "body", "old": self.old}]


class SetPluginFields(Step):
    def __init__(
        self, document: Document, block: Block, edit: SetFields, context: ToolContext
    ) -> None:
        require_plugin_right(context, "change", block.type)
        if block.is_text:
            raise ToolError(_("This is a text block. Change it with find and replace, or content."))
        self.block, self.slots = block, {block.slot}
        self.form = PluginForm(block.plugin, document, context)
        filled = self.form.fill(edit.values, as_stored=edit.as_stored)
        require_no_cycle(document, [filled.plugin])
        self.by_field = field_changes(document, block, filled.values, basis=block.identity)
        self.changes = [
            replace(
                change, note=bodies.sanitiser_note(str(edit.values.get(name, "")), change.after)
            )
            if change.format == "html"
            else change
            for name, change in self.by_field.items()
        ]

    def apply(self) -> list[Inverse]:
        self.form.save()
        olds = {name: self.block.values[name] for name in self.by_field}
        return [
            {"edit": "set", "block": self.block.plugin.pk, "field": name}
            | ({} if old is ABSENT else {"old": old})
            for name, old in olds.items()
        ]
