from typing import Any

from django import forms
from django.contrib.admin.helpers import AdminForm
from django.utils.html import escape, format_html
from django.utils.translation import gettext_lazy as _

from aitools.admin.schema_forms import fields, nested
from aitools.admin.schema_forms.introspection import (
    MAX_DEPTH,
    Schema,
    choices_of,
    label_of,
    properties_of,
    shape_of,
)
from aitools.conf import get_settings
from aitools.models import Agent


class SchemaForm(forms.Form):
    """A field for each property of an object schema. `values` is a JSON object to start from."""

    required_css_class = "required"
    long_texts = False
    """Whether every text may have several lines, as no schema says that of an argument."""

    def __init__(self, schema: Schema, data: Any, values: dict[str, Any], prefix: str) -> None:
        super().__init__(data, prefix=prefix, use_required_attribute=False)
        self.schema = schema
        self.properties = properties_of(schema, schema)
        self.fields = self._cells(schema, depth=0)
        for name in values.keys() & self.fields.keys():
            self.initial[name] = fields.as_input(self.fields[name], values[name])
            # A one-line input would drop the line breaks of a value that came by import.
            if type(self.fields[name].widget) is forms.TextInput and "\n" in str(values[name]):
                self.fields[name].widget = fields.text_area(1)

    def values(self) -> dict[str, Any]:
        """The JSON object, without the fields that are empty or in error."""
        self.is_valid()
        values = {}
        for name, value in self.cleaned_data.items():
            default = self.properties[name].get("default")
            if value is not None:
                values[name] = value
            elif default and not isinstance(self.fields[name], fields.ChoiceField):
                # Leaving it out would bring back the default that was just deleted.
                empties = {"string": "", "array": [], "object": {}}
                if (kind := self.properties[name].get("type")) in empties:
                    values[name] = empties[kind]
        return values

    def add_path_errors(self, errors: dict[str, Any]) -> None:
        """Put errors, named by dotted path as the schema check names them, at their fields."""
        for path, message in errors.items():
            name, _dot, rest = path.partition(".")
            if name not in self.fields:
                self.add_error(None, message if name in ("", "__all__") else f"{path}: {message}")
            elif rest:
                steps = (str(int(s) + 1) if s.isdecimal() else s for s in rest.split("."))
                self.add_error(name, f"{', '.join(steps)}: {message}")
            else:
                self.add_error(name, message)

    def fieldsets(self, title: Any) -> AdminForm:
        options: dict[str, Any] = {"fields": list(self.fields)}
        if text := self.schema.get("description"):
            options["description"] = format_html('<p class="aitools-note">{}</p>', text)
        return AdminForm(self, [(title, options)], {})  # type: ignore[arg-type]

    def _cells(self, spec: Schema, depth: int) -> nested.Cells:
        cells = {}
        for name, item in properties_of(spec, self.schema).items():
            if item.get("readOnly"):
                continue
            field = self._field(item, name in spec.get("required", ()), depth)
            field.label = label_of(name, item)
            # The admin trusts help text, and a schema may come from someone else's server.
            field.help_text = escape(item.get("description", ""))
            field.initial = fields.as_input(field, item.get("default"))
            cells[name] = field
        return cells

    def _field(self, spec: Schema, required: bool, depth: int) -> forms.Field:
        kind = spec.get("type")
        if (names := _names_for(spec.get("format"))) is not None:
            return fields.ChoiceField(options=[(name, name) for name in names], required=required)
        if (options := choices_of(spec)) is not None:
            return fields.ChoiceField(options=options, required=required)
        if kind == "boolean":
            if required or spec.get("default") is not None:
                return forms.BooleanField(required=False)
            return fields.ChoiceField(options=[(True, _("Yes")), (False, _("No"))], required=False)
        if kind in ("integer", "number"):
            number = forms.IntegerField if kind == "integer" else forms.FloatField
            lowest, highest = spec.get("minimum"), spec.get("maximum")
            return number(required=required, min_value=lowest, max_value=highest)
        if kind == "string":
            return self._text(spec, required)
        if kind == "array" and depth <= MAX_DEPTH:
            return self._list(shape_of(spec.get("items"), self.schema), required, depth)
        if kind == "object" and depth <= MAX_DEPTH:
            if spec.get("properties"):
                return nested.GroupField(cells=self._cells(spec, depth + 1), required=required)
            values = shape_of(spec.get("additionalProperties"), self.schema)
            return nested.PairsField(value=self._field(values, False, depth + 1), required=required)
        return fields.ValueField(strip=False, required=required, widget=fields.text_area(1))

    def _text(self, spec: Schema, required: bool) -> forms.Field:
        widget: forms.Widget = forms.TextInput({"class": "vLargeTextField"})
        if spec.get("format") == "textarea":
            widget = fields.text_area(4)
        elif self.long_texts:
            widget = fields.text_area(1)
        return fields.TextField(
            strip=False,
            empty_value=None,
            required=required,
            widget=widget,
            min_length=spec.get("minLength"),
            max_length=spec.get("maxLength"),
        )

    def _list(self, item: Schema, required: bool, depth: int) -> forms.Field:
        if (options := choices_of(item)) is not None:
            return fields.MultipleChoiceField(options=options, required=required)
        if item.get("properties"):
            return nested.RowsField(cells=self._cells(item, depth + 1), required=required)
        plain = item if item.get("type") in ("string", "integer", "number") else {}
        return fields.LinesField(item=self._field(plain, True, depth), required=required)


def _names_for(format_name: Any) -> list[str] | None:
    """The choices of a format that refers to something by its name."""
    if format_name == "secret":
        return list(get_settings().SECRETS)
    if format_name == "agent":
        return list(Agent.objects.values_list("name", flat=True))
    return None
