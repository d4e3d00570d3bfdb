"""Admin pages for everyone who may use the assistant. Each shows what its user may see."""

from typing import Any

from django.http import HttpRequest

from aitools import ToolContext
from aitools.admin.custom_pages import PagesMixin
from aitools.cms.compat.versions import site_of
from aitools.toolkit import may_chat


def context_of(request: HttpRequest) -> ToolContext:
    return ToolContext(user=request.user, site_id=site_of(request).pk)


class StaffPages(PagesMixin):
    def has_module_permission(self, request: HttpRequest) -> bool:
        return may_chat(request.user)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_chat(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
