"""Editing a record must not be a way to gain power. The forms and the import both ask here."""

from typing import Any

from django.db.models import Model
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.models import ToolRecord
from aitools.tools.base import Tool

EXEMPT = "aitools.exempt_toolrecord"
USE = "aitools.use_toolrecord"


def holds(user: Any, permission: str, obj: Model) -> bool:
    """Whether the user has the permission for all objects or, through guardian, for this one."""
    return user.has_perm(permission) or (obj.pk is not None and user.has_perm(permission, obj))


def tool_errors(user: Any, record: ToolRecord) -> dict[str, str]:
    """Why this user may not save the record as it now is, by field. Ask before saving it."""
    stored = ToolRecord.objects.filter(pk=record.pk).first() if record.pk else None
    old, new = _build(stored), _build(record)
    errors = {}
    if stored and record.name != stored.name and stored.name in get_settings().DISABLED_TOOLS:
        errors["name"] = _("Settings switch this tool off by its name, so it cannot be renamed.")
    if record.skip_approval and not ((stored and stored.skip_approval) or user.has_perm(EXEMPT)):
        errors["skip_approval"] = _("You lack the permission to exempt a tool from approval.")
    if stored and stored.restricted and not record.restricted and not holds(user, USE, stored):
        errors["restricted"] = _("Only someone who may use this tool can open it to everyone.")
    if stored is None or _behaviour(stored, old) != _behaviour(record, new):
        if not record.restricted and (sibling := _closed_sibling(user, record)):
            errors["restricted"] = _(
                "“%(name)s” is of the same class and is restricted to others, so this tool "
                "must be restricted too."
            ) % {"name": sibling}
        if problem := _config_problem(user, record, stored, old, new):
            errors["config"] = problem
    return errors


def may_delete_tool(user: Any, record: ToolRecord) -> bool:
    """Deleting a restricted tool and adding it again would lift the restriction."""
    return not record.restricted or holds(user, USE, record)


def _config_problem(
    user: Any, record: ToolRecord, stored: ToolRecord | None, old: Tool | None, new: Tool | None
) -> str:
    if not user.has_perm(EXEMPT):
        if stored and stored.skip_approval and record.skip_approval:
            return _(
                "This tool runs without approval, so changing its configuration needs the "
                "permission to exempt tools."
            )
        # An option named read_only is staff's word for what the class cannot know by itself.
        vouched_for = record.config.get("read_only") is True
        if vouched_for or (old and new and new.read_only and not old.read_only):
            return _(
                "A tool that counts as read-only runs without approval, so this configuration "
                "needs the permission to exempt tools."
            )
    dropped = set(old.permissions) - set(new.permissions) if old and new else set()
    if lacking := sorted(name for name in dropped if not user.has_perm(name)):
        return _("The tool would no longer need %s, which you lack yourself.") % ", ".join(lacking)
    return ""


def _closed_sibling(user: Any, record: ToolRecord) -> ToolRecord | None:
    siblings = ToolRecord.objects.filter(tool_class=record.tool_class, restricted=True)
    return next((s for s in siblings if s.pk != record.pk and not holds(user, USE, s)), None)


def _behaviour(record: ToolRecord, tool: Tool | None) -> tuple[str, dict[str, Any]]:
    # With the defaults filled in, because a form writes them out although nothing changed.
    return record.tool_class, tool.config if tool else record.config


def _build(record: ToolRecord | None) -> Tool | None:
    if record is None or (tool_class := record.get_class()) is None:
        return None
    try:
        return tool_class(record.config)
    except Exception:
        # A class may fail on an incomplete config. Such a record is offered to nobody.
        return None
