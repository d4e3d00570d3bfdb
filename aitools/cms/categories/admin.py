from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from djangocms_alias.admin import CategoryAdmin
from djangocms_alias.models import Category

from aitools.cms.models import CategoryLink


def category_field(field: Any) -> Any:
    # The categories' own ordering gives one row for each translation.
    return field.formfield(queryset=Category.objects.order_by("pk"))


class CategoryLinkInline(admin.StackedInline):
    """The parent is part of its category, and has no permissions of its own."""

    model = CategoryLink
    fk_name = "category"

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return category_field(db_field)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(f"djangocms_alias.{'change' if obj else 'add'}_category")

    has_add_permission = has_delete_permission = has_change_permission


CategoryAdmin.inlines = [*CategoryAdmin.inlines, CategoryLinkInline]
