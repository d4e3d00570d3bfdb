"""An agent's example conversations."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from aitools.admin.agent_inline import AgentPart
from aitools.admin.display import labelled
from aitools.admin.schema_forms.fields import ChoiceField, ValueField, text_area
from aitools.admin.schema_forms.introspection import properties_of
from aitools.admin.schema_forms.nested import PairsField, RowsField
from aitools.calls.setup_problems import argument_errors, parameters_of
from aitools.models import Example, ToolRecord
from aitools.tools.change import as_text


class ExampleForm(forms.ModelForm):
    user: Any
    records: dict[str, ToolRecord]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "calls" in self.fields:
            # A deleted tool stays among the choices, or the agent could not be saved.
            names = self.records.keys() | {call["tool"] for call in self.instance.calls}
            field = self.fields["calls"] = _calls_field(sorted(names))
            self.initial["calls"] = field.as_input(self.instance.calls)

    def clean_calls(self) -> list[dict[str, Any]]:
        if "calls" not in self.changed_data:
            return self.instance.calls
        rows = self.cleaned_data["calls"] or ()
        return [
            {"tool": row["tool"], "arguments": self._arguments(row), "result": row.get("result")}
            for row in rows
        ]

    def _arguments(self, row: dict[str, Any]) -> dict[str, Any]:
        record, arguments = self.records.get(row["tool"]), row.get("arguments", {})
        schema = parameters_of(record, self.user)
        for name, spec in properties_of(schema, schema).items():
            if spec.get("type") == "string" and name in arguments:
                arguments[name] = as_text(arguments[name])
        # A stored call is not judged again, as this user may be offered fewer of its arguments.
        stored = [(call["tool"], call["arguments"]) for call in self.instance.calls]
        is_stored = (row["tool"], arguments) in stored
        if not is_stored and (errors := argument_errors(record, arguments, self.user)):
            raise forms.ValidationError([f"{record}, {p}: {m}" for p, m in errors.items()])
        return arguments


def _calls_field(names: list[str]) -> RowsField:
    cells = {
        "tool": ChoiceField(label=_("Tool"), options=[(name, name) for name in names]),
        "arguments": PairsField(label=_("Arguments"), required=False),
        "result": ValueField(
            label=_("Result"),
            required=False,
            widget=text_area(1),
            help_text=_("What the tool answers. “Try this tool” gives a real one to copy."),
        ),
    }
    return RowsField(label=_("The assistant calls"), required=False, cells=cells)


class ExampleInline(AgentPart, admin.StackedInline):
    model = Example
    form = ExampleForm
    classes = ["collapse"]
    readonly_fields = ["calls_shown"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        calls = "calls" if self.has_change_permission(request, obj) else "calls_shown"
        return ["question", calls, "answer"]

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        formset.form.user = request.user
        formset.form.records = ToolRecord.objects.in_bulk(field_name="name")
        return formset

    @admin.display(description=_("The assistant calls"))
    def calls_shown(self, example: Example) -> str:
        return labelled(example.calls)
