"""Inlines that are part of an agent: whoever may see or change the agent may see or change them."""

from typing import Any

from django.contrib.admin.options import InlineModelAdmin
from django.http import HttpRequest

from aitools.admin.custom_pages import TEXT_AREAS


class AgentPart(InlineModelAdmin):
    extra = 0
    formfield_overrides = TEXT_AREAS

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The agent's page has asked already.
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        agents = self.admin_site.get_model_admin(self.parent_model)
        if obj is None or obj.pk is None:
            return agents.has_add_permission(request)
        return agents.has_change_permission(request, obj)

    has_add_permission = has_delete_permission = has_change_permission

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if not db_field.many_to_one:
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        field = db_field.formfield(required=True)
        # Read once, not once for each row.
        field.choices = list(iter(field.choices))
        return field
