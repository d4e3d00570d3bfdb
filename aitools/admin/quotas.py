from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _

from aitools.admin.grants import staff_users
from aitools.models import Quota


class QuotaForm(forms.ModelForm):
    def clean(self) -> None:
        super().clean()
        if self.errors or self.cleaned_data.get("user") or self.cleaned_data.get("group"):
            return
        if Quota.objects.filter(user=None, group=None).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(_("There is already a quota for everyone else."))


class QuotaAdmin(admin.ModelAdmin):
    form = QuotaForm
    list_display = ["holder", "kind", "tokens"]
    list_select_related = ["user", "group"]
    ordering = ["-daily_tokens"]
    fieldsets = [
        (
            None,
            {
                "fields": ["user", "group", "daily_tokens"],
                "description": _(
                    "A user's own quota wins, then the largest of their groups', then the one "
                    "for everyone else. With none of these there is no limit."
                ),
            },
        )
    ]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "user":
            # Also those who have left, or saving their quota would turn it into everyone's.
            everyone = db_field.related_model._default_manager
            kwargs["queryset"] = staff_users() | everyone.filter(
                pk__in=Quota.objects.values("user")
            )
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    @admin.display(description=_("for"))
    def holder(self, quota: Quota) -> str:
        return str(quota)

    @admin.display(description=_("kind"))
    def kind(self, quota: Quota) -> Any:
        return _("user") if quota.user_id else _("group") if quota.group_id else None

    @admin.display(description=_("tokens a day"), ordering="daily_tokens")
    def tokens(self, quota: Quota) -> str:
        return number_format(quota.daily_tokens, force_grouping=True)
