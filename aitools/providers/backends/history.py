"""Puts a conversation into the order and form that the strictest APIs demand."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from aitools.providers.messages import AssistantMessage, HistoryMessage, ToolCall, UserMessage

# int() refuses NaN and Infinity, which Python's JSON allows and nobody else's does.
_STRICT_JSON = json.JSONDecoder(parse_constant=int)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_FROM_TOOLS = "[From your tool calls, not from the user. Go on with the request.]"
_UNSEEN = "[You cannot see images, so do not guess what they show. Tools take them by name.]"


def sendable(messages: list[HistoryMessage], origin: str, *, images: bool) -> list[HistoryMessage]:
    """Copies with valid calls, which keep their opaque data only if `origin` wrote it."""
    ids: set[str] = set()
    copies: list[HistoryMessage] = []
    for message in _in_turns(_with_pictures(messages)):
        if isinstance(message, UserMessage):
            copies.append(message if images or not message.images else _without_images(message))
            continue
        own = message.opaque if message.opaque.get("origin") == origin else {}
        calls = [_valid(call, ids, is_own=bool(own)) for call in message.calls]
        copies.append(AssistantMessage(text=message.text, calls=calls, opaque=own))
    return copies


def _with_pictures(messages: list[HistoryMessage]) -> Iterator[HistoryMessage]:
    for message in messages:
        yield message
        if isinstance(message, AssistantMessage) and (pictures := message.pictures):
            yield replace(pictures, text=f"{_FROM_TOOLS}\n\n{pictures.text}")


def _without_images(message: UserMessage) -> UserMessage:
    return UserMessage(text=f"{_UNSEEN}\n\n{message.text}")


def _in_turns(messages: Iterable[HistoryMessage]) -> Iterator[HistoryMessage]:
    """The messages with roles in turn, as Mistral and many chat templates insist."""
    held: HistoryMessage | None = None
    for message in messages:
        if isinstance(message, UserMessage):
            if isinstance(held, UserMessage):
                text = f"{held.text}\n\n{message.text}"
                held = UserMessage(text=text, images=held.images + message.images)
                continue
        elif not (message.text.strip() or message.calls):
            continue
        elif isinstance(held, AssistantMessage) and not held.calls:
            held = replace(message, text=f"{held.text}\n\n{message.text}".strip())
            continue
        if held:
            yield held
        if isinstance(held, AssistantMessage) and isinstance(message, UserMessage) and held.calls:
            yield AssistantMessage(text="Noted.")
        held = message
    if held:
        yield held


def _valid(call: ToolCall, ids: set[str], *, is_own: bool) -> ToolCall:
    """Servers parse the calls in the history, and a broken one would fail each later request."""
    id = call.id
    if not is_own or not id or id in ids:
        # Nine letters and digits are the one form that every provider accepts.
        id = hashlib.sha256(f"{len(ids)} {id}".encode(errors="replace")).hexdigest()[:9]
    ids.add(id)
    name = _NOT_IN_NAMES.sub("_", call.name[:64]) or "unnamed"
    arguments = call.arguments if isinstance(_parsed(call.arguments), dict) else "{}"
    return replace(call, id=id, name=name, arguments=arguments)


def reports_error(call: ToolCall) -> bool:
    """A call that failed, or was refused, has an object with "error" as its result."""
    result = _parsed(call.result)
    return isinstance(result, dict) and bool(result.get("error"))


def _parsed(text: str) -> Any:
    try:
        return _STRICT_JSON.decode(text)
    except (ValueError, RecursionError):
        return None
