"""Chat Completions, as OpenAI and the many compatible servers speak it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from aitools.providers.backends.base import OnText
from aitools.providers.backends.reading import ITEM_SIZE, Json, ReplyReader, arguments_as_text
from aitools.providers.backends.sdk import SdkBackend, Workaround
from aitools.providers.failures import ReportedFailure
from aitools.providers.messages import AssistantMessage, Request, ToolCall, UserMessage
from aitools.providers.schemas import function_definition, openai_format

_GEMINI_HOSTS = ("generativelanguage.googleapis.com", "aiplatform.googleapis.com")
# Gemini wants a signature with each call, and takes this for one that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

# Token counts have to be asked for, but some servers refuse the question.
NO_STREAM_OPTIONS = Workaround(r"stream_options")
# DeepSeek and Kimi want reasoning on every turn, also on examples and on other models' turns.
REASONING_ON_EVERY_TURN = Workaround(
    r"reasoning_content.{0,80}(passed back|missing|required)|missing.{0,20}reasoning_content"
)
# Groq writes reasoning, and with some models refuses to hear it again.
NO_REASONING = Workaround(
    r"messages.{0,200}\breasoning(_content|_details)?\b.{0,40}(unsupported|not )"
)


class ChatBackend(SdkBackend):
    path = "/chat/completions"
    workarounds = (NO_STREAM_OPTIONS, REASONING_ON_EVERY_TURN, NO_REASONING)

    def make_reader(self, request: Request, origin: str, on_text: OnText) -> ReplyReader:
        return ChatReader(request, origin, on_text)

    def body(self, request: Request) -> Json:
        messages: list[Json] = []
        if request.system:
            messages.append({"role": "system", "content": request.system})
        for message in request.messages:
            if isinstance(message, UserMessage):
                messages.append(self.user_message(message))
            else:
                messages.extend(self._assistant_messages(message))
        body = {"model": request.model, "stream": True, **request.options, "messages": messages}
        if "max_tokens" in body and self.provider.is_openai:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if NO_STREAM_OPTIONS not in self.applied:
            body["stream_options"] = {"include_usage": True}
        if request.tools:
            functions = map(function_definition, request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        if request.answer_schema:
            named = openai_format(request.answer_schema)
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def user_message(self, message: UserMessage) -> Json:
        return {"role": "user", "content": _user_content(message)}

    def _assistant_messages(self, message: AssistantMessage) -> Iterator[Json]:
        sent: Json = {"role": "assistant", "content": message.text or None}
        if REASONING_ON_EVERY_TURN in self.applied:
            sent["reasoning_content"] = " "  # Kimi refuses an empty one.
        if NO_REASONING not in self.applied:
            sent |= message.opaque.get("fields", {})
        if message.calls:
            sent["tool_calls"] = self._calls(message)
        yield sent
        for call in message.calls:
            yield {"role": "tool", "tool_call_id": call.id, "content": call.result}

    def _calls(self, message: AssistantMessage) -> list[Json]:
        calls: list[Json] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in message.calls
        ]
        unsigned = _UNSIGNED if self.provider.host.endswith(_GEMINI_HOSTS) else None
        extras = message.opaque.get("extra_content") or [unsigned]
        for call, extra in zip(calls, extras, strict=False):
            if extra:
                call["extra_content"] = extra
        return calls


def _user_content(message: UserMessage) -> str | list[Json]:
    if not message.images:
        return message.text
    images = [{"type": "image_url", "image_url": {"url": i.as_url()}} for i in message.images]
    return [{"type": "text", "text": message.text}, *images]


@dataclass(slots=True)
class _PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None


class ChatReader(ReplyReader):
    def __init__(self, request: Request, origin: str, on_text: OnText) -> None:
        super().__init__(request, origin, on_text)
        self.calls: list[_PartialCall] = []
        self.call_at: dict[int, _PartialCall] = {}
        self.call_with_id: dict[str, _PartialCall] = {}
        # It goes back under the name that it came with: Ollama and vLLM use the second.
        self.reasoning: dict[str, list[str]] = {"reasoning_content": [], "reasoning": []}
        self.reasoning_details: dict[tuple[Any, Any], list[Json]] = {}

    def read(self, event: Json) -> None:
        if error := event.get("error"):
            raise ReportedFailure(error)
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self.read_openai_usage(usage, "prompt", "completion")
        if not (choices := event.get("choices")):
            return
        choice = choices[0]
        if reason := choice.get("finish_reason"):
            if reason == "error":
                raise ReportedFailure(choice.get("error") or "")
            self.finish_reason = reason
        if not (delta := choice.get("delta")):
            return
        if content := delta.get("content"):
            self.add_text(content if isinstance(content, str) else _text_parts(content))
        if refusal := delta.get("refusal"):
            self.add_text(refusal)
        for piece in delta.get("tool_calls") or ():
            self._read_call(piece)
        for name, pieces in self.reasoning.items():
            if isinstance(reasoning := delta.get(name), str) and reasoning:
                self.count(len(reasoning))
                pieces.append(reasoning)
                break
        for detail in delta.get("reasoning_details") or ():
            self.count(sum(len(str(v)) for k, v in detail.items() if k not in ("type", "format")))
            key = (detail.get("type"), (detail.get("index"), detail.get("data")))
            self.reasoning_details.setdefault(key, []).append(detail)

    def read_done(self) -> None:
        # OpenRouter and Snowflake may give no reason. A gateway that lost its model ends with
        # [DONE] as well, but has no counts to report.
        if self.tokens and not self.finish_reason:
            self.finish_reason = "stop"

    def _read_call(self, piece: Json) -> None:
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

    def collected(self) -> tuple[list[ToolCall], Json]:
        fields: Json = {name: "".join(pieces) for name, pieces in self.reasoning.items() if pieces}
        if self.reasoning_details:
            fields.pop("reasoning", None)  # OpenRouter's details hold the same text, signed.
            fields["reasoning_details"] = [_merged(d) for d in self.reasoning_details.values()]
        opaque: Json = {"fields": fields} if fields else {}
        if any(call.extra_content for call in self.calls):
            opaque["extra_content"] = [call.extra_content for call in self.calls]
        calls = [ToolCall(id=c.id, name=c.name, arguments="".join(c.arguments)) for c in self.calls]
        return calls, opaque


def _starts_again(call: _PartialCall, arguments: str) -> bool:
    """Gemini sends each call whole, with neither id nor index to tell it from the one before."""
    if call.id or not call.arguments:
        return False
    return arguments.startswith("{") and call.arguments[-1].rstrip().endswith("}")


def _text_parts(content: list[Json]) -> str:
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _merged(fragments: list[Json]) -> Json:
    """One reasoning detail, whose signature is valid only for its whole text."""
    merged = {k: v for fragment in fragments for k, v in fragment.items() if v not in (None, "")}
    for name in merged.keys() & {"text", "summary"}:
        merged[name] = "".join(fragment.get(name) or "" for fragment in fragments)
    return merged
