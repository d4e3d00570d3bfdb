"""Which of a conversation's drafts the user can take live with a button."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from aitools.calls.access import offers
from aitools.models import Agent, Call, ToolRecord
from aitools.tools.change import Change
from aitools.tools.context import ToolContext

Request = dict[str, Any]
"""A `Change.publish`: {"tool": name of a class, "arguments": {...}}."""


class Drafts:
    """The drafts that these calls have written and that none of them has published since."""

    def __init__(self, user: Any, calls: Iterable[Call]) -> None:
        self.user = user
        self._tools: dict[tuple[Any, ...], str] = {}
        self._publishings: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for call in calls:
            if not (call.undone_by_id or call.source == Call.Source.UNDO):
                for change in call.get_changes():
                    if change.live:
                        self._publishings[change.target].append((call.pk, change.language))

    def requests(self, call: Call) -> list[Request]:
        """What would publish this call's drafts, each by the name of a record."""
        return [
            {**request, "tool": name}
            for change in self.unpublished(call)
            if (request := change.publish)
            and not request.get("by_colleague")
            and (name := self._record_name(request["tool"], call))
        ]

    def unpublished(self, call: Call) -> list[Change]:
        drafts = [] if call.undone_by_id else [c for c in call.get_changes() if c.publish]
        return [change for change in drafts if not self._is_published(change, since=call)]

    def are_live(self, call: Call) -> bool:
        """Whether the call has written drafts, and all of them have been published since."""
        drafts = [change for change in call.get_changes() if change.publish]
        return bool(drafts) and all(self._is_published(each, since=call) for each in drafts)

    def _is_published(self, change: Change, since: Call) -> bool:
        """A page has a draft in each language. A change that names none stands for any."""
        return any(
            pk >= since.pk and (language == change.language or not (language and change.language))
            for pk, language in self._publishings.get(change.target, ())
        )

    def _record_name(self, tool_class: str, call: Call) -> str:
        """The button is the user's own act, so the agent need not have the tool."""
        key = (tool_class, call.agent_id, call.site_id)
        if key not in self._tools:
            self._tools[key] = record_name(tool_class, self.user, call.site_id, call.agent)
        return self._tools[key]


def record_name(tool_class: str, user: Any, site_id: int | None, agent: Agent | None = None) -> str:
    """Of the first record of that class which the user may call; else empty."""
    names = ToolRecord.objects.filter(tool_class=tool_class).values_list("name", flat=True)
    context = ToolContext(user=user, agent=agent, site_id=site_id)
    records = (offer.record for offer in offers(context, set(names)))
    return next((record.name for record in records if record.tool_class == tool_class), "")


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
