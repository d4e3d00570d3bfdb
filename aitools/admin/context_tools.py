"""Attaches the tool that fetches context for an agent's other tools, once."""

from collections.abc import Iterator

from django.db.models import Q

from aitools.models import Agent, ToolRecord


def wanted_context(agent: Agent) -> set[str]:
    """The `context_tool` of each tool that is attached to it."""
    attached = Q(attachments__agent=agent) | Q(groups__attachments__agent=agent)
    return set(filter(None, map(_context_tool, ToolRecord.objects.filter(attached))))


def attach_context(agent: Agent, classes: set[str]) -> Iterator[ToolRecord]:
    """Yields the records that it has attached."""
    own = list(agent.attachments.filter(tool__isnull=False).select_related("tool"))
    # It would show the model what argument rules were set to keep from it.
    limited = {_context_tool(each.tool) for each in own if each.tool and each.rules}
    present = {each.tool.tool_class for each in own if each.tool}
    for name in sorted(classes - limited - present):
        records = ToolRecord.objects.filter(tool_class=name, enabled=True, restricted=False)
        if record := records.order_by("pk").first():
            agent.attachments.create(tool=record, as_context=True)
            yield record


def _context_tool(record: ToolRecord) -> str:
    return getattr(record.get_class(), "context_tool", "")
