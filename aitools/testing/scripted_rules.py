"""What the strictest providers demand of a request, all at once."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]

_SHARED_FIELDS = {"model", "stream", "tools", "tool_choice", "temperature", "top_p"}
_CHAT_FIELDS = _SHARED_FIELDS | {
    *("messages", "stream_options", "max_tokens", "reasoning_effort", "response_format")
}
_RESPONSES_FIELDS = _SHARED_FIELDS | {
    *("input", "instructions", "store", "include", "max_output_tokens", "reasoning", "text"),
    "max_tool_calls",
}
_MESSAGE_FIELDS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {
        "role",
        "content",
        "tool_calls",
        "reasoning",
        "reasoning_content",
        "reasoning_details",
    },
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
    "web_search_call": {"action"},
}
_WEB_ACTION_FIELDS = {
    "search": {"query", "queries"},
    "open_page": {"url"},
    "find_in_page": {"url", "pattern"},
}


class Violation(Exception):
    """A real provider would refuse the request."""


def check_chat(body: Json) -> None:
    check_body(body, _CHAT_FIELDS)
    functions = [tool["function"] for tool in body.get("tools", ())]
    require(len(functions) <= 128, "There are more than 128 tools.")
    _check_functions(functions, set())
    if "response_format" in body:
        _check_format(body["response_format"]["json_schema"])
    calls, previous = Calls(), ""
    for message in body["messages"]:
        role = message["role"]
        require(role in _MAY_FOLLOW[previous], f"Unexpected role {role!r} after {previous!r}.")
        only(message, _MESSAGE_FIELDS[role])
        if role == "tool":
            calls.answer(message["tool_call_id"], message["content"])
        else:
            calls.require_answered()
            require(message.get("content") or message.get("tool_calls"), f"Empty {role} message.")
        for call in message.get("tool_calls", ()):
            only(call, {"id", "type", "function", "extra_content"})
            function = call["function"]
            calls.open(call["id"], function["name"], json.loads(function["arguments"]))
        previous = role
    calls.require_answered()
    require(previous in ("user", "tool"), "The last message must be a user's or a tool's.")


def check_responses(body: Json) -> None:
    check_body(body, _RESPONSES_FIELDS)
    require(body.get("store") is False, "The provider would store the conversation.")
    includes = {"reasoning.encrypted_content", "web_search_call.action.sources"}
    require(includes.issuperset(body.get("include", ())), "That cannot be included.")
    tools = [tool for tool in body.get("tools", ()) if tool["type"] != "tool_search"]
    _check_web_search([tool for tool in tools if tool["type"] == "web_search"])
    functions = [tool for tool in tools if tool["type"] != "web_search"]
    _check_functions(functions, {"type", "defer_loading"})
    require(all("strict" in tool for tool in functions), "A tool does not say if it is strict.")
    if any(tool.get("defer_loading") for tool in functions):
        require({"type": "tool_search"} in body["tools"], "Deferred tools need tool_search.")
    if "text" in body:
        _check_format(body["text"]["format"])
    require(body["input"], "The input is empty.")
    calls = Calls()
    for item in body["input"]:
        kind = item.get("type", "message")
        require(kind in _ITEM_FIELDS, f"The scripted server takes no {kind}.")
        only(item, _ITEM_FIELDS[kind] | {"type", "id", "status"})
        require(None not in item.values(), f"A field of a {kind} is null.")
        if kind == "function_call":
            calls.open(item["call_id"], item["name"], json.loads(item["arguments"]))
        elif kind == "function_call_output":
            calls.answer(item["call_id"], item["output"])
        elif kind == "reasoning":
            require(item.get("encrypted_content"), "A reasoning item was not found.")
        elif kind == "web_search_call":
            require({"id", "status", "action"} <= item.keys(), "A web search is incomplete.")
            only(item["action"], {"type", *_WEB_ACTION_FIELDS[item["action"]["type"]]})
        elif item.get("role") == "user":
            calls.require_answered()
    calls.require_answered()


def _check_web_search(tools: list[Json]) -> None:
    require(len(tools) <= 1, "There are two web searches.")
    for tool in tools:
        only(tool, {"type", "filters", "user_location", "search_context_size"})
        if "filters" in tool:
            only(tool["filters"], {"allowed_domains"})
            check_domains(tool["filters"]["allowed_domains"])


def check_domains(domains: list[str]) -> None:
    require(isinstance(domains, list) and 0 < len(domains) <= 100, "Give 1 to 100 domains.")
    for domain in domains:
        require(re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", domain), f"Invalid domain {domain!r}.")


def require_web_tool(body: Json, kind: str) -> None:
    """A script may use only what the request has offered. OpenAI's search also opens pages."""
    types = [tool.get("type", "") for tool in body.get("tools", ())]
    is_offered = any(name == "web_search" or name.startswith(f"{kind}_") for name in types)
    require(is_offered, f"The script uses {kind}, which the request does not offer.")


class Calls:
    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.waiting: list[str] = []

    def open(self, call_id: str, name: str, arguments: Any) -> None:
        require(call_id and call_id not in self.seen, f"Empty or repeated call id {call_id!r}.")
        check_name(name)
        require(isinstance(arguments, dict), f"The arguments of {call_id} are not an object.")
        self.seen.add(call_id)
        self.waiting.append(call_id)

    def answer(self, call_id: str, result: Any) -> None:
        require(self.waiting[:1] == [call_id], f"The result for {call_id} is out of place.")
        require(isinstance(result, str), f"The result for {call_id} is not a string.")
        del self.waiting[0]

    def require_answered(self) -> None:
        require(not self.waiting, f"Calls without a result: {', '.join(self.waiting)}.")


def check_body(body: Json, fields: set[str]) -> None:
    only(body, fields)
    require(body.get("model"), "There is no model.")
    require(body.get("stream") is True, "The scripted server only streams.")
    require(body.get("tools") != [], "The list of tools is empty.")
    require(None not in body.values(), "An option is null.")


def _check_functions(functions: Iterable[Json], more_fields: set[str]) -> None:
    names = set()
    for function in functions:
        only(function, {"name", "description", "parameters", "strict"} | more_fields)
        name = function["name"]
        check_name(name)
        require(name not in names, f"Two tools are named {name}.")
        check_parameters(name, function["parameters"])
        names.add(name)


def check_parameters(name: str, schema: Json) -> None:
    require(schema["type"] == "object", f"{name} does not take an object.")
    combines = schema.keys() & {"allOf", "anyOf", "oneOf", "enum", "not"}
    require(not combines, f"{name} has {', '.join(combines)} at the top of its schema.")
    for part in _parts(schema):
        is_bare_array = part.get("type") == "array" and not isinstance(part.get("items"), dict)
        require(not is_bare_array, f"{name} has an array without items.")
        if "enum" in part:
            require("type" in part, f"{name} has an enum without a type.")
            require("" not in part["enum"], f"{name} has an empty string in an enum.")


def _check_format(format: Json) -> None:
    check_name(format["name"])
    require(format["schema"]["type"] == "object", "The answer's schema is not of an object.")
    if format.get("strict"):
        check_closed(format["schema"], all_required=True)


def check_closed(schema: Json, *, all_required: bool) -> None:
    for part in _parts(schema):
        if part.get("type") == "object":
            require(part.get("additionalProperties") is False, "The schema has an open object.")
            optional = part.get("properties", {}).keys() - set(part.get("required", ()))
            require(not (all_required and optional), "A strict schema has optional properties.")


def _parts(schema: Any) -> Iterator[Json]:
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for part in (*inner, *schema.get("anyOf", ()), schema.get("items")):
        yield from _parts(part)


def check_name(name: str) -> None:
    require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"Invalid tool name {name!r}.")


def only(value: Json, fields: set[str]) -> None:
    unknown = value.keys() - fields
    require(not unknown, f"Unknown fields: {', '.join(sorted(unknown))}.")


def require(condition: Any, message: str) -> None:
    if not condition:
        raise Violation(message)
