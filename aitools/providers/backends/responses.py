"""OpenAI's Responses API, used without storing anything at the provider."""

from collections.abc import Iterator, Sequence

from aitools.providers.backends import responses_web as web
from aitools.providers.backends.base import OnText
from aitools.providers.backends.reading import ITEM_SIZE, Json, ReplyReader, arguments_as_text
from aitools.providers.backends.sdk import SdkBackend, Workaround
from aitools.providers.failures import ReportedFailure
from aitools.providers.messages import (
    AssistantMessage,
    ProviderTool,
    Reply,
    Request,
    ToolCall,
    UserMessage,
)
from aitools.providers.schemas import function_definition, openai_format

# A model that does not reason, such as gpt-4o, refuses to be asked for its reasoning. On Azure
# a model's name is whatever its owner chose, so only the refusal tells.
NO_ENCRYPTED_REASONING = Workaround(
    r"encrypted.content.{0,40}(not |un)supported|reasoning\.encrypted_content|[\"'`]include[\"'`\[]"
)
# Reasoning that was encrypted for another account, as after a change of key.
NO_EARLIER_REASONING = Workaround(
    r"invalid_encrypted_content|required .{0,20}(reasoning|following).{0,2} item"
    r"|item with id .{0,100} not found",
    lasting=False,
)


class ResponsesBackend(SdkBackend):
    path = "/responses"
    has_tool_search = True
    tool_kinds = ("web_search", "web_fetch")
    workarounds = (NO_ENCRYPTED_REASONING, NO_EARLIER_REASONING)

    def check(self) -> list[str]:
        if isinstance(self.provider.tool_search, str):
            return [*super().check(), "TOOL_SEARCH must be True or False for this API."]
        return super().check()

    def tool_refusal(self, tool: ProviderTool, tools: Sequence[ProviderTool]) -> str:
        return web.refusal(tool, tools)

    def make_reader(self, request: Request, origin: str, on_text: OnText) -> ReplyReader:
        return ResponsesReader(request, origin, on_text)

    def body(self, request: Request) -> Json:
        body: Json = {"model": request.model, "stream": True, "store": False, **request.options}
        if NO_ENCRYPTED_REASONING not in self.applied:
            body["include"] = ["reasoning.encrypted_content"]
        if request.provider_tools:
            body.setdefault("include", []).append("web_search_call.action.sources")
            body["max_tool_calls"] = sum(tool.max_uses for tool in request.provider_tools)
        if "max_tokens" in body:
            body["max_output_tokens"] = body.pop("max_tokens")
        if "reasoning_effort" in body:
            body["reasoning"] = {"effort": body.pop("reasoning_effort")}
        if request.system:
            body["instructions"] = request.system
        body["input"] = items = []
        for message in request.messages:
            if isinstance(message, UserMessage):
                items.append({"role": "user", "content": _user_content(message)})
            else:
                items.extend(self._assistant_items(message))
        if tools := _tools(request):
            body["tools"] = tools
        if request.answer_schema:
            named = openai_format(request.answer_schema)
            body["text"] = {"format": {"type": "json_schema", **named}}
        return body

    def _assistant_items(self, message: AssistantMessage) -> Iterator[Json]:
        items = message.opaque.get("items", [])
        if NO_EARLIER_REASONING in self.applied:
            items = [item for item in items if item["type"] != "web_search_call"]
            items = _replayable([{**item, "encrypted_content": None} for item in items])
        kinds = [item["type"] for item in items]
        lacks_text = message.text and "message" not in kinds
        if lacks_text or kinds.count("function_call") != len(message.calls):
            text = {"type": "message", "role": "assistant", "content": message.text}
            items = [text] * bool(message.text) + [{"type": "function_call"}] * len(message.calls)
        calls = iter(message.calls)
        for item in items:
            if item["type"] == "function_call":
                call = next(calls)
                item = {**item, "call_id": call.id, "name": call.name, "arguments": call.arguments}
            yield item
        for call in message.calls:
            yield {"type": "function_call_output", "call_id": call.id, "output": call.result}


def _tools(request: Request) -> list[Json]:
    # Without "strict": false, this API would make every optional argument required.
    function = {"type": "function", "strict": False}
    tools = [function | function_definition(tool) for tool in request.tools]
    if request.deferred_tools:
        deferred = function | {"defer_loading": True}
        tools += [deferred | function_definition(tool) for tool in request.deferred_tools]
        tools.append({"type": "tool_search"})
    return tools + web.definitions(request.provider_tools)


def _user_content(message: UserMessage) -> str | list[Json]:
    if not message.images:
        return message.text
    images = [
        {"type": "input_image", "image_url": image.as_url(), "detail": "auto"}
        for image in message.images
    ]
    return [{"type": "input_text", "text": message.text}, *images]


class ResponsesReader(ReplyReader):
    def __init__(self, request: Request, origin: str, on_text: OnText) -> None:
        super().__init__(request, origin, on_text)
        self.items: list[Json] = []
        self.streamed = 0
        """Characters of the unfinished item that are counted already."""
        self.text_was_streamed = False
        self.has_failed = False

    def read(self, event: Json) -> None:
        kind = event.get("type", "")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.streamed += len(event["delta"])
            self.text_was_streamed = True
            self.add_text(event["delta"])
        elif kind.endswith(".delta"):
            self.streamed += len(event["delta"])
            self.count(len(event["delta"]))
        elif kind == "response.output_item.added":
            self._begin_item(event["item"])
        elif kind == "response.output_item.done":
            self._read_item(event["item"])
        elif kind in ("response.completed", "response.incomplete"):
            self._read_end(event["response"], kind)
        elif kind == "response.failed":
            if error := event["response"].get("error"):
                raise ReportedFailure(error)
            self.has_failed = True  # Azure gives the reason in the next event.
        elif kind == "error" or event.get("error"):
            raise ReportedFailure(event.get("error") or event)

    def _begin_item(self, item: Json) -> None:
        if item["type"] == "message":
            self.starts_paragraph = True
        elif item["type"] == "web_search_call":
            self.add_use(web.use_of(item, self.request.provider_tools, has_ended=False))

    def _read_item(self, item: Json) -> None:
        self.count(max(ITEM_SIZE, len(str(item)) - self.streamed))
        if item["type"] == "message":
            if not self.text_was_streamed:
                for part in item["content"]:
                    self.add_text(part.get("text") or part.get("refusal") or "")
            self.text_was_streamed, self.starts_paragraph = False, True
            self.sources += web.cited_in(item)
        elif item["type"] == "web_search_call":
            self.add_use(web.use_of(item, self.request.provider_tools, has_ended=True))
            item = web.replayable(item)
        self.streamed = 0
        self.items.append(item)

    def _read_end(self, response: Json, kind: str) -> None:
        if not self.items:
            for item in response.get("output") or ():
                self._read_item(item)
        self.read_openai_usage(response.get("usage") or {}, "input", "output")
        if kind == "response.completed":
            self.finish_reason = "stop"
        elif (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            self.finish_reason = "content_filter"
        else:
            self.finish_reason = "length"

    def reply(self) -> Reply:
        if self.has_failed:
            raise ReportedFailure("")
        return super().reply()

    def collected(self) -> tuple[list[ToolCall], Json]:
        calls = [
            ToolCall(
                id=str(item.get("call_id") or ""),
                name=str(item.get("name") or ""),
                arguments=arguments_as_text(item.get("arguments")),
            )
            for item in self.items
            if item["type"] == "function_call"
        ]
        # An unfinished step may end in reasoning, which is refused without the item that follows.
        return calls, {"items": _replayable(self.items)} if self.finish_reason == "stop" else {}


def _replayable(items: list[Json]) -> list[Json]:
    """The output in the form that the API takes back as input."""
    # Nothing is stored there, so reasoning can only come back encrypted.
    kept = [item for item in items if item["type"] != "reasoning" or item.get("encrypted_content")]
    # A call's arguments stay with the call, where the reviewer may correct them.
    left_out = {"created_by"}
    if len(kept) < len(items):
        left_out.add("id")  # With its id, an item is refused for lack of its reasoning.
        kept = [item for item in kept if item["type"] != "web_search_call"]  # It needs its id.
    cleaned = []
    for item in kept:
        dropped = left_out | {"arguments"} if item["type"] == "function_call" else left_out
        if item["type"] == "reasoning":
            dropped = {"created_by"}
        cleaned.append({k: v for k, v in item.items() if v is not None and k not in dropped})
    return cleaned
