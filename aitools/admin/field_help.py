import logging
from contextlib import suppress
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.sites import all_sites
from django.db.models import QuerySet
from django.forms.utils import pretty_name
from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from aitools.admin.custom_pages import PagesMixin
from aitools.field_help.open_form import holds_words
from aitools.models import Call, FieldPrompt, HelpedField
from aitools.tools.secret_fields import is_secret

logger = logging.getLogger("aitools")


def _choices(request: HttpRequest) -> list[tuple[str, list[tuple[str, str]]]]:
    """The text fields of every admin form, in a group for each model."""
    groups: dict[str, dict[str, str]] = {}
    for model_admin in (each for site in all_sites for each in site._registry.values()):
        opts = model_admin.opts
        if opts.model is Call:  # Nobody writes in the log.
            continue
        model = capfirst(opts.verbose_name)
        for name, field in _form_fields(model_admin, request).items():
            if holds_words(field) and not is_secret(forms.BoundField(forms.Form(), field, name)):
                group = groups.setdefault(f"{opts.app_config.verbose_name}: {model}", {})
                label = capfirst(field.label or pretty_name(name))
                group[f"{opts.label_lower}.{name}"] = f"{model}: {label}"
    return [(title, list(group.items())) for title, group in sorted(groups.items())]


def _form_fields(model_admin: Any, request: HttpRequest) -> dict[str, Any]:
    """Those of the model too, since the form that adds a row may have only some of them."""
    fields = {each.name: each.formfield() for each in model_admin.opts.fields if each.editable}
    try:
        return fields | model_admin.get_form(request).base_fields
    except Exception:
        # Some admins can make a form only on their own pages.
        logger.debug("%s gave no form", model_admin, exc_info=True)
        return fields


class HelpedFieldForm(forms.ModelForm):
    def clean_field(self) -> str:
        model, __, name = self.cleaned_data["field"].rpartition(".")
        if HelpedField.objects.filter(model=model, name=name).exists():
            raise forms.ValidationError(_("This field already has a record."))
        self.instance.model, self.instance.name = model, name
        return self.cleaned_data["field"]


class HelpedFieldAdmin(PagesMixin):
    list_display = ["place", "prompt_titles", "agent", "enabled"]
    list_editable = ["enabled"]
    list_filter = ["enabled"]
    list_select_related = ["agent"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[HelpedField]:
        return super().get_queryset(request).prefetch_related("prompts")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["place" if obj else "field", "enabled", "prompts", "agent"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["place"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        if obj is None:
            # Lazily, because the choices ask every admin for its form, this one too.
            class AddForm(HelpedFieldForm):
                field = forms.ChoiceField(
                    label=_("Field"), choices=lambda: [("", "---------"), *_choices(request)]
                )

            kwargs["form"] = AddForm
        return super().get_form(request, obj, *args, **kwargs)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["widget"] = forms.CheckboxSelectMultiple({"class": "aitools-choices"})
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    @admin.display(description=_("field"), ordering="model")
    def place(self, record: HelpedField) -> str:
        # A form that joins two models puts a prefix before the names of the second.
        name = record.name.rpartition("__")[2]
        with suppress(LookupError):
            opts = apps.get_model(record.model)._meta
            labels = {each.name: each.verbose_name for each in opts.fields}
            label = labels.get(name) or _(name.replace("_", " "))
            return f"{capfirst(opts.verbose_name)}: {capfirst(label)}"
        return str(record)

    @admin.display(description=_("prompts"))
    def prompt_titles(self, record: HelpedField) -> str:
        return ", ".join(map(str, record.prompts.all()))


class FieldPromptAdmin(admin.ModelAdmin):
    list_display = ["name", "task", "instruction"]

    @admin.display(description=_("title"), ordering="title")
    def name(self, prompt: FieldPrompt) -> str:
        return str(prompt)
