"""Keeps a request inside the model's context. The stored conversation stays whole."""

import json

from aitools.providers import AssistantMessage, HistoryMessage, ToolCall, UserMessage

# Low for English prose, and about right for JSON, markup and German.
CHARACTERS_PER_TOKEN = 3
IMAGE_SIZE = 1000 * CHARACTERS_PER_TOKEN
LEFT_OUT = json.dumps({"note": "This old result was left out to save space."})
# More is cut than must be, so that the next steps can keep the same prefix.
_SLACK = 0.8
_WORTH_CUTTING = 200
_LONG_ARGUMENTS = 2000


def size_of(messages: list[HistoryMessage]) -> int:
    size = 0
    for message in messages:
        size += len(message.text)
        if isinstance(message, UserMessage):
            size += IMAGE_SIZE * len(message.images)
        else:
            size += message.pages_size
            size += size_of([message.pictures]) if message.pictures else 0
            for call in message.calls:
                size += len(call.name) + len(call.arguments) + len(call.result)
    return size


def shorten(messages: list[HistoryMessage], room: int) -> bool:
    """Cut in place toward `room` characters, and say whether anything was cut.

    Old results and web pages go first, then whole old turns, then the ends of the newest results.
    """
    size = size_of(messages)
    if size <= room:
        return False
    excess = size - int(room * _SLACK)
    for cut in (_drop_old_results, _drop_old_pages, _drop_old_turns, _trim_newest_results):
        if excess > 0:
            excess -= cut(messages, excess)
    return size_of(messages) < size


def _calls_in(messages: list[HistoryMessage]) -> list[ToolCall]:
    return [call for step in messages if isinstance(step, AssistantMessage) for call in step.calls]


def _drop_old_results(messages: list[HistoryMessage], excess: int) -> int:
    saved = 0
    for call in _calls_in(messages[:-1]):
        if saved >= excess:
            break
        if len(call.result) > _WORTH_CUTTING:
            saved += len(call.result) - len(LEFT_OUT)
            call.result = LEFT_OUT
        saved += _drop_long_arguments(call)
    return saved


def _drop_old_pages(messages: list[HistoryMessage], excess: int) -> int:
    saved = 0
    for step in messages[:-1]:
        if saved < excess and isinstance(step, AssistantMessage) and step.pages_size:
            saved += step.pages_size
            step.opaque = {}
    return saved


def _drop_old_turns(messages: list[HistoryMessage], excess: int) -> int:
    starts = [index for index, message in enumerate(messages) if isinstance(message, UserMessage)]
    saved = first_kept = 0
    for start in starts[1:]:
        if saved >= excess:
            break
        saved += size_of(messages[first_kept:start])
        first_kept = start
    del messages[:first_kept]
    return saved


def _trim_newest_results(messages: list[HistoryMessage], excess: int) -> int:
    calls = _calls_in(messages[-1:])
    saved = sum(_drop_long_arguments(call) for call in calls)
    long_calls = [call for call in calls if len(call.result) > _WORTH_CUTTING]
    if saved >= excess or not long_calls:
        return saved
    share = max(0, 1 - (excess - saved) / sum(len(call.result) for call in long_calls))
    for call in long_calls:
        start = call.result[: max(int(len(call.result) * share), _WORTH_CUTTING // 2)]
        trimmed = f"{start}… (cut to fit; ask for less at a time)"
        if len(trimmed) < len(call.result):
            saved += len(call.result) - len(trimmed)
            call.result = trimmed
    return saved


def _drop_long_arguments(call: ToolCall) -> int:
    if (size := len(call.arguments)) <= _LONG_ARGUMENTS:
        return 0
    call.arguments = "{}"
    return size - len(call.arguments)
