from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from aitools.admin.grants import GrantsMixin
from aitools.cms.categories.admin import category_field
from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates import review, usage
from aitools.cms.stored_templates.side_effects import warnings_for
from aitools.cms.stored_templates.trial import try_sources


class StoredTemplateForm(forms.ModelForm):
    content = forms.CharField(
        label=_("Source"),
        help_text=StoredTemplate._meta.get_field("content").help_text,
        strip=False,
        widget=forms.Textarea({"rows": 30, "cols": 100, "spellcheck": "false", "wrap": "off"}),
    )
    author: Any
    warning = ""

    def clean_content(self) -> str:
        return self.cleaned_data["content"].replace("\r\n", "\n")

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        name, source = self.cleaned_data["name"], self.cleaned_data["content"]
        path = self.instance.path or StoredTemplate.path_for(name)
        try:
            review.check_name(StoredTemplate(pk=self.instance.pk, name=name, path=path))
        except ValidationError as error:
            raise ValidationError({"name": error}) from error
        try:
            review.check_sources({path: source})
            try_sources({path: source}, self.author)
        except ValidationError as error:
            raise ValidationError({"content": error}) from error
        self.warning = warnings_for(path, {path: source})


@admin.register(StoredTemplate)
class StoredTemplateAdmin(GrantsMixin):
    form = StoredTemplateForm
    fields = ["name", "path", "category", "content"]
    readonly_fields = ["path"]
    list_display = ["name", "path", "category", "modified"]
    list_select_related = ["category"]
    search_fields = ["name", "path", "content"]
    grantable = {
        "view_storedtemplate": _("View"),
        "change_storedtemplate": pgettext_lazy("right", "Change"),
        "delete_storedtemplate": _("Delete"),
    }
    grants_help = _(
        "A template is code that runs for everyone who views its pages. Let only those change it "
        "whom you would trust as superusers."
    )

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # The admin makes a new class for each request.
        form: Any = super().get_form(request, *args, **kwargs)
        form.author = request.user
        return form

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return category_field(db_field)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        usage.add_missing_slots([obj.path])
        transaction.on_commit(lambda: usage.clear_template_caches([obj.path]))
        if form.warning:
            self.message_user(request, form.warning, messages.WARNING)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, lacking, protected = super().get_deleted_objects(objs, request)
        reasons = [f"{obj}: {reason}" for obj in objs for reason in usage.reasons_to_keep(obj)]
        return deleted, counts, lacking, [*protected, *reasons]
