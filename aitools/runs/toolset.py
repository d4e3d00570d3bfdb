"""Chooses which of the offered tools go into a request, and which wait to be searched for."""

import json

from django.utils.translation import gettext as _

from aitools.calls.access import Offer
from aitools.providers import (
    AssistantMessage,
    HistoryMessage,
    Provider,
    ProviderError,
    ToolCall,
    ToolDefinition,
)
from aitools.tools.registry import get_registry

# Places kept free for found tools when there are more tools than the provider takes.
_ROOM_FOR_FOUND = 20
# The model has to search then anyway, so a request full of the oldest tools would be waste.
_LISTED_OF_TOO_MANY = 32


class Toolset:
    def __init__(self, offers: list[Offer], provider: Provider) -> None:
        self.offers = {offer.record.name: offer for offer in offers}
        self._limit = provider.max_tools
        self._provider_searches = provider.searches_tools
        self._found: dict[str, ToolDefinition] = {}
        searches = [offer for offer in offers if offer.tool.finds_tools]
        tools = [offer for offer in offers if not offer.tool.finds_tools]
        # With nothing to find it by, a deferred tool is sent like any other.
        can_defer = bool(searches) or provider.searches_tools
        listed = [offer for offer in tools if not (can_defer and offer.record.deferred)]
        if len(listed) < len(tools) or len(tools) > self._limit:
            if not can_defer:
                raise _too_many(len(tools), self._limit)
            if len(listed) > self._limit:
                listed = listed[:_LISTED_OF_TOO_MANY]
            listed = listed[: self._limit - min(_ROOM_FOR_FOUND, self._limit // 2) - 1]
            listed += [] if provider.searches_tools else searches[:1]
        self._listed = [offer.definition for offer in listed]
        names = {offer.record.name for offer in listed}
        self.deferred = [offer.definition for offer in tools if offer.record.name not in names]

    def definitions(self) -> list[ToolDefinition]:
        """Found tools come last, so that the prefix before them stays as it was."""
        if not self._found:
            return self._listed
        return [*self._listed, *list(self._found.values())[len(self._listed) - self._limit :]]

    def load_found_in(self, history: list[HistoryMessage]) -> None:
        """Send from now on the deferred tools that these steps have found or called."""
        # A provider that searches has every definition already.
        if self._provider_searches or not self.deferred:
            return
        deferred = {tool.name: tool for tool in self.deferred}
        for step in (message for message in history if isinstance(message, AssistantMessage)):
            names = (name for call in step.calls for name in self._names_in(call))
            found = {name: deferred[name] for name in names if name in deferred}
            if len(self._listed) + len(self._found | found) > self._limit:
                # Only the newest are sent, so one that is found again must count as new.
                self._found = {n: tool for n, tool in self._found.items() if n not in found}
            self._found |= found

    def _names_in(self, call: ToolCall) -> list[str]:
        offer = self.offers.get(call.name)
        if not (offer and offer.tool.finds_tools):
            return [call.name]
        return [tool["name"] for tool in json.loads(call.result).get("tools", ())]


def _too_many(count: int, limit: int) -> ProviderError:
    message = _(
        "There are %(count)d tools, and the model takes %(limit)d. An administrator must enable "
        "the tool %(search)s, or attach fewer."
    )
    searches = (name for name, tool in get_registry().classes.items() if tool.finds_tools)
    return ProviderError(message % {"count": count, "limit": limit, "search": " / ".join(searches)})
