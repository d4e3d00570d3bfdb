"""The lines of a turn: what the model said and which tools it called."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.forms.utils import pretty_name
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from aitools.chat.markdown import render_markdown
from aitools.models import Call, Message
from aitools.tools.registry import get_registry

SUBJECT_LENGTH = 100

_ICONS: dict[str, str] = {
    Call.Status.APPROVED: "pending",
    Call.Status.STARTED: "",
    Call.Status.DELEGATED: "pending",
    Call.Status.SUCCEEDED: "check",
    Call.Status.HANDED: "pending",
    Call.Status.REJECTED: "skipped",
    Call.Status.CANCELLED: "skipped",
}


@dataclass(frozen=True)
class Said:
    id: str
    html: str


@dataclass(frozen=True)
class ToolLine:
    call: Call
    nested: "list[Said | ToolLine]" = field(default_factory=list)
    """The steps of the sub-agent that this call handed a task to."""

    @property
    def id(self) -> str:
        return str(self.call.pk)

    @property
    def icon(self) -> str:
        """Empty while the call is at work."""
        return _ICONS.get(self.call.status, "alert")

    @property
    def label(self) -> str:
        if self.call.status == Call.Status.SUCCEEDED:
            return done_label(self.call)
        if self.call.status in (Call.Status.STARTED, Call.Status.DELEGATED):
            return f"{task_label(self.call)}…"
        return f"{task_label(self.call)} · {capfirst(self.call.get_status_display())}"

    @property
    def subject(self) -> str:
        """What tells it from other calls of its tool: what it changes, or its first argument."""
        if changes := self.call.changes or self.call.preview:
            return changes[0]["label"] if len({c["target"] for c in changes}) == 1 else ""
        tool_class = get_registry().classes.get(self.call.tool_class)
        has_result = self.call.status == Call.Status.SUCCEEDED and self.call.result is not None
        if tool_class and has_result and (subject := tool_class.subject_of(self.call.result)):
            return subject[:SUBJECT_LENGTH]
        schema = getattr(tool_class, "parameters", None)
        names = schema.get("properties", {}) if isinstance(schema, dict) else {}
        if self.call.source == Call.Source.PROVIDER:
            names = [name for name in ("query", "url") if name in self.call.arguments]
        value = self.call.arguments.get(next(iter(names), ""))
        texts = value if isinstance(value, list) else [value]
        return ", ".join(text for text in texts if isinstance(text, str))[:SUBJECT_LENGTH]

    @property
    def problem(self) -> str:
        """Why it did not happen."""
        return "" if self.call.status in _ICONS else (self.call.result or {}).get("error", "")

    @property
    def was_approved(self) -> bool:
        return self.call.decision == Call.Decision.APPROVED


def task_label(call: Call) -> str:
    """What the call does, such as "Editing the page"."""
    label = _class_label(call, "activity_label").rstrip("…. ")
    return label or _("Using “%(tool)s”") % {"tool": pretty_name(call.tool_name)}


def done_label(call: Call) -> str:
    label = _class_label(call, "done_label")
    return label or _("Used “%(tool)s”") % {"tool": pretty_name(call.tool_name)}


def _class_label(call: Call, name: str) -> str:
    label = getattr(get_registry().classes.get(call.tool_class), name, "")
    return "" if isinstance(label, property) else str(label)


def steps_of(messages: list[Message], calls: list[Call]) -> list[Said | ToolLine]:
    calls_by_message, messages_by_parent = defaultdict(list), defaultdict(list)
    for call in calls:
        # A waiting call is on the card, and a plan is drawn as a checklist.
        if call.status != Call.Status.WAITING and not is_plan(call):
            calls_by_message[call.message_id].append(call)
    for message in messages:
        if message.role == Message.Role.ASSISTANT:
            messages_by_parent[message.parent_id].append(message)

    def under(parent_id: int | None) -> list[Said | ToolLine]:
        steps: list[Said | ToolLine] = []
        for message in messages_by_parent[parent_id]:
            made = calls_by_message[message.pk]
            # The provider used its own tools on the way to these words.
            steps += [ToolLine(call) for call in made if call.source == Call.Source.PROVIDER]
            if message.text.strip():
                steps.append(Said(str(message.pk), render_markdown(message.text)))
            steps += [ToolLine(c, under(c.pk)) for c in made if c.source != Call.Source.PROVIDER]
        return steps

    # Calls of no message fetched context, or were the provider's in a step that did not end.
    first = [ToolLine(c) for c in calls_by_message[None] if c.source != Call.Source.PROVIDER]
    last = [ToolLine(c) for c in calls_by_message[None] if c.source == Call.Source.PROVIDER]
    return [*first, *under(None), *last]


def is_plan(call: Call) -> bool:
    tool_class = get_registry().classes.get(call.tool_class)
    return bool(tool_class and tool_class.shows_plan) and call.status == Call.Status.SUCCEEDED
