"""Reads a stream of Anthropic's Messages API."""

import json

from django.utils.translation import gettext as _

from aitools.providers.backends import anthropic_web as web
from aitools.providers.backends.base import OnText
from aitools.providers.backends.reading import ITEM_SIZE, Json, ReplyReader, arguments_as_text
from aitools.providers.errors import CallRejected
from aitools.providers.failures import ReportedFailure
from aitools.providers.messages import (
    AssistantMessage,
    ProviderToolUse,
    Request,
    ToolCall,
)

_FINISH_REASONS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}
# The field that each kind of delta adds to.
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class AnthropicReader(ReplyReader):
    def __init__(self, request: Request, origin: str, on_text: OnText) -> None:
        super().__init__(request, origin, on_text)
        self.blocks: list[tuple[Json, dict[str, list[str]]]] = []
        """Each block as it began, with the pieces that were added to each of its fields."""
        self.pieces_at: dict[int, dict[str, list[str]]] = {}
        self.started_at: dict[int, Json] = {}
        last = request.messages[-1] if request.messages else None
        earlier = last.opaque.get("blocks", []) if isinstance(last, AssistantMessage) else []
        self.arguments = {block["id"]: block["input"] for block in earlier if web.is_use(block)}
        """Of each web search or fetch, by id. One of the last step may end in this one."""
        self.usage: Json = {}
        self.paused_with: list[Json] = []
        """The blocks so far, while the service waits to be asked to go on."""
        self.starts_afresh = False
        """Whether this answer was written without the thinking of the steps before it."""

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self.usage = dict(event["message"].get("usage") or {})
            case "content_block_start":
                self._start_block(event["index"], event["content_block"])
            case "content_block_delta" if name := _DELTA_FIELDS.get(event["delta"]["type"]):
                self._add(event["index"], name, event["delta"][name])
            case "content_block_delta" if event["delta"]["type"] == "citations_delta":
                self._cite(event["index"], event["delta"]["citation"])
            case "content_block_stop" if web.is_use(self.started_at.get(event["index"], {})):
                self._begin_use(event["index"])
            case "message_delta":
                # These counts are cumulative, and one that has not changed may be null.
                self.usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                if reason := event["delta"].get("stop_reason"):
                    self._finish(reason)
            case "error":
                raise ReportedFailure(event.get("error") or event)

    def _start_block(self, index: int, block: Json) -> None:
        self.count(max(ITEM_SIZE, len(str(block))))
        # Texts that follow each other are one sentence, split where a citation begins.
        if block["type"] != "text":
            self.starts_paragraph = True
        self.add_text(block.get("text", ""))
        self.started_at[index], self.pieces_at[index] = block, {}
        self.blocks.append((block, self.pieces_at[index]))
        self.sources += web.cited_in(block.get("citations") or [])
        if block["type"] in web.RESULTS:
            self.add_use(web.ended_use(block, self.arguments.get(block["tool_use_id"], {})))

    def _cite(self, index: int, citation: Json) -> None:
        self.count(len(str(citation)))
        block = self.started_at[index]
        block["citations"] = block.get("citations") or []
        block["citations"].append(citation)
        self.sources += web.cited_in([citation])

    def _begin_use(self, index: int) -> None:
        block, written = self.started_at[index], self.pieces_at[index].get("partial_json", ())
        try:
            arguments = dict(json.loads("".join(written) or json.dumps(block["input"])))
        except json.JSONDecodeError:  # The token limit has cut it, so it is never run.
            return
        self.arguments[block["id"]] = arguments
        self.add_use(
            ProviderToolUse(
                id=block["id"], kind=block["name"], arguments=arguments, has_ended=False
            )
        )

    def _add(self, index: int, name: str, piece: str) -> None:
        self.pieces_at[index].setdefault(name, []).append(piece)
        if name == "text":
            self.add_text(piece)
        else:
            self.count(len(piece))

    def _finish(self, reason: str) -> None:
        if reason == "schema_enforcement_failed" and self.request.tools:
            raise CallRejected(_("The provider rejected the model's tool call: %s") % reason)
        if reason == "pause_turn":
            self.paused_with = self._replayable()
        else:
            self.finish_reason = _FINISH_REASONS.get(reason, "stop")
        usage, self.usage = self.usage, {}
        cached = int(usage.get("cache_read_input_tokens") or 0)
        written = int(usage.get("cache_creation_input_tokens") or 0)
        counts = {
            # Here "input_tokens" are only those that the cache has nothing to do with.
            "input_tokens": int(usage.get("input_tokens") or 0) + cached + written,
            "output_tokens": usage.get("output_tokens"),
            "cached_tokens": cached,
            "cache_write_tokens": written,
            "reasoning_tokens": (usage.get("output_tokens_details") or {}).get("thinking_tokens"),
        }
        self.tokens = {name: self.tokens.get(name, 0) + int(n or 0) for name, n in counts.items()}

    def _replayable(self) -> list[Json]:
        """The blocks in the form that the API takes back."""
        blocks = []
        for start, pieces in self.blocks:
            block = {name: value for name, value in start.items() if value is not None}
            block |= {name: block.get(name, "") + "".join(more) for name, more in pieces.items()}
            written = block.pop("partial_json", "")
            if block["type"] == "tool_use":
                block.pop("input", None)  # It stays with the call, where a reviewer may correct it.
            elif written:
                block["input"] = json.loads(written)
            if block["type"] != "text" or block["text"].strip():
                blocks.append(block)
        return blocks

    def collected(self) -> tuple[list[ToolCall], Json]:
        calls = [
            ToolCall(
                id=str(block.get("id") or ""),
                name=str(block.get("name") or ""),
                arguments="".join(pieces.get("partial_json", ()))
                or arguments_as_text(block.get("input")),
            )
            for block, pieces in self.blocks
            if block["type"] == "tool_use"
        ]
        if self.finish_reason != "stop":  # Its thinking may lack the signature.
            return calls, {}
        blocks = self._replayable()
        size = sum(len(str(block)) for block in blocks if block["type"] in web.RESULTS)
        return calls, {"blocks": blocks, "starts_afresh": self.starts_afresh, "pages_size": size}
