"""Which of a conversation's drafts the user can take live with a button."""

from collections.abc import Iterable
from typing import Any

from aitools.calls.access import offers
from aitools.models import Call, ToolRecord
from aitools.tools.context import ToolContext

Request = dict[str, Any]
"""A `Change.publish`: {"tool": name of a class, "arguments": {...}}."""


class Drafts:
    """The drafts that these calls have written and that none of them has published since."""

    def __init__(self, user: Any, calls: Iterable[Call]) -> None:
        self.user = user
        self._standing = sorted((c for c in calls if not c.undone_by_id), key=lambda c: c.pk)
        self._tools: dict[tuple[Any, ...], str] = {}
        self._published_by = {
            _draft_of(change): call.pk
            for call in self._standing
            for change in call.changes
            if change["live"]
        }

    def requests(self, call: Call) -> list[Request]:
        """What would publish this call's drafts, each by the name of a record."""
        if call.undone_by_id:
            return []
        return [
            {**change["publish"], "tool": name}
            for change in call.changes
            if change["publish"]
            and self._published_by.get(_draft_of(change), 0) < call.pk
            and (name := self._record_name(change["publish"]["tool"], call))
        ]

    def _record_name(self, tool_class: str, call: Call) -> str:
        """The button is the user's own act, so the agent need not have the tool."""
        key = (tool_class, call.agent_id, call.site_id)
        if key not in self._tools:
            names = ToolRecord.objects.filter(tool_class=tool_class).values_list("name", flat=True)
            context = ToolContext(user=self.user, agent=call.agent, site_id=call.site_id)
            records = (offer.record for offer in offers(context, set(names)))
            self._tools[key] = next((r.name for r in records if r.tool_class == tool_class), "")
        return self._tools[key]


def _draft_of(change: dict[str, Any]) -> tuple[str, Any]:
    """A page has a draft in each language."""
    return change["target"], change["undo_data"].get("language")


def merged(requests: Iterable[Request]) -> list[tuple[str, dict[str, Any]]]:
    """The fewest calls: requests that differ only in their lists, such as `resources`, are one."""
    calls: dict[str, tuple[str, dict[str, Any]]] = {}
    for request in requests:
        lists = {k: v for k, v in request["arguments"].items() if isinstance(v, list)}
        shape = {**request["arguments"], **{name: [] for name in lists}}
        key = repr((request["tool"], sorted(shape.items())))
        _, arguments = calls.setdefault(key, (request["tool"], shape))
        for name, items in lists.items():
            arguments[name] += [item for item in items if item not in arguments[name]]
    return list(calls.values())
