"""Who may do what with stored templates: a permission covers all of them, a grant one."""

from typing import Any

from django.db.models import QuerySet
from guardian.shortcuts import get_objects_for_user

from aitools.cms.models import StoredTemplate


def _codename(action: str) -> str:
    return f"{action}_storedtemplate"


def _permission(action: str) -> str:
    return f"aitools_cms.{_codename(action)}"


def may(user: Any, action: str, template: StoredTemplate | None = None) -> bool:
    permission = _permission(action)
    return user.has_perm(permission) or bool(template and user.has_perm(permission, template))


def permitted_templates(user: Any, *actions: str) -> QuerySet[StoredTemplate]:
    """Those on which the user may do any of the actions."""
    templates = StoredTemplate.objects.all()
    if any(may(user, action) for action in actions):
        return templates
    if not user.is_active:
        return templates.none()
    codenames = [_codename(action) for action in actions]
    return get_objects_for_user(user, codenames, templates, any_perm=True)


def may_some(user: Any, *actions: str) -> bool:
    """Whether the user may do any of the actions on all templates, or on at least one."""
    if any(may(user, action) for action in actions):
        return True
    return permitted_templates(user, *actions).exists()


def may_read_files(user: Any) -> bool:
    """No admin view shows a file's source, but whoever may write templates can reach it."""
    return may(user, "add") or may_some(user, "change")
