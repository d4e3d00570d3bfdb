"""Fields made of other fields: an object, a list of objects, and names with values."""

from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from aitools.admin.schema_forms.fields import TextField, ValueField, as_input, located, text_area

Cells = dict[str, forms.Field]


def is_blank(value: Any) -> bool:
    return all(map(is_blank, value.values())) if isinstance(value, dict) else not value


class GroupWidget(forms.Widget):
    use_fieldset = True

    def __init__(self, cells: Cells) -> None:
        super().__init__()
        self.cells = cells

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return {
            key: cell.widget.value_from_datadict(data, files, f"{name}-{key}")
            for key, cell in self.cells.items()
        }

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False

    def id_for_label(self, id_: str) -> str:
        return ""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        cells = []
        for key, cell in self.cells.items():
            shown = value.get(key) if value else cell.initial
            dom_id = f"id_{name}-{key}"
            cells.append(
                {
                    "field": cell,
                    "for": cell.widget.id_for_label(dom_id),
                    "html": cell.widget.render(f"{name}-{key}", shown, {"id": dom_id}, renderer),
                }
            )
        return render_to_string("admin/aitools/widgets/group.html", {"cells": cells})


class GroupField(forms.Field):
    def __init__(self, *, cells: Cells, **kwargs: Any) -> None:
        super().__init__(widget=GroupWidget(cells), **kwargs)
        self.cells = cells

    def as_input(self, value: Any) -> dict[str, Any]:
        given = value if isinstance(value, dict) else {}
        return {
            key: as_input(cell, given[key]) if key in given else cell.initial
            for key, cell in self.cells.items()
        }

    def clean(self, value: Any) -> dict[str, Any] | None:
        if is_blank(value) and not self.required:
            return None
        values, errors = {}, []
        for key, cell in self.cells.items():
            try:
                values[key] = cell.clean(value.get(key))
            except forms.ValidationError as error:
                errors.append(located(error, cell.label))
        if errors:
            raise forms.ValidationError(errors)
        return {key: item for key, item in values.items() if item is not None}

    def has_changed(self, initial: Any, data: Any) -> bool:
        before = initial or self.as_input({})
        return any(cell.has_changed(before[key], data[key]) for key, cell in self.cells.items())


class RowsWidget(GroupWidget):
    """Each row posts its number under the field's name, so rows can come and go in any order."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        read = super().value_from_datadict
        return [read(data, files, f"{name}-{index}") for index in dict.fromkeys(data.getlist(name))]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        draw = super().render
        rows = value or ([None] if self.is_required else [])
        context = {
            "name": name,
            "rows": [draw(f"{name}-{i}", row, renderer=renderer) for i, row in enumerate(rows)],
            "blank": draw(f"{name}-__row__", None, renderer=renderer),
        }
        return render_to_string("admin/aitools/widgets/rows.html", context)


class RowsField(forms.Field):
    def __init__(self, *, cells: Cells, **kwargs: Any) -> None:
        super().__init__(widget=RowsWidget(cells), **kwargs)
        self.row = GroupField(cells=cells, required=False)

    def as_input(self, value: Any) -> list[dict[str, Any]]:
        return [self.row.as_input(row) for row in value] if isinstance(value, list) else []

    def clean(self, value: Any) -> Any:
        rows, errors = [], []
        for number, row in enumerate(value or (), 1):
            try:
                rows.append(self.row.clean(row))
            except forms.ValidationError as error:
                errors.append(located(error, _("Row %d") % number))
        if errors:
            raise forms.ValidationError(errors)
        rows = [row for row in rows if row is not None]
        self.validate(rows)
        return rows or None

    def has_changed(self, initial: Any, data: Any) -> bool:
        before, after = initial or [], [row for row in data if not is_blank(row)]
        return len(before) != len(after) or any(map(self.row.has_changed, before, after))


class PairsField(RowsField):
    """An object whose names are not known beforehand."""

    def __init__(self, *, value: forms.Field | None = None, **kwargs: Any) -> None:
        value = value or ValueField(strip=False, required=False, widget=text_area(1))
        value.label = _("Value")
        super().__init__(cells={"name": TextField(label=_("Name")), "value": value}, **kwargs)

    def as_input(self, value: Any) -> list[dict[str, Any]]:
        pairs = value.items() if isinstance(value, dict) else ()
        return super().as_input([{"name": name, "value": item} for name, item in pairs])

    def clean(self, value: Any) -> Any:
        rows = super().clean(value) or []
        pairs = {row["name"]: row.get("value") for row in rows}
        if len(pairs) < len(rows):
            raise forms.ValidationError(_("Each name can be given only once."))
        return pairs or None
