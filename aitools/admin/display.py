"""Shows JSON values and states to people. Every text in them is escaped."""

from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from aitools.admin.schema_forms.introspection import label_of
from aitools.calls.setup_problems import record_tool
from aitools.diff import shown_change
from aitools.models import Call, ToolRecord

_TONES: dict[str, str] = {
    Call.Status.SUCCEEDED: "good",
    Call.Status.WAITING: "warning",
    Call.Status.CONFLICT: "warning",
    Call.Status.UNKNOWN: "warning",
    Call.Status.FAILED: "bad",
    Call.Status.DENIED: "bad",
}


def badge(text: Any, tone: str = "plain") -> SafeString:
    return format_html('<span class="aitools-badge aitools-{}">{}</span>', tone, text)


def badges(*candidates: tuple[Any, str, Any]) -> SafeString:
    """A badge for each (text, tone, condition) whose condition holds."""
    shown = ([badge(text, tone)] for text, tone, applies in candidates if applies)
    return format_html_join(" ", "{}", shown)


def tool_badge(record: ToolRecord) -> tuple[Any, str, bool]:
    """For `badges`."""
    if record.enabled:
        return record, "plain", True
    return _("%s (disabled)") % record, "warning", True


def description_of(record: ToolRecord) -> Any:
    return record.description or getattr(record_tool(record), "description", "")


def outcome_badge(call: Call) -> SafeString:
    return badges(
        (call.get_status_display(), _TONES.get(call.status, "plain"), True),
        (_("undone"), "plain", call.undone_by_id),
        (call.get_source_display(), "notice", call.source == Call.Source.UNDO),
        (_("no approval"), "warning", call.decision == Call.Decision.EXEMPT),
    )


def labelled(value: Any) -> SafeString:
    """A JSON value as labelled fields and lists."""
    if value in (None, "", [], {}):
        return format_html('<span class="aitools-quiet">{}</span>', _("empty"))
    if isinstance(value, dict):
        pairs = ((label_of(name, {}), labelled(item)) for name, item in value.items())
        rows = format_html_join("", "<dt>{}</dt><dd>{}</dd>", pairs)
        return format_html('<dl class="aitools-fields">{}</dl>', rows)
    if isinstance(value, list):
        items = format_html_join("", "<li>{}</li>", ([labelled(item)] for item in value))
        return format_html('<ol class="aitools-items">{}</ol>', items)
    if isinstance(value, bool):
        value = _("Yes") if value else _("No")
    return format_html('<span class="aitools-text" dir="auto">{}</span>', value)


def call_details(call: Call) -> dict[str, Any]:
    """For includes/changes.html. Only for a reader whom `may_see_call` allows."""
    made = call.get_changes()
    return {
        "arguments": labelled(call.arguments),
        "result": labelled(call.result),
        "is_proposal": not made,
        "changes": [shown_change(change) for change in made or call.get_preview()],
    }
