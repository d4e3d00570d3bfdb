"""A request to the model, as parts that people can read, each with its size."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from aitools.providers import (
    HistoryMessage,
    Request,
    ToolDefinition,
    UserMessage,
    function_definition,
)


@dataclass(frozen=True)
class Part:
    title: Any
    text: str
    size: int
    """In characters, without the labels and the indentation that are added for the reader."""
    is_deferred: bool = False


def parts_of(request: Request) -> list[Part]:
    parts = [Part(_("System prompt"), request.system, len(request.system))]
    if lines := [line for message in request.messages for line in _lines(message)]:
        text = "\n".join(f"{speaker}: {words}" for speaker, words in lines)
        parts.append(Part(_("Example conversations"), text, sum(len(line[1]) for line in lines)))
    parts += [_definition(tool, is_deferred=False) for tool in request.tools]
    return parts + [_definition(tool, is_deferred=True) for tool in request.deferred_tools]


def _lines(message: HistoryMessage) -> Iterator[tuple[str, str]]:
    if isinstance(message, UserMessage):
        yield _("User"), message.text
        return
    if message.text:
        yield _("Assistant"), message.text
    for call in message.calls:
        yield _("Call"), f"{call.name} {call.arguments}"
        yield _("Result"), call.result


def _definition(tool: ToolDefinition, *, is_deferred: bool) -> Part:
    function = function_definition(tool)
    sent = json.dumps(function, ensure_ascii=False, separators=(",", ":"), default=str)
    text = json.dumps(function, ensure_ascii=False, indent=2, default=str)
    return Part(tool.name, text, len(sent), is_deferred)
