from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _

from aitools.admin.grants import staff_users
from aitools.admin.usage.totals import has_prices
from aitools.conf import get_settings
from aitools.models import Quota


class QuotaForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if field := self.fields.get("daily_cost"):
            field.help_text = _(
                "In %s, at the prices in settings. Whoever has this limit cannot use a model "
                "that has no price."
            ) % (get_settings().CURRENCY)

    def clean_daily_cost(self) -> Decimal | None:
        cost = self.cleaned_data["daily_cost"]
        if cost is not None and not has_prices():
            raise forms.ValidationError(
                _("No model has a price yet. Add PRICES to a provider in the AITOOLS setting.")
            )
        return cost

    def clean(self) -> None:
        super().clean()
        if self.errors or self.cleaned_data.get("user") or self.cleaned_data.get("group"):
            return
        if Quota.objects.filter(user=None, group=None).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(_("There is already a quota for everyone else."))


class QuotaAdmin(admin.ModelAdmin):
    form = QuotaForm
    list_display = ["holder", "kind", "tokens", "money"]
    list_select_related = ["user", "group"]
    ordering = ["-daily_tokens"]
    fieldsets = [
        (
            None,
            {
                "fields": ["user", "group", "daily_tokens", "daily_cost"],
                "description": _(
                    "A user's own quota wins, then the largest of their groups', then the one "
                    "for everyone else. With none of these there is no limit. Tokens and money "
                    "are settled apart, each among the quotas that set it."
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
    def tokens(self, quota: Quota) -> str | None:
        tokens = quota.daily_tokens
        return None if tokens is None else number_format(tokens, force_grouping=True)

    @admin.display(description=_("money a day"), ordering="daily_cost")
    def money(self, quota: Quota) -> str | None:
        if quota.daily_cost is None:
            return None
        return f"{number_format(quota.daily_cost, force_grouping=True)} {get_settings().CURRENCY}"
