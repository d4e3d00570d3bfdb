"""The `sites` field of tools and agents, which holds ids so that the sites app stays optional."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from aitools.admin.custom_pages import PagesMixin
from aitools.admin.schema_forms.fields import MultipleChoiceField


def site_names() -> dict[int, str]:
    if not apps.is_installed("django.contrib.sites"):
        return {}
    return dict(apps.get_model("sites", "Site").objects.values_list("pk", "name"))


class SitesField(MultipleChoiceField):
    def __init__(self, chosen: list[int]) -> None:
        names = site_names()
        # A deleted site stays ticked: dropping it silently could open the record to every site.
        names |= {pk: _("Deleted site %s") % pk for pk in chosen if pk not in names}
        super().__init__(
            options=list(names.items()),
            required=False,
            label=_("Sites"),
            help_text=_("With none ticked, it is on for every site."),
        )

    def clean(self, value: Any) -> list[int]:
        return super().clean(value) or []


class SitesMixin(PagesMixin):
    """Shows the field only where there is a choice to make."""

    readonly_fields = ["sites_shown"]

    def sites_fields(self, request: HttpRequest, obj: Any) -> list[str]:
        if len(site_names()) < 2 and not (obj and obj.sites):
            return []
        return ["sites" if not obj or self.has_change_permission(request, obj) else "sites_shown"]

    @admin.display(description=_("sites"))
    def sites_shown(self, obj: Any) -> Any:
        names = site_names()
        return ", ".join(names.get(pk, str(pk)) for pk in obj.sites) or _("All")

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        if "sites" in form.base_fields:
            form.base_fields["sites"] = SitesField(obj.sites if obj else [])
        return form
