"""Fills in a ModelAdmin's own form and saves it, as its add and change pages do."""

from typing import Any

from django import forms
from django.contrib.admin.utils import flatten_fieldsets
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model
from django.utils.text import slugify
from django.utils.translation import gettext as _

from aitools import Denied, ToolError
from aitools.builtin.admin_model.permitted_rows import AdminRows
from aitools.builtin.admin_model.values import (
    MAX_LISTED_CHOICES,
    as_json,
    is_self_relation,
    require_in_range,
    value_of,
)
from aitools.forms.filling import as_posted, fill_form, lists_choices

MAX_SEARCHED_CHOICES = 1000


class RowForm:
    """A valid form for a row, or for a new one, in which only `values` were entered.

    With `verbatim`, they keep their outer spaces, as an undo needs.
    """

    def __init__(
        self, rows: AdminRows, row: Model | None, values: dict[str, Any], *, verbatim: bool = False
    ) -> None:
        self.rows, self.is_change = rows, row is not None
        self.request = request = rows.form_request(row)
        admin = rows.admin
        names = flatten_fieldsets(admin.get_fieldsets(request, row))
        form_class = admin.get_form(request, row, change=self.is_change, fields=names)
        initial = {} if row else admin.get_changeform_initial_data(request)
        self.form = form_class(instance=row, initial=initial)
        self.writable = {name: f for name, f in rows.picked.items() if self._is_writable(f)}
        if refused := [name for name in values if name not in self.writable]:
            raise Denied(_("The admin does not let you set: %s.") % ", ".join(refused))
        entered = values if row else self._prepopulated(values) | values
        posted = {name: self._as_posted(name, value) for name, value in entered.items()}
        self.form = fill_form(form_class, posted, instance=row, initial=initial)
        for name in entered if verbatim else ():
            self.form.fields[name].strip = False
        if not self.form.is_valid():
            raise ToolError(_("The form was not accepted."), fields=self._errors())

    def new_value(self, field: Any) -> Any:
        if field.many_to_many:
            return list(self.form.cleaned_data[field.name])
        return value_of(field, self.form.instance)

    def save(self) -> Model:
        """Save through the ModelAdmin's hooks, and return the row as it is now stored."""
        admin, request, form = self.rows.admin, self.request, self.form
        row = admin.save_form(request, form, change=self.is_change)
        admin.save_model(request, row, form, self.is_change)
        admin.save_related(request, form, [], self.is_change)
        log = admin.log_change if self.is_change else admin.log_addition
        log(request, row, admin.construct_change_message(request, form, [], not self.is_change))
        return type(row)._base_manager.get(pk=row.pk)

    def _is_writable(self, field: Any) -> bool:
        entry = self.form.fields.get(field.name)
        if entry is None or entry.disabled or isinstance(entry, forms.FileField):
            return False
        # Saving under another primary key would make a second row.
        return not (self.is_change and field.primary_key)

    def _prepopulated(self, values: dict[str, Any]) -> dict[str, str]:
        """The slugs that the admin's JavaScript would have typed."""
        slugs = {}
        for name, sources in self.rows.admin.get_prepopulated_fields(self.request).items():
            if field := self.form.fields.get(name):
                text = " ".join(str(values.get(source) or "") for source in sources)
                slug = slugify(text, allow_unicode=getattr(field, "allow_unicode", False))
                slugs[name] = slug[: getattr(field, "max_length", None)].rstrip("-")
        return slugs

    def _as_posted(self, name: str, value: Any) -> Any:
        field = self.form.fields[name]
        try:
            if isinstance(field, forms.MultiValueField):
                model_field = self.form.instance._meta.get_field(name)
                value = model_field.to_python(value or None)
                require_in_range(model_field, value)
            elif isinstance(field, forms.ModelMultipleChoiceField):
                value = [self._choice(name, field, item) for item in value]
            elif isinstance(field, forms.ModelChoiceField) and value is not None:
                value = self._choice(name, field, value)
            elif isinstance(field, forms.JSONField):
                if value is None and not self.rows.picked[name].null:
                    # The form would pass it, and the database refuse it.
                    raise ValidationError(_("This field cannot be null."))
            elif isinstance(field, forms.DurationField):
                require_in_range(self.rows.picked[name], field.to_python(value))
            return as_posted(field, value)
        except ValidationError as error:
            raise ToolError(" ".join(error.messages), field=name) from error

    def _choice(self, name: str, field: Any, value: Any) -> Any:
        """The id of the related row with this id or name."""
        # Names are only for choices that the user would see listed on the page.
        is_listed = lists_choices(field) and not is_self_relation(self.rows.picked[name])
        if not is_listed or _has_id(field, value):
            return value
        choices = [
            {"id": as_json(field.prepare_value(row)), "name": str(field.label_from_instance(row))}
            for row in field.queryset[: MAX_SEARCHED_CHOICES + 1]
        ]
        named = [c for c in choices if c["name"].casefold() == str(value).strip().casefold()]
        if len(named) == 1 and len(choices) <= MAX_SEARCHED_CHOICES:
            return named[0]["id"]
        listed = (named or choices)[:MAX_LISTED_CHOICES]
        raise ToolError(_("Give the id of one of the choices."), field=name, choices=listed)

    def _errors(self) -> dict[str, str]:
        # The message for a field that was not picked could quote its value.
        hidden = _("This field needs attention in the admin. This tool cannot set it.")
        return {
            name: " ".join(messages) if name in (*self.writable, NON_FIELD_ERRORS) else hidden
            for name, messages in self.form.errors.items()
        }


def _has_id(field: Any, value: Any) -> bool:
    try:
        return field.queryset.filter(**{field.to_field_name or "pk": value}).exists()
    except (ValueError, ValidationError):
        return False
