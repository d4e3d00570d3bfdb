"""What the strictest providers demand of a request, all at once."""

import json
import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

_SHARED_FIELDS = {"model", "stream", "tools", "tool_choice", "temperature", "top_p"}
_CHAT_FIELDS = _SHARED_FIELDS | {"messages", "stream_options", "max_tokens", "reasoning_effort"}
_RESPONSES_FIELDS = _SHARED_FIELDS | {
    *("input", "instructions", "store", "include", "max_output_tokens", "reasoning")
}
_MESSAGE_FIELDS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "reasoning_content", "reasoning_details"},
    "tool": {"role", "content", "tool_call_id"},
}
_MAY_FOLLOW = {
    "": {"system", "user"},
    "system": {"user"},
    "user": {"assistant"},
    "assistant": {"user", "tool"},
    "tool": {"tool", "assistant"},
}
_ITEM_FIELDS = {
    "message": {"role", "content", "phase"},
    "function_call": {"call_id", "name", "arguments", "namespace"},
    "function_call_output": {"call_id", "output"},
    "reasoning": {"summary", "content", "encrypted_content"},
    "tool_search_call": {"call_id", "execution", "arguments"},
    "tool_search_output": {"call_id", "execution", "tools"},
}


class Violation(Exception):
    """A real provider would refuse the request."""


def check_chat(body: Json) -> None:
    _check_body(body, _CHAT_FIELDS)
    functions = [tool["function"] for tool in body.get("tools", ())]
    _require(len(functions) <= 128, "There are more than 128 tools.")
    _check_functions(functions, set())
    calls, previous = _Calls(), ""
    for message in body["messages"]:
        role = message["role"]
        _require(role in _MAY_FOLLOW[previous], f"Unexpected role {role!r} after {previous!r}.")
        _only(message, _MESSAGE_FIELDS[role])
        if role == "tool":
            calls.answer(message["tool_call_id"], message["content"])
        else:
            calls.require_answered()
            _require(message.get("content") or message.get("tool_calls"), f"Empty {role} message.")
        for call in message.get("tool_calls", ()):
            _only(call, {"id", "type", "function", "extra_content"})
            calls.open(call["id"], call["function"])
        previous = role
    calls.require_answered()
    _require(previous in ("user", "tool"), "The last message must be a user's or a tool's.")


def check_responses(body: Json) -> None:
    _check_body(body, _RESPONSES_FIELDS)
    _require(body.get("store") is False, "The provider would store the conversation.")
    functions = [tool for tool in body.get("tools", ()) if tool["type"] != "tool_search"]
    _check_functions(functions, {"type", "defer_loading"})
    _require(all("strict" in tool for tool in functions), "A tool does not say if it is strict.")
    if any(tool.get("defer_loading") for tool in functions):
        _require({"type": "tool_search"} in body["tools"], "Deferred tools need tool_search.")
    _require(body["input"], "The input is empty.")
    calls = _Calls()
    for item in body["input"]:
        kind = item.get("type", "message")
        _only(item, _ITEM_FIELDS[kind] | {"type", "id", "status"})
        _require(None not in item.values(), f"A field of a {kind} is null.")
        if kind == "function_call":
            calls.open(item["call_id"], item)
        elif kind == "function_call_output":
            calls.answer(item["call_id"], item["output"])
        elif kind == "reasoning":
            _require(item.get("encrypted_content"), "A reasoning item was not found.")
        elif item.get("role") == "user":
            calls.require_answered()
    calls.require_answered()


class _Calls:
    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.waiting: list[str] = []

    def open(self, call_id: str, function: Json) -> None:
        _require(call_id and call_id not in self.seen, f"Empty or repeated call id {call_id!r}.")
        _check_name(function["name"])
        arguments = json.loads(function["arguments"])
        _require(isinstance(arguments, dict), f"The arguments of {call_id} are not an object.")
        self.seen.add(call_id)
        self.waiting.append(call_id)

    def answer(self, call_id: str, result: Any) -> None:
        _require(self.waiting[:1] == [call_id], f"The result for {call_id} is out of place.")
        _require(isinstance(result, str), f"The result for {call_id} is not a string.")
        del self.waiting[0]

    def require_answered(self) -> None:
        _require(not self.waiting, f"Calls without a result: {', '.join(self.waiting)}.")


def _check_body(body: Json, fields: set[str]) -> None:
    _only(body, fields)
    _require(body.get("model"), "There is no model.")
    _require(body.get("stream") is True, "The scripted server only streams.")
    _require(body.get("tools") != [], "The list of tools is empty.")
    _require(None not in body.values(), "An option is null.")


def _check_functions(functions: Iterable[Json], more_fields: set[str]) -> None:
    names = set()
    for function in functions:
        _only(function, {"name", "description", "parameters", "strict"} | more_fields)
        name = function["name"]
        _check_name(name)
        _require(name not in names, f"Two tools are named {name}.")
        _require(function["parameters"]["type"] == "object", f"{name} does not take an object.")
        names.add(name)


def _check_name(name: str) -> None:
    _require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"Invalid tool name {name!r}.")


def _only(value: Json, fields: set[str]) -> None:
    unknown = value.keys() - fields
    _require(not unknown, f"Unknown fields: {', '.join(sorted(unknown))}.")


def _require(condition: Any, message: str) -> None:
    if not condition:
        raise Violation(message)
