"""Chat Completions, as OpenAI and the many compatible servers speak it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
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

_GEMINI_HOSTS = ("generativelanguage.googleapis.com", "aiplatform.googleapis.com")
# Gemini wants a signature with each call, and takes this for one that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(slots=True)
class _PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None


class ChatStep(Step):
    path = "/chat/completions"

    def __init__(self, provider: Provider, request: Request, on_text: Callable[[str], None]):
        super().__init__(provider, request, on_text)
        self.calls: list[_PartialCall] = []
        self.call_at: dict[int, _PartialCall] = {}
        self.call_with_id: dict[str, _PartialCall] = {}
        self.reasoning: list[str] = []
        self.reasoning_details: dict[tuple[Any, Any], list[dict[str, Any]]] = {}

    # Sending.

    def body(self) -> dict[str, Any]:
        messages: list[dict[str, Any]] = []
        if self.request.system:
            messages.append({"role": "system", "content": self.request.system})
        for message in self.history():
            if isinstance(message, UserMessage):
                messages.append({"role": "user", "content": self._user_content(message)})
            else:
                messages.extend(self._assistant_messages(message))
        options = dict(self.request.options)
        if "max_tokens" in options and self.provider.is_openai:
            options["max_completion_tokens"] = options.pop("max_tokens")
        return {
            "model": self.model,
            "stream": True,
            "stream_options": {"include_usage": True},
            **options,
            "messages": messages,
        }

    def tools(self) -> list[str]:
        return [
            f'{{"type":"function","function":{{{function_members(tool)}}}}}'
            for tool in self.request.tools
        ]

    def _user_content(self, message: UserMessage) -> Any:
        if not (message.images and self.provider.takes_images):
            return message.text
        images = [{"type": "image_url", "image_url": {"url": i.as_url()}} for i in message.images]
        return [{"type": "text", "text": message.text}, *images]

    def _assistant_messages(self, message: AssistantMessage) -> Iterator[dict[str, Any]]:
        own = self.own_data(message)
        sent = {"role": "assistant", "content": message.text or None, **own.get("fields", {})}
        if not message.calls:
            yield sent
            return
        unsigned = _UNSIGNED if self.provider.host.endswith(_GEMINI_HOSTS) else None
        extras = own.get("extra_content") or [unsigned]
        calls = sent["tool_calls"] = [
            {
                "id": self.id_to_send(call, own=bool(own)),
                "type": "function",
                "function": {"name": name_to_send(call), "arguments": arguments_to_send(call)},
            }
            for call in message.calls
        ]
        for sent_call, extra in zip(calls, extras, strict=False):
            if extra:
                sent_call["extra_content"] = extra
        yield sent
        for sent_call, call in zip(calls, message.calls, strict=True):
            yield {"role": "tool", "tool_call_id": sent_call["id"], "content": call.result}

    # Receiving.

    def read(self, event: dict[str, Any]) -> None:
        if error := event.get("error"):
            raise StreamFailure(error)
        if usage := event.get("usage"):
            self.input_tokens = int(usage.get("prompt_tokens") or 0)
            self.output_tokens = int(usage.get("completion_tokens") or 0)
        if not (choices := event.get("choices")):
            return
        choice = choices[0]
        if reason := choice.get("finish_reason"):
            if reason == "error":
                raise StreamFailure(choice.get("error") or "")
            self.finish_reason = reason
        if not (delta := choice.get("delta")):
            return
        if content := delta.get("content"):
            self.add_text(content if isinstance(content, str) else _text_parts(content))
            if len(delta) == 1:  # Nearly every chunk.
                return
        if refusal := delta.get("refusal"):
            self.add_text(refusal)
        for piece in delta.get("tool_calls") or ():
            self._read_call(piece)
        if reasoning := delta.get("reasoning_content"):
            self.count(len(reasoning))
            self.reasoning.append(reasoning)
        for detail in delta.get("reasoning_details") or ():
            self.count(sum(len(str(v)) for k, v in detail.items() if k not in ("type", "format")))
            key = (detail.get("type"), (detail.get("index"), detail.get("data")))
            self.reasoning_details.setdefault(key, []).append(detail)

    def _read_call(self, piece: dict[str, Any]) -> None:
        function = piece.get("function") or {}
        name, arguments = function.get("name") or "", arguments_as_text(function.get("arguments"))
        call = self._call_for(str(piece.get("id") or ""), piece.get("index"), name, arguments)
        if name and name != call.name:  # Some servers repeat the name, and some split it.
            self.count(len(name))
            call.name += name
        if arguments:
            self.count(len(arguments))
            call.arguments.append(arguments)
        if extra := piece.get("extra_content"):
            self.count(len(str(extra)))
            call.extra_content = extra

    def _call_for(self, id: str, index: int | None, name: str, arguments: str) -> _PartialCall:
        """The call that a piece belongs to. Neither ids nor indexes can be relied on alone."""
        if index is not None:
            call = self.call_at.get(index)
        else:
            call = self.calls[-1] if self.calls else None
        if call and id and call.id and id != call.id:
            call = self.call_with_id.get(id)
        elif call and name and not id and _starts_again(call, arguments):
            call = None
        if call is None:
            self.count(ITEM_SIZE + len(id))
            call = _PartialCall()
            self.calls.append(call)
        if id:
            call.id = id
            self.call_with_id[id] = call
        if index is not None:
            self.call_at[index] = call
        return call

    def collected(self) -> tuple[list[ToolCall], dict[str, Any]]:
        fields: dict[str, Any] = {}
        if self.reasoning:
            fields["reasoning_content"] = "".join(self.reasoning)
        if self.reasoning_details:
            fields["reasoning_details"] = [_merged(d) for d in self.reasoning_details.values()]
        opaque: dict[str, Any] = {"fields": fields} if fields else {}
        if any(call.extra_content for call in self.calls):
            opaque["extra_content"] = [call.extra_content for call in self.calls]
        calls = [ToolCall(id=c.id, name=c.name, arguments="".join(c.arguments)) for c in self.calls]
        return calls, opaque


def _starts_again(call: _PartialCall, arguments: str) -> bool:
    """Gemini sends each call whole, with neither id nor index to tell it from the one before."""
    if call.id or not call.arguments:
        return False
    return arguments.startswith("{") and call.arguments[-1].rstrip().endswith("}")


def _text_parts(content: list[dict[str, Any]]) -> str:
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _merged(fragments: list[dict[str, Any]]) -> dict[str, Any]:
    """One reasoning detail, whose signature is valid only for its whole text."""
    merged = {k: v for fragment in fragments for k, v in fragment.items() if v not in (None, "")}
    for name in merged.keys() & {"text", "summary"}:
        merged[name] = "".join(fragment.get(name) or "" for fragment in fragments)
    return merged
