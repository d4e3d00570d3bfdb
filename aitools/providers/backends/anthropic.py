"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from aitools.providers.backends import anthropic_web as web
from aitools.providers.backends.anthropic_reader import AnthropicReader
from aitools.providers.backends.base import OnText
from aitools.providers.backends.history import reports_error
from aitools.providers.backends.reading import Json, ReplyReader
from aitools.providers.backends.sdk import SdkBackend, Workaround
from aitools.providers.clients import anthropic_client
from aitools.providers.messages import (
    AssistantMessage,
    HistoryMessage,
    Request,
    ToolCall,
    UserMessage,
)
from aitools.providers.schemas import closed_schema, function_definition

# This API has no default. Thinking counts towards it.
MAX_TOKENS = 16_000
MAX_PAUSES = 4
_CACHED = {"cache_control": {"type": "ephemeral"}}

# Thinking is signed together with all that came before it. That changes when a chat is
# shortened, a prompt is edited, or a reviewer corrects a call.
NO_EARLIER_BLOCKS = Workaround(
    r"signature.{0,20}thinking|thinking.{0,80}cannot be modified|redacted_thinking.{0,2} block"
    r"|tool.reference|server_tool_use|_tool_result|encrypted_(content|index)",
    lasting=False,
)
# With a fixed thinking budget, a turn that another model began cannot be continued.
NO_THINKING = Workaround(r"must start with a thinking block|expected .?thinking", lasting=False)
# Some models always think. The lowest effort is the nearest that they come to not thinking.
THINKING_STAYS_ON = Workaround(r"thinking\.type\.disabled.{0,3} is not supported")


class AnthropicBackend(SdkBackend):
    sdk = "anthropic"
    path = "/v1/messages"
    has_tool_search = True
    tool_kinds = ("web_search", "web_fetch")
    workarounds = (THINKING_STAYS_ON, NO_THINKING, NO_EARLIER_BLOCKS)

    def check(self) -> list[str]:
        mistakes = super().check()
        if not find_spec("anthropic"):
            mistakes.append('"API": "anthropic" needs: pip install "django-aitools[anthropic]"')
        if self.provider.tool_search not in (True, False, "bm25", "regex"):
            mistakes.append('TOOL_SEARCH must be True, False, "bm25" or "regex".')
        return mistakes

    def get_client(self) -> Any:
        return anthropic_client(self.provider)

    def make_reader(self, request: Request, origin: str, on_text: OnText) -> ReplyReader:
        reader = AnthropicReader(request, origin, on_text)
        reader.starts_afresh = NO_EARLIER_BLOCKS in self.applied
        return reader

    def send(self, body: Json, reader: ReplyReader, deadline: float) -> None:
        assert isinstance(reader, AnthropicReader)
        if NO_THINKING in self.applied:
            body.pop("thinking", None)
        super().send(body, reader, deadline)
        # The service pauses a long run of its own searches, and goes on when given its answer.
        for _pause in range(MAX_PAUSES):
            if not reader.paused_with:
                break
            so_far = {"role": "assistant", "content": reader.paused_with}
            reader.paused_with = []
            super().send({**body, "messages": [*body["messages"], so_far]}, reader, deadline)

    def body(self, request: Request) -> Json:
        body: Json = {"model": request.model, "stream": True, **request.options}
        body.setdefault("max_tokens", self.provider.extra_body.get("max_tokens", MAX_TOKENS))
        output = dict(self.provider.extra_body.get("output_config", {}))
        if effort := body.pop("reasoning_effort", ""):
            is_off = effort == "none" and THINKING_STAYS_ON not in self.applied
            thinking = {"type": "disabled" if is_off else "adaptive"}
            body["thinking"] = self.provider.extra_body.get("thinking", thinking)
            output["effort"] = "low" if effort in ("none", "minimal") else effort
        if request.answer_schema:
            output |= _answer_format(request.answer_schema)
        if output:
            body["output_config"] = output
        if tools := self._tools(request):
            body["tools"] = tools
        # A cache entry holds everything up to its mark, in the order tools, system, messages.
        if request.system:
            body["system"] = [{"type": "text", "text": request.system, **_CACHED}]
        body["messages"] = messages = list(
            self._messages(request, {tool["name"] for tool in tools})
        )
        # The last mark writes this step's entry. The one before finds the previous step's, which
        # the service would look for only twenty blocks back. A lone answer has no next step.
        if tools or len(messages) > 1:
            for message in [message for message in messages if message["role"] == "user"][-2:]:
                message["content"][-1] |= _CACHED
        return body

    def _tools(self, request: Request) -> list[Json]:
        tools = [function_definition(tool) for tool in request.tools]
        tools += [function_definition(t) | {"defer_loading": True} for t in request.deferred_tools]
        for tool in tools:
            tool["input_schema"] = tool.pop("parameters")
        if request.deferred_tools:
            name = f"tool_search_tool_{'regex' if self.provider.tool_search == 'regex' else 'bm25'}"
            tools.append({"type": f"{name}_20251119", "name": name})
        return tools + [web.definition(tool) for tool in request.provider_tools]

    def _messages(self, request: Request, tool_names: set[str]) -> Iterator[Json]:
        first = self._first_replayed(request)
        replayed = [_own_blocks(m) if i >= first else [] for i, m in enumerate(request.messages)]
        for message, own in zip(request.messages, web.paired(replayed, tool_names), strict=True):
            if isinstance(message, UserMessage):
                yield {"role": "user", "content": _user_blocks(message)}
                continue
            yield {"role": "assistant", "content": _assistant_blocks(message, own)}
            if message.calls:
                yield {"role": "user", "content": [_result_block(call) for call in message.calls]}

    def _first_replayed(self, request: Request) -> int:
        """The first message whose thinking and searches the service will take back."""
        if NO_EARLIER_BLOCKS in self.applied:
            return len(request.messages)
        offered = {tool.name for tool in (*request.tools, *request.deferred_tools)}
        first = 0
        for index, message in enumerate(request.messages):
            if isinstance(message, AssistantMessage):
                if message.opaque.get("starts_afresh"):
                    first = index
                found = _found_tools(message.opaque.get("blocks", []))
                if found and not (request.deferred_tools and found <= offered):
                    first = index + 1
        return first


def _answer_format(schema: Json) -> Json:
    from anthropic import transform_schema

    # It moves the keywords that the service refuses, such as "minimum", into descriptions.
    return {"format": {"type": "json_schema", "schema": transform_schema(closed_schema(schema))}}


def _user_blocks(message: UserMessage) -> list[Json]:
    blocks: list[Json] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": image.media_type, "data": image.as_base64()},
        }
        for image in message.images
    ]
    # A blank text is refused, and so is a message without blocks.
    if message.text.strip() or not blocks:
        blocks.append({"type": "text", "text": message.text if message.text.strip() else "…"})
    return blocks


def _own_blocks(message: HistoryMessage) -> list[Json]:
    """The blocks as the service wrote them, if they still match the message."""
    if isinstance(message, UserMessage):
        return []
    own = message.opaque.get("blocks", [])
    return own if sum(block["type"] == "tool_use" for block in own) == len(message.calls) else []


def _assistant_blocks(message: AssistantMessage, own: list[Json]) -> list[Json]:
    if not own:
        own = [{"type": "text", "text": message.text}] * bool(message.text.strip())
        own += [{"type": "tool_use"}] * len(message.calls)
    calls = ({"id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in message.calls)
    return [block | next(calls) if block["type"] == "tool_use" else block for block in own]


def _result_block(call: ToolCall) -> Json:
    block = {"type": "tool_result", "tool_use_id": call.id, "content": call.result}
    return {**block, "is_error": True} if reports_error(call) else block


def _found_tools(blocks: list[Json]) -> set[str]:
    results = (block["content"] for block in blocks if block["type"] == "tool_search_tool_result")
    return {tool["tool_name"] for result in results for tool in result.get("tool_references", ())}
