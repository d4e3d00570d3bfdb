"""The Responses API, used without storing anything at the provider."""

from collections.abc import Callable, Iterator
from typing import Any

from aitools.providers.definitions import function_members
from aitools.providers.messages import AssistantMessage, Request, ToolCall, UserMessage
from aitools.providers.provider import Provider
from aitools.providers.step import (
    ITEM_SIZE,
    Step,
    StreamFailure,
    arguments_as_text,
    arguments_to_send,
    name_to_send,
)

Item = dict[str, Any]


class ResponsesStep(Step):
    path = "/responses"

    def __init__(self, provider: Provider, request: Request, on_text: Callable[[str], None]):
        super().__init__(provider, request, on_text)
        self.items: list[Item] = []
        self.streamed = 0
        """Characters of the unfinished item that are counted already."""

    # Sending.

    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            **self.request.options,
        }
        if "max_tokens" in body:
            body["max_output_tokens"] = body.pop("max_tokens")
        if "reasoning_effort" in body:
            body["reasoning"] = {"effort": body.pop("reasoning_effort")}
        if self.request.system:
            body["instructions"] = self.request.system
        body["input"] = items = []
        for message in self.history():
            if isinstance(message, UserMessage):
                items.append({"role": "user", "content": self._user_content(message)})
            else:
                items.extend(self._assistant_items(message))
        return body

    def tools(self) -> list[str]:
        # Without "strict": false, this API would make every optional argument required.
        opening = '{"type":"function","strict":false,'
        tools = [f"{opening}{function_members(tool)}}}" for tool in self.request.tools]
        if deferred := self.request.deferred_tools:
            tools += [f'{opening}"defer_loading":true,{function_members(t)}}}' for t in deferred]
            tools.append('{"type":"tool_search"}')
        return tools

    def _user_content(self, message: UserMessage) -> Any:
        if not (message.images and self.provider.takes_images):
            return message.text
        images = [
            {"type": "input_image", "image_url": image.as_url(), "detail": "auto"}
            for image in message.images
        ]
        return [{"type": "input_text", "text": message.text}, *images]

    def _assistant_items(self, message: AssistantMessage) -> Iterator[Item]:
        own = self.own_data(message)
        items = own.get("items", ())
        if not items or sum(item["type"] == "function_call" for item in items) != len(
            message.calls
        ):
            text = {"type": "message", "role": "assistant", "content": message.text}
            items = [text] * bool(message.text) + [{"type": "function_call"}] * len(message.calls)
        calls, outputs = iter(message.calls), []
        for item in items:
            if item["type"] != "function_call":
                yield item
                continue
            call = next(calls)
            call_id = self.id_to_send(call, own=bool(own))
            name, arguments = name_to_send(call), arguments_to_send(call)
            yield {**item, "call_id": call_id, "name": name, "arguments": arguments}
            outputs.append(
                {"type": "function_call_output", "call_id": call_id, "output": call.result}
            )
        yield from outputs

    # Receiving.

    def read(self, event: dict[str, Any]) -> None:
        kind = event.get("type", "")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.streamed += len(event["delta"])
            self.add_text(event["delta"])
        elif kind.endswith(".delta"):
            self.streamed += len(event["delta"])
            self.count(len(event["delta"]))
        elif kind == "response.output_item.done":
            self._read_item(event["item"])
        elif kind in ("response.completed", "response.incomplete"):
            self._read_end(event["response"], kind)
        elif kind == "response.failed":
            raise StreamFailure(event["response"].get("error") or "")
        elif kind == "error" or event.get("error"):
            raise StreamFailure(event.get("error") or event)

    def _read_item(self, item: Item) -> None:
        self.count(max(ITEM_SIZE, len(str(item)) - self.streamed))
        if item["type"] == "message" and not self.streamed:
            self.add_text("".join(part.get("text", "") for part in item["content"]))
        self.streamed = 0
        self.items.append(item)

    def _read_end(self, response: dict[str, Any], kind: str) -> None:
        if not self.items:
            for item in response.get("output") or ():
                self._read_item(item)
        usage = response.get("usage") or {}
        self.input_tokens = int(usage.get("input_tokens") or 0)
        self.output_tokens = int(usage.get("output_tokens") or 0)
        if kind == "response.completed":
            self.finish_reason = "stop"
        elif (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            self.finish_reason = "content_filter"
        else:
            self.finish_reason = "length"

    def collected(self) -> tuple[list[ToolCall], dict[str, Any]]:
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


def _replayable(items: list[Item]) -> list[Item]:
    """The output in the form that the API takes back as input."""
    # Nothing is stored there, so reasoning can only come back encrypted.
    kept = [item for item in items if item["type"] != "reasoning" or item.get("encrypted_content")]
    # A call's arguments stay with the call, where the reviewer may correct them.
    left_out = {"created_by"}
    if len(kept) < len(items):
        left_out.add("id")  # With its id, an item is refused for lack of its reasoning.
    cleaned = []
    for item in kept:
        dropped = left_out | {"arguments"} if item["type"] == "function_call" else left_out
        if item["type"] == "reasoning":
            dropped = {"created_by"}
        cleaned.append({k: v for k, v in item.items() if v is not None and k not in dropped})
    return cleaned
