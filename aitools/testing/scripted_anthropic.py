"""Anthropic's Messages API on the scripted server: what it demands, and how it streams."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator

from aitools.testing.scripted_rules import (
    Calls,
    Json,
    check_body,
    check_closed,
    check_domains,
    check_name,
    check_parameters,
    only,
    require,
)
from aitools.testing.scripted_steps import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Answer,
    Event,
    WebUse,
    halves,
)

_FIELDS = {"model", "stream", "max_tokens", "messages", "system", "tools", "tool_choice"}
_FIELDS |= {"temperature", "top_p", "thinking", "output_config"}
_SEARCH_TOOLS = ("tool_search_tool_bm25", "tool_search_tool_regex")
_WEB_TOOL_FIELDS = {
    "web_search_20250305": {"max_uses", "allowed_domains", "user_location"},
    "web_fetch_20250910": {"max_uses", "allowed_domains", "max_content_tokens", "citations"},
}
_BLOCK_FIELDS = {
    "system": {"text": {"text", "cache_control"}},
    "user": {
        "text": {"text", "cache_control"},
        "image": {"source", "cache_control"},
        "tool_result": {"tool_use_id", "content", "is_error", "cache_control"},
    },
    "assistant": {
        "text": {"text", "citations", "cache_control"},
        "thinking": {"thinking", "signature"},
        "redacted_thinking": {"data"},
        "tool_use": {"id", "name", "input", "caller", "cache_control"},
        "server_tool_use": {"id", "name", "input", "caller"},
        "tool_search_tool_result": {"tool_use_id", "content"},
        "web_search_tool_result": {"tool_use_id", "content", "caller"},
        "web_fetch_tool_result": {"tool_use_id", "content", "caller"},
    },
}


def signature_of(thinking: str) -> str:
    return hashlib.sha256(thinking.encode()).hexdigest()


def check_messages(body: Json) -> None:
    check_body(body, _FIELDS)
    require(type(body.get("max_tokens")) is int, "max_tokens is required.")
    _check_output(body.get("output_config", {}))
    tools = body.get("tools", [])
    names = _check_tools(tools)
    blocks = _blocks("system", body["system"]) if "system" in body else []
    calls, previous = Calls(), "assistant"
    for message in body["messages"]:
        only(message, {"role", "content"})
        role = message["role"]
        require({role, previous} == {"user", "assistant"}, f"Unexpected role {role!r}.")
        for block in (content := _blocks(role, message["content"])):
            _check_block(block, names)
            if block["type"] == "tool_result":
                calls.answer(block["tool_use_id"], block["content"])
            elif role == "user":
                calls.require_answered()  # Results come before anything else.
            elif block["type"] == "tool_use":
                calls.open(block["id"], block["name"], block["input"])
        if role == "user":
            calls.require_answered()
        blocks, previous = blocks + content, role
    calls.require_answered()
    _check_server_uses(body["messages"], names)
    resumes = blocks and blocks[-1]["type"].endswith(("server_tool_use", "_tool_result"))
    require(previous == "user" or resumes, "The last message must be a user's.")
    marks = sum("cache_control" in item for item in (*tools, *blocks))
    require(marks <= 4, "At most 4 blocks may have cache_control.")


def _check_server_uses(messages: list[Json], tool_names: set[str]) -> None:
    """A use may stay open only until the next step, which our results or a pause lead to."""
    waiting: dict[str, str] = {}
    for message in messages:
        earlier = set(waiting)
        for block in (blocks := _blocks(message["role"], message["content"])):
            if block["type"] == "server_tool_use":
                waiting[block["id"]] = block["name"]
            elif block["type"].endswith("_tool_result"):
                require(
                    waiting.pop(block["tool_use_id"], None), "A result lacks its server_tool_use."
                )
        if any(block["type"] != "tool_result" for block in blocks):
            require(earlier.isdisjoint(waiting), "A server_tool_use lacks its result.")
    require(tool_names.issuperset(waiting.values()), "An open server_tool_use lacks its tool.")


def _check_output(config: Json) -> None:
    only(config, {"effort", "format"})
    efforts = ("low", "medium", "high", "xhigh", "max")
    require(config.get("effort", "low") in efforts, "There is no such effort.")
    if "format" in config:
        only(config["format"], {"type", "schema"})
        check_closed(config["format"]["schema"], all_required=False)


def _check_tools(tools: list[Json]) -> set[str]:
    names = {tool["name"] for tool in tools}
    require(len(names) == len(tools), "Two tools have one name.")
    for tool in tools:
        if tool["name"] in _SEARCH_TOOLS:
            require(tool.get("type") == f"{tool['name']}_20251119", "Unknown kind of search.")
            continue
        if fields := _WEB_TOOL_FIELDS.get(tool.get("type", "")):
            only(tool, {"type", "name", *fields})
            require(tool["name"] == tool["type"].rpartition("_")[0], "A web tool is misnamed.")
            if "allowed_domains" in tool:
                check_domains(tool["allowed_domains"])
            continue
        only(tool, {"name", "description", "input_schema", "defer_loading", "cache_control"})
        check_name(tool["name"])
        check_parameters(tool["name"], tool["input_schema"])
        if tool.get("defer_loading"):
            require(names.intersection(_SEARCH_TOOLS), "Deferred tools need a search tool.")
            require("cache_control" not in tool, "A deferred tool cannot be cached.")
    return names


def _blocks(role: str, content: str | list[Json]) -> list[Json]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    require(blocks, f"Empty {role} message.")
    for block in blocks:
        kind = block["type"]
        require(kind in _BLOCK_FIELDS[role], f"A {role} message cannot hold {kind}.")
        only(block, {"type", *_BLOCK_FIELDS[role][kind]})
        require(kind != "text" or block["text"].strip(), "A text block is blank.")
    return blocks


def _check_block(block: Json, tool_names: set[str]) -> None:
    match block["type"]:
        case "thinking":
            is_signed = block.get("signature") == signature_of(block["thinking"])
            require(is_signed, "Invalid `signature` in `thinking` block.")
        case "text":
            for citation in block.get("citations", ()):
                is_signed = citation.get("encrypted_index") == signature_of(citation["url"])
                require(is_signed, "Invalid `encrypted_index` in a citation.")
        case "web_search_tool_result" if isinstance(block["content"], list):
            for page in block["content"]:
                only(page, {"type", "url", "title", "encrypted_content", "page_age"})
                is_signed = page.get("encrypted_content") == signature_of(page["url"])
                require(is_signed, "Invalid `encrypted_content` in a search result.")
        case "tool_use":
            require(re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]), "Invalid call id.")
        case "image":
            kinds = ("image/jpeg", "image/png", "image/gif", "image/webp")
            require(block["source"]["media_type"] in kinds, "Unknown kind of image.")
            base64.b64decode(block["source"]["data"], validate=True)
        case "tool_search_tool_result":
            for reference in block["content"].get("tool_references", ()):
                name = reference["tool_name"]
                require(name in tool_names, f"Tool reference {name!r} not found.")


def _found(use: WebUse) -> Json | list[Json]:
    if use.error:
        return {"type": f"{use.kind}_tool_result_error", "error_code": use.error}
    if use.kind == "web_search":
        return [
            {"type": "web_search_result", "url": url, "title": title}
            | {"encrypted_content": signature_of(url)}
            for url, title in use.pages.items()
        ]
    [(url, title)] = use.pages.items()
    source = {"type": "text", "media_type": "text/plain", "data": f"The text of {title}."}
    document = {"type": "document", "title": title, "source": source}
    return {"type": "web_fetch_result", "url": url, "content": document}


class MessagesEvents:
    """An answer as the Messages API streams it. `number` keeps ids apart."""

    def __init__(self, answer: Answer, number: int, body: Json) -> None:
        self.answer, self.number, self.body = answer, number, body
        self.index = -1

    def opening(self) -> Iterator[Event]:
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        message = {"id": f"msg_{self.number}", "type": "message", "role": "assistant"}
        message |= {"model": self.body["model"]}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        yield {"type": "ping"}
        if thinking := self.answer.thinking:
            yield self._start(type="thinking", thinking="", signature="")
            for half in halves(thinking):
                yield self._delta(type="thinking_delta", thinking=half)
            yield self._delta(type="signature_delta", signature=signature_of(thinking))
            yield self._stop()
        for index, use in enumerate(self.answer.web):
            id = f"srvtoolu_{self.number}_{index}"
            yield self._start(type="server_tool_use", id=id, name=use.kind, input={})
            for half in halves(json.dumps(use.arguments)):
                yield self._delta(type="input_json_delta", partial_json=half)
            yield self._stop()
            yield self._start(type=f"{use.kind}_tool_result", tool_use_id=id, content=_found(use))
            yield self._stop()
        if self.answer.pieces:
            yield self._start(type="text", text="")
            for url, title in self.answer.cited:
                citation = {"type": "web_search_result_location", "url": url, "title": title}
                citation |= {"cited_text": title, "encrypted_index": signature_of(url)}
                yield self._delta(type="citations_delta", citation=citation)

    def text(self, piece: str) -> Event:
        return self._delta(type="text_delta", text=piece)

    def calls(self) -> Iterator[Event]:
        if self.answer.pieces:
            yield self._stop()
        for index, (name, arguments) in enumerate(self.answer.calls):
            yield self._start(
                type="tool_use", id=f"toolu_{self.number}_{index}", name=name, input={}
            )
            for half in halves(arguments):
                yield self._delta(type="input_json_delta", partial_json=half)
            yield self._stop()

    def ending(self) -> Iterator[Event]:
        reason = "tool_use" if self.answer.calls else "end_turn"
        delta = {"stop_reason": "max_tokens" if self.answer.ending == "truncated" else reason}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}

    def _start(self, **block: object) -> Event:
        self.index += 1
        return {"type": "content_block_start", "index": self.index, "content_block": block}

    def _delta(self, **delta: object) -> Event:
        return {"type": "content_block_delta", "index": self.index, "delta": delta}

    def _stop(self) -> Event:
        return {"type": "content_block_stop", "index": self.index}
