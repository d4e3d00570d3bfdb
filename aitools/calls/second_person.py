"""The rule that nobody alone makes a change which visitors would see at once."""

from django.utils.translation import gettext as _

from aitools.calls.caller import Caller
from aitools.exceptions import Denied, Refused
from aitools.models import Call, ReviewRule
from aitools.tools.base import Tool
from aitools.tools.change import Change
from aitools.tools.context import ToolContext
from aitools.tools.registry import get_registry


def is_required() -> bool:
    return ReviewRule.objects.filter(requires_second_person=True).exists()


def is_missing(caller: Caller) -> bool:
    """Whether the rule is on, and the caller is not approving what a colleague has asked for."""
    return caller.asker_id in (None, caller.user.pk) and is_required()


def is_missing_for(call: Call, tool: Tool, caller: Caller, context: ToolContext) -> bool:
    """As `is_missing`, for a write whose tool may know that it carries out a colleague's wish."""
    return call.is_write and is_missing(caller) and not tool.is_review(call.arguments, context)


def reaches_visitors(call: Call) -> bool:
    """Whether visitors would at once see a waiting call, or the undo of one that was made."""
    tool_class = get_registry().classes.get(call.tool_class, Tool)
    return call.is_write and tool_class.reaches_visitors(call.get_changes() or call.get_preview())


def require_no_second_person() -> None:
    """For code that knows early that one user alone is about to reach visitors."""
    if is_required():
        raise Refused(refusal())


def require_unseen(tool: Tool, changes: list[Change]) -> None:
    if tool.reaches_visitors(changes):
        raise Denied(refusal())


def require_nothing_went_live(tool: Tool, context: ToolContext) -> None:
    """For a tool that did more than it had shown. Only a database write can be rolled back."""
    if tool.atomic and any(change.live for change in context.changes):
        require_unseen(tool, context.changes)


def refusal() -> str:
    return _(
        "Visitors would see this at once, so a second person has to approve it. "
        "Hand it over to a colleague."
    )
