"""What a scripted model can answer, and how that looks on each API."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

Event = dict[str, Any]
INPUT_TOKENS, OUTPUT_TOKENS = 10, 5


@dataclass(frozen=True, kw_only=True)
class WebUse:
    kind: str
    arguments: dict[str, str]
    pages: dict[str, str]
    """The title of each address."""
    error: str


@dataclass(frozen=True, kw_only=True)
class Answer:
    pieces: list[str]
    calls: list[tuple[str, str]] = field(default_factory=list)
    thinking: str = ""
    web: tuple[WebUse, ...] = ()
    delay: float = 0
    ending: str = "complete"
    """Or "truncated" (the token limit), or "cut" (the stream just ends)."""
    release: threading.Event | None = None
    hold_after: int = 0
    """The number of pieces that are sent before it waits for `release`."""

    @property
    def cited(self) -> list[tuple[str, str]]:
        searches = (use for use in self.web if use.kind == "web_search" and not use.error)
        return [page for use in searches for page in use.pages.items()]


@dataclass(frozen=True, kw_only=True)
class Verbatim:
    status: int
    body: bytes
    headers: dict[str, str]


Step = Answer | Verbatim


def say(text: str | list[str], delay: float = 0) -> Answer:
    """Stream a text word by word, or a list piece by piece, with `delay` seconds before each."""
    return Answer(pieces=_words(text) if isinstance(text, str) else text, delay=delay)


def calls(*wanted: tuple[str, dict[str, Any] | str], text: str = "") -> Answer:
    """Call tools. Arguments given as a string are sent as they are, valid or not."""
    written = [(name, a if isinstance(a, str) else json.dumps(a)) for name, a in wanted]
    return Answer(pieces=_words(text), calls=written)


def hold(before: str, release: threading.Event, after: str = "") -> Answer:
    """Say `before`, send keep-alive comments until `release` is set, then say `after`."""
    first = _words(before)
    return Answer(pieces=first + _words(after), release=release, hold_after=len(first))


def think(thinking: str, answer: Answer) -> Answer:
    """The answer after a signed thinking block. Only Anthropic's API sends it."""
    return replace(answer, thinking=thinking)


def searched(query: str, pages: dict[str, str], answer: Answer, *, error: str = "") -> Answer:
    """The answer after the provider's own search. It finds and cites `pages`, {url: title}."""
    use = WebUse(kind="web_search", arguments={"query": query}, pages=pages, error=error)
    return replace(answer, web=(use, *answer.web))


def fetched(url: str, title: str, answer: Answer, *, error: str = "") -> Answer:
    """The answer after the provider has opened a page."""
    use = WebUse(kind="web_fetch", arguments={"url": url}, pages={url: title}, error=error)
    return replace(answer, web=(use, *answer.web))


def truncated(answer: Answer) -> Answer:
    """The answer, ended by the token limit."""
    return replace(answer, ending="truncated")


def cut(answer: Answer) -> Answer:
    """The answer, with a stream that closes before the provider says that it is finished."""
    return replace(answer, ending="cut")


def fail(
    status: int,
    message: str = "The scripted model failed.",
    *,
    code: str | None = None,
    headers: dict[str, str] | None = None,
    body: Any = None,
) -> Verbatim:
    """An HTTP error in OpenAI's form, or with any other JSON as its `body`."""
    body = {"error": {"message": message, "code": code}} if body is None else body
    headers = {"Content-Type": "application/json", **(headers or {})}
    return Verbatim(status=status, body=json.dumps(body).encode(), headers=headers)


def raw(*events: Event | str | bytes) -> Verbatim:
    """A stream of your own. A dict is one event; a string or bytes are sent as they are."""
    body = b"".join(encode_event(event) for event in events)
    return Verbatim(status=200, body=body, headers={"Content-Type": "text/event-stream"})


def encode_event(event: Event | str | bytes) -> bytes:
    if isinstance(event, dict):
        name = f"event: {event['type']}\n" if "type" in event else ""
        event = f"{name}data: {json.dumps(event)}\n\n"
    return event.encode() if isinstance(event, str) else event


def _words(text: str) -> list[str]:
    first, *others = text.split(" ")
    return [piece for piece in (first, *(f" {word}" for word in others)) if piece]


def halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


class ChatEvents:
    """An answer as Chat Completions streams it. `number` keeps ids apart."""

    def __init__(self, answer: Answer, number: int, body: dict[str, Any]) -> None:
        self.answer, self.number, self.body = answer, number, body

    def opening(self) -> Iterator[Event]:
        yield self._chunk({"role": "assistant", "content": ""})

    def text(self, piece: str) -> Event:
        return self._chunk({"content": piece})

    def calls(self) -> Iterator[Event]:
        for index, (name, arguments) in enumerate(self.answer.calls):
            call = {"index": index, "id": f"call_{self.number}_{index}", "type": "function"}
            yield self._chunk(
                {"tool_calls": [{**call, "function": {"name": name, "arguments": ""}}]}
            )
            for half in halves(arguments):
                yield self._chunk(
                    {"tool_calls": [{"index": index, "function": {"arguments": half}}]}
                )

    def ending(self) -> Iterator[Event | str]:
        reason = "tool_calls" if self.answer.calls else "stop"
        yield self._chunk({}, "length" if self.answer.ending == "truncated" else reason)
        if self.body.get("stream_options", {}).get("include_usage"):
            usage = {
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            }
            yield {**self._chunk({}), "choices": [], "usage": usage}
        yield "data: [DONE]\n\n"

    def _chunk(self, delta: Event, reason: str | None = None) -> Event:
        return {
            "id": f"chatcmpl-{self.number}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": self.body["model"],
            "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
        }


class ResponsesEvents:
    """An answer as the Responses API streams it."""

    def __init__(self, answer: Answer, number: int, body: dict[str, Any]) -> None:
        self.answer, self.number = answer, number
        self.response = {"id": f"resp_{number}", "object": "response", "model": body["model"]}
        self.message = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
        self.output: list[Event] = []
        self.lists_sources = "web_search_call.action.sources" in body.get("include", ())

    def opening(self) -> Iterator[Event]:
        yield {"type": "response.created", "response": {**self.response, "output": []}}
        for index, use in enumerate(self.answer.web):
            item = {"type": "web_search_call", "id": f"ws_{self.number}_{index}"}
            yield self._added(item)
            yield self._done({**item, "action": self._action(use)}, failed=bool(use.error))
        if self.answer.pieces:
            yield self._added({**self.message, "content": []})

    def text(self, piece: str) -> Event:
        return {**self._delta("output_text", self.message, piece), "content_index": 0}

    def calls(self) -> Iterator[Event]:
        if self.answer.pieces:
            text = "".join(self.answer.pieces)
            citation = {"type": "url_citation", "start_index": 0, "end_index": len(text)}
            notes = [{**citation, "url": url, "title": title} for url, title in self.answer.cited]
            part = {"type": "output_text", "text": text, "annotations": notes}
            yield self._done({**self.message, "content": [part]})
        for index, (name, arguments) in enumerate(self.answer.calls):
            ids = {"id": f"fc_{self.number}_{index}", "call_id": f"call_{self.number}_{index}"}
            item = {"type": "function_call", **ids, "name": name}
            yield self._added({**item, "arguments": ""})
            for half in halves(arguments):
                yield self._delta("function_call_arguments", item, half)
            yield self._done({**item, "arguments": arguments})

    def ending(self) -> Iterator[Event | str]:
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        response = {**self.response, "status": "completed", "output": self.output, "usage": usage}
        if self.answer.ending == "truncated":
            response["status"] = "incomplete"
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        yield {"type": f"response.{response['status']}", "response": response}

    def _action(self, use: WebUse) -> Event:
        if use.kind == "web_fetch":
            return {"type": "open_page", **use.arguments}
        sources = [{"type": "url", "url": url} for url in use.pages]
        return {"type": "search", **use.arguments} | (
            {"sources": sources} if self.lists_sources else {}
        )

    def _added(self, item: Event) -> Event:
        item = {**item, "status": "in_progress"}
        return {
            "type": "response.output_item.added",
            "output_index": len(self.output),
            "item": item,
        }

    def _delta(self, kind: str, item: Event, delta: str) -> Event:
        place = {"item_id": item["id"], "output_index": len(self.output)}
        return {"type": f"response.{kind}.delta", **place, "delta": delta}

    def _done(self, item: Event, *, failed: bool = False) -> Event:
        index = len(self.output)
        self.output.append({**item, "status": "failed" if failed else "completed"})
        return {"type": "response.output_item.done", "output_index": index, "item": self.output[-1]}
