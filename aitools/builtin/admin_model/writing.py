"""The operations create and change, each with its preview and undo."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from django.db import models
from django.db.models import Model
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.builtin.admin_model.form import RowForm
from aitools.builtin.admin_model.permitted_rows import AdminRows
from aitools.builtin.admin_model.values import (
    ID_TYPES,
    as_json,
    displayed,
    schema_of,
    stored,
    value_of,
)


def _values_schema(fields: dict[str, Any]) -> dict[str, Any]:
    properties = {
        name: schema_of(field)
        for name, field in fields.items()
        if field.editable and not isinstance(field, models.FileField)
    }
    rules = {"additionalProperties": False, "minProperties": 1}
    return {"type": "object", "properties": properties, **rules}


def _changed_row(rows: AdminRows, change: Change) -> Model:
    """The row of a logged change, locked until the undo commits."""
    label, _colon, pk = change.target.partition(":")
    if label != rows.admin.opts.label_lower:
        raise Conflict(_("This tool has been set to another model since."))
    try:
        return _locked(rows, pk)
    except ToolError as error:
        raise Conflict(error) from error


def _locked(rows: AdminRows, row_id: Any) -> Model:
    row = rows.get(row_id)
    # Apart from the admin's queryset, whose joins or annotations may not allow a lock.
    list(type(row)._base_manager.select_for_update().filter(pk=row.pk).order_by().values("pk"))
    return rows.get(row_id)


class Create:
    prompt = "Add one {singular}."

    def __init__(self, rows: AdminRows) -> None:
        self.rows = rows

    def parameters(self) -> dict[str, Any]:
        admin, request = self.rows.admin, self.rows.form_request(None)
        fixed, slugs = admin.get_readonly_fields(request), admin.get_prepopulated_fields(request)
        fields = {name: field for name, field in self.rows.shown().items() if name not in fixed}
        values = _values_schema(fields)
        values["required"] = [
            name
            for name in values["properties"]
            if not (fields[name].blank or fields[name].has_default() or name in slugs)
        ]
        return {"type": "object", "properties": {"values": values}, "required": ["values"]}

    def preview(self, arguments: dict[str, Any]) -> list[Change]:
        form = RowForm(self.rows, None, arguments["values"])
        # Without the defaults: one such as "now" would differ by the time of the run.
        entered = {
            f: form.new_value(f) for n, f in form.writable.items() if n in arguments["values"]
        }
        label = _("New %s") % self.rows.admin.opts.verbose_name
        return [Change(label=label, after=_summary(entered), live=True)]

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        form = RowForm(self.rows, None, arguments["values"])
        row = form.save()
        entered = {
            f: value_of(f, row) for n, f in form.writable.items() if n in arguments["values"]
        }
        url = self.rows.url(row)
        undo_data = {"version": 1, "fingerprint": _fingerprint(row)}
        label, after = self.rows.label(row), _summary(entered)
        context.record(
            Change(label=label, target=row, after=after, url=url, live=True, undo_data=undo_data)
        )
        return {"id": as_json(row.pk), "url": url}

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        admin, (change,) = self.rows.admin, changes
        row = _changed_row(self.rows, change)
        request = self.rows.form_request(row)
        if not admin.has_delete_permission(request, row):
            raise Denied(_("You may not delete %s.") % self.rows.label(row))
        if _fingerprint(row) != change.undo_data["fingerprint"]:
            raise Conflict(_("%s has been changed since.") % self.rows.label(row))
        if _is_referred_to(row):
            raise Conflict(_("Other rows refer to %s by now.") % self.rows.label(row))
        context.record(Change(label=change.label, target=row, before=change.after))
        admin.log_deletions(request, [row])
        admin.delete_model(request, row)


def _summary(values: dict[Any, Any]) -> str:
    return "\n".join(f"{capfirst(f.verbose_name)}: {displayed(f, v)}" for f, v in values.items())


def _fingerprint(row: Model) -> str:
    """Tells whether anyone has edited the row, with no field's value in the log."""
    fields = [field for field in (*row._meta.fields, *row._meta.many_to_many) if field.editable]
    values = [stored(field, value_of(field, row)) for field in fields]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _is_referred_to(row: Any) -> bool:
    """Whether deleting the row would delete or change anything but its own many-to-many links."""
    own_links = {field.remote_field.through for field in row._meta.many_to_many}
    generic = [field for field in row._meta.private_fields if field.one_to_many]
    keys = [
        relation.field
        for relation in row._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel) and relation.related_model not in own_links
    ]
    return any(getattr(row, field.name).exists() for field in generic) or any(
        key.model._base_manager.filter(**{key.name: row}).exists() for key in keys
    )


class Update:
    prompt = "Change one {singular}, by its id. Give only the fields to change, each in full."

    def __init__(self, rows: AdminRows) -> None:
        self.rows = rows

    def parameters(self) -> dict[str, Any]:
        # The rest is decided by the row's own form.
        fixed = [*self.rows.admin.readonly_fields, self.rows.admin.opts.pk.name]
        fields = {name: field for name, field in self.rows.picked.items() if name not in fixed}
        properties = {"id": {"type": ID_TYPES}, "values": _values_schema(fields)}
        return {"type": "object", "properties": properties, "required": ["id", "values"]}

    def preview(self, arguments: dict[str, Any]) -> list[Change]:
        row = self.rows.get(arguments["id"])
        label, before = self._start(row)
        form = RowForm(self.rows, row, arguments["values"])
        after = {name: form.new_value(field) for name, field in form.writable.items()}
        if not (changes := self._differences(row, label, before, after)):
            raise ToolError(_("Nothing would change: it has these values already."))
        # A field that the form derives from others cannot be unticked by itself.
        return [c if c.key in arguments["values"] else replace(c, key="") for c in changes]

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        row = _locked(self.rows, arguments["id"])
        values = {n: value for n, value in arguments["values"].items() if context.is_selected(n)}
        if not (values and self._write(row, values, context)):
            raise ToolError(_("Nothing would change: it has these values already."))
        changed = [change.key for change in context.changes]
        return {"id": as_json(row.pk), "changed": changed, "url": self.rows.url(row)}

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        row, values = _changed_row(self.rows, changes[0]), {}
        for change in changes:
            field = self.rows.picked.get(change.undo_data["field"])
            if field is None:
                raise Denied(_("This tool may no longer set %s.") % change.undo_data["field"])
            if stored(field, value_of(field, row)) != change.undo_data["after"]:
                raise Conflict(_("%s has been changed since.") % change.label)
            values[field.name] = change.undo_data["before"]
        self._write(row, values, context, verbatim=True)

    def _start(self, row: Model) -> tuple[str, dict[str, Any]]:
        """The row's label and values, to be taken before its form writes into it."""
        if not self.rows.admin.has_change_permission(self.rows.form_request(row), row):
            raise Denied(_("You may not change this %s.") % self.rows.admin.opts.verbose_name)
        before = {name: value_of(field, row) for name, field in self.rows.picked.items()}
        return self.rows.label(row), before

    def _write(
        self, row: Model, values: dict[str, Any], context: ToolContext, verbatim: bool = False
    ) -> list[Change]:
        label, before = self._start(row)
        form = RowForm(self.rows, row, values, verbatim=verbatim)
        saved = form.save()
        after = {name: value_of(field, saved) for name, field in form.writable.items()}
        changes = self._differences(saved, label, before, after)
        for change in changes:
            context.record(change)
        return changes

    def _differences(
        self, row: Model, label: str, before: dict[str, Any], after: dict[str, Any]
    ) -> list[Change]:
        changes = []
        for name, value in after.items():
            field = self.rows.picked[name]
            old, new = stored(field, before[name]), stored(field, value)
            if old != new:
                change = Change(
                    label=f"{label}: {capfirst(field.verbose_name)}",
                    target=row,
                    before=displayed(field, before[name]),
                    after=displayed(field, value),
                    url=self.rows.url(row),
                    live=True,
                    key=name,
                    undo_data={"version": 1, "field": name, "before": old, "after": new},
                )
                changes.append(change)
        return changes
