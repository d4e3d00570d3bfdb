"""A model as one user sees it in the admin, narrowed to the picked fields."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from django.contrib.admin import ModelAdmin
from django.contrib.admin.utils import flatten_fieldsets, quote
from django.db.models import Model
from django.http import HttpRequest
from django.urls import NoReverseMatch, get_script_prefix, resolve, reverse
from django.utils.functional import SimpleLazyObject
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.builtin.admin_model.values import as_json, readable, value_of

# The ModelAdmin methods that are given a row, and so can show less of some rows than of others.
_ROW_HOOKS = (
    "has_view_permission",
    "has_change_permission",
    "has_view_or_change_permission",
    "get_fieldsets",
    "get_fields",
    "get_exclude",
    "get_form",
    "get_readonly_fields",
)


@dataclass
class AdminRows:
    admin: Any
    stand_in: HttpRequest
    picked: dict[str, Any]

    @cached_property
    def list_request(self) -> HttpRequest:
        return self._request_for("changelist")

    def form_request(self, row: Model | None) -> HttpRequest:
        """For the row's own page, or with None for the page that adds one."""
        return self._request_for("add") if row is None else self._request_for("change", row.pk)

    def _request_for(self, view: str, *row_id: Any) -> HttpRequest:
        """Many ModelAdmins tell the page and its row from `path` or `resolver_match`."""
        try:
            path = unquote(self._url_of(view, *row_id))
        except NoReverseMatch:
            return self.stand_in
        request: Any = copy(self.stand_in)
        request.path, request.path_info = path, "/" + path.removeprefix(get_script_prefix())
        request.resolver_match = SimpleLazyObject(lambda: resolve(request.path_info))
        return request

    def get(self, row_id: Any) -> Model:
        row = self.admin.get_object(self._request_for("change", row_id), str(row_id))
        # One answer for both, or it would tell which hidden rows exist.
        if row is None or not self.may_view(row):
            raise ToolError(_("There is no %s with this id.") % self.admin.opts.verbose_name)
        return row

    def may_view(self, row: Model) -> bool:
        return self.admin.has_view_or_change_permission(self.form_request(row), row)

    @cached_property
    def varies_by_row(self) -> bool:
        own = type(self.admin)
        return any(getattr(own, hook) is not getattr(ModelAdmin, hook) for hook in _ROW_HOOKS)

    def shown(self, row: Model | None = None) -> dict[str, Any]:
        """The picked fields that the admin shows this user, in its list or on the row's page."""
        return self._shown(row) if row is not None and self.varies_by_row else self._shown_of_any

    @cached_property
    def _shown_of_any(self) -> dict[str, Any]:
        return self._shown(None)

    def _shown(self, row: Model | None) -> dict[str, Any]:
        names = [
            *self.admin.get_list_display(self.list_request),
            *flatten_fieldsets(self.admin.get_fieldsets(self.form_request(row), row)),
        ]
        return {name: field for name, field in self.picked.items() if name in names}

    def describe(self, row: Model) -> dict[str, Any]:
        """The row for the model. Not with its str(), which may hold fields that were not picked."""
        values = {name: readable(f, value_of(f, row)) for name, f in self.shown(row).items()}
        return {"id": as_json(row.pk), **values}

    def label(self, row: Model) -> str:
        return f"{capfirst(self.admin.opts.verbose_name)} “{row}”"

    def url(self, row: Model) -> str:
        return self._url_of("change", row.pk)

    def _url_of(self, view: str, *row_id: Any) -> str:
        opts = self.admin.opts
        name = f"{self.admin.admin_site.name}:{opts.app_label}_{opts.model_name}_{view}"
        return reverse(name, args=[quote(each) for each in row_id])
