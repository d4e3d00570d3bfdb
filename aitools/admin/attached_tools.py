"""Tools and tool groups on an agent, and the rules for their arguments."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import escape, format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from aitools.admin.agent_inline import AgentPart
from aitools.admin.display import badges, description_of, labelled
from aitools.admin.inherited_text import class_prompt, show_inherited
from aitools.admin.schema_forms.fields import (
    ChoiceField,
    TextField,
    ValueField,
    parse_value,
    text_area,
)
from aitools.admin.schema_forms.introspection import Schema, choices_of, paths_of, shape_of
from aitools.admin.schema_forms.nested import RowsField
from aitools.calls.rules import Rules, rule_errors
from aitools.calls.setup_problems import (
    attachment_problem,
    context_problem,
    parameters_of,
    record_flaw,
    record_tool,
)
from aitools.models import Attachment, ToolRecord


def attachment_errors(attachment: Attachment, user: Any) -> dict[str, str]:
    """What cannot work among the changes to this attachment, by field. Ask before saving it.

    What is stored already is not judged again: this user may not be able to use the tool at all.
    """
    if not (attachment.rules or attachment.as_context):
        return {}
    if not (attachment.tool and record_tool(attachment.tool)):
        return {}
    stored = (
        Attachment.objects.filter(pk=attachment.pk, tool=attachment.tool).first() or Attachment()
    )
    schema, errors = parameters_of(attachment.tool, user), {}
    problem = context_problem(attachment, schema)
    if problem and problem != context_problem(stored, schema):
        errors["as_context"] = problem
    changed = {p: rule for p, rule in attachment.rules.items() if stored.rules.get(p) != rule}
    if changed and (problem := _rules_problem(changed, schema)):
        errors["rules"] = problem
    return errors


def _rules_problem(rules: Rules, schema: Schema) -> str:
    if not schema:
        return gettext(
            "A new or changed rule cannot be checked, because you may not use this tool or it is "
            "not working."
        )
    found = rule_errors(schema, rules)
    sentences = [f"{path}: {message}" for path, message in found.items()]
    arguments = dict(paths_of(schema, schema))
    # Neither a new attachment's form nor an import has shown them.
    if arguments and found.keys() - arguments.keys():
        sentences.append(_("Its arguments: %s") % ", ".join(arguments))
    return " ".join(sentences)


def _typed(text: str, spec: Schema) -> Any:
    """What staff typed, as a value of the argument's type."""
    is_text = spec.get("type") == "string" or any(text == v for v, _label in choices_of(spec) or ())
    return text if is_text else parse_value(text)


class AttachmentForm(forms.ModelForm):
    user: Any
    rules = RowsField(
        label=_("Argument rules"),
        required=False,
        cells={
            "argument": TextField(label=_("Argument")),
            "rule": ChoiceField(
                label=_("Rule"),
                options=[
                    ("fixed", _("is fixed, and hidden from the model")),
                    ("allowed", _("must be one of")),
                    ("required", _("must be given, and be one of")),
                ],
            ),
            "value": TextField(
                label=_("Value"),
                required=False,
                strip=False,
                widget=text_area(1),
                help_text=_("For several values, write one on each line."),
            ),
        },
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "rules" not in self.fields:
            return
        if record := self.instance.tool:
            show_inherited(self.fields["prompt"], record.prompt or class_prompt(record, self.user))
        arguments = self._arguments(record)
        self.initial["rules"] = [
            _as_row(path, rule, arguments.get(path, {}))
            for path, rule in self.instance.rules.items()
        ]
        if arguments:
            self.fields["rules"].help_text = escape(_("Its arguments: %s") % ", ".join(arguments))

    def _arguments(self, record: ToolRecord | None) -> dict[str, Schema]:
        schema = parameters_of(record, self.user)
        return {
            path: spec | {"items": shape_of(spec.get("items"), schema)}
            for path, spec in paths_of(schema, schema)
        }

    def clean_rules(self) -> dict[str, Any]:
        if "rules" not in self.changed_data:
            return self.instance.rules
        arguments, rules = self._arguments(self.cleaned_data.get("tool")), {}
        for row in self.cleaned_data["rules"] or ():
            path, kind = row["argument"], row["rule"]
            if path in rules:
                raise forms.ValidationError(_("“%s” has more than one rule.") % path)
            if {"argument": path, "rule": kind, "value": row["value"]} in self.initial["rules"]:
                # Without the schema, its text might not be read back as the same value.
                rules[path] = self.instance.rules[path]
            else:
                rules[path] = _as_rule(kind, row["value"], arguments.get(path, {}))
        return rules

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if not self.errors:
            for name, message in attachment_errors(self.instance, self.user).items():
                self.add_error(name, message)


def _as_row(path: str, rule: dict[str, Any], spec: Schema) -> dict[str, str]:
    kind = "fixed" if "fixed" in rule else "allowed"
    text = _as_text(kind, rule.get(kind), spec)
    return {"argument": path, "rule": "required" if rule.get("required") else kind, "value": text}


def _as_rule(kind: str, text: str, spec: Schema) -> dict[str, Any]:
    if kind == "required":
        return {"allowed": _from_text("allowed", text, spec), "required": True}
    return {kind: _from_text(kind, text, spec)}


def _line_spec(kind: str, spec: Schema) -> Schema | None:
    """The schema of each line, or None if the whole text is one value."""
    if spec.get("type") == "array":
        return spec["items"]
    return spec if kind == "allowed" else None


def _from_text(kind: str, text: str, spec: Schema) -> Any:
    if (line_spec := _line_spec(kind, spec)) is None:
        return _typed(text.strip("\n"), spec)
    return [_typed(line.strip(), line_spec) for line in text.split("\n") if line.strip()]


def _as_text(kind: str, value: Any, spec: Schema) -> str:
    line_spec = _line_spec(kind, spec)
    if line_spec is not None and isinstance(value, list):
        return "\n".join(_as_text("fixed", item, line_spec | {"items": {}}) for item in value)
    if isinstance(value, str) and spec.get("type") == "string":
        return value
    return ValueField().as_input(value)


class ToolInline(AgentPart, admin.StackedInline):
    model = Attachment
    form = AttachmentForm
    classes = ["aitools-attachments"]
    readonly_fields = ["about", "rules_shown"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attachment]:
        attached = super().get_queryset(request).filter(tool__isnull=False)
        return attached.select_related("tool").order_by("tool__name")

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        rules = "rules" if self.has_change_permission(request, obj) else "rules_shown"
        more = ["prompt", rules, "always_ask", "as_context"]
        return [
            (None, {"fields": ["tool", "about"]}),
            (_("Prompt, rules and approval"), {"fields": more, "classes": ["collapse"]}),
        ]

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        formset.form.user = request.user
        return formset

    @admin.display(description=_("About"))
    def about(self, attachment: Attachment) -> str:
        """So that what is set in the folded part shows without opening it."""
        if (record := attachment.tool) is None:
            return ""
        flaw = record_flaw(record)
        marks = badges(
            (_("disabled"), "warning", not record.enabled),
            (flaw and flaw.label, "warning", flaw),
            (_("own prompt"), "notice", attachment.prompt),
            (_("argument rules"), "notice", attachment.rules),
            (_("always asks"), "notice", attachment.always_ask),
            (_("context"), "notice", attachment.as_context),
        )
        about = format_html("{} {}", description_of(record), marks)
        warning: Any = attachment_problem(attachment)
        if not warning and record.is_default and (attachment.rules or attachment.always_ask):
            warning = _("It is also a default tool, so other chats have it without these limits.")
        if warning:
            return format_html('{}<p class="aitools-note aitools-warning">{}</p>', about, warning)
        return about

    @admin.display(description=_("Argument rules"))
    def rules_shown(self, attachment: Attachment) -> str:
        return labelled(attachment.rules)


class GroupFormSet(forms.BaseInlineFormSet):
    @classmethod
    def get_default_prefix(cls) -> str:
        return "groups"


class GroupInline(AgentPart, admin.TabularInline):
    model = Attachment
    formset = GroupFormSet
    fields = ["group", "always_ask"]
    verbose_name = _("attached tool group")
    verbose_name_plural = _("attached tool groups")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attachment]:
        attached = super().get_queryset(request).filter(group__isnull=False)
        return attached.select_related("group").order_by("group__name")
