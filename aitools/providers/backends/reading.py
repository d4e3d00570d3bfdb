"""Builds a Reply from the events of a stream."""

import json
import re
import secrets
from typing import Any

from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.providers.backends.base import OnText
from aitools.providers.errors import CallRejected, ProviderError
from aitools.providers.messages import (
    AssistantMessage,
    ProviderToolUse,
    Reply,
    Request,
    Source,
    ToolCall,
)

Json = dict[str, Any]

# What a call or an output item counts for, so that a flood of empty ones reaches the limit too.
ITEM_SIZE = 100
# What reading raises when an event does not have the form of its API.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_DECODER = json.JSONDecoder()
_CALL_AS_TEXT = re.compile(r'\s*(?:<tool_call>\s*)?\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"arguments"')


class ReplyReader:
    """A subclass knows the events of one API."""

    def __init__(self, request: Request, origin: str, on_text: OnText) -> None:
        self.request = request
        self.origin = origin
        self.on_text = on_text
        self.room = get_settings().MAX_STREAM_SIZE
        self.text: list[str] = []
        self.starts_paragraph = False
        """Whether the next text belongs to another message than the text before it."""
        self.finish_reason = ""
        """In the words of Chat Completions. Empty until the provider has finished."""
        self.tokens: dict[str, int] = {}
        """The counts, by their names in Reply."""
        self.uses: list[ProviderToolUse] = []
        self.sources: list[Source] = []

    def receive(self, data: str) -> None:
        """Take the data of one event, and show its text."""
        shown, reported = len(self.text), len(self.uses)
        try:
            if data.startswith("[DONE]"):
                self.read_done()
            elif data.startswith("{"):  # Anything else is a keep-alive.
                self.read(_DECODER.raw_decode(data)[0])
        except _MALFORMED as error:
            raise unreadable(type(error).__name__) from error
        for use in self.uses[reported:]:
            self.request.on_use(use)
        for text in self.text[shown:]:
            self.on_text(text)

    def read(self, event: Json) -> None:
        raise NotImplementedError

    def read_done(self) -> None:
        """The server has sent [DONE]."""

    def collected(self) -> tuple[list[ToolCall], Json]:
        """The calls that were read, and what the provider wants back with them."""
        raise NotImplementedError

    def count(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            message = _(
                "The model's answer passed the limit of %(limit)d characters. Ask for less."
            )
            raise ProviderError(message % {"limit": get_settings().MAX_STREAM_SIZE})

    def add_text(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError
        if not text:
            return
        if self.starts_paragraph and self.text:
            text = f"\n\n{text}"
        self.starts_paragraph = False
        self.count(len(text))
        self.text.append(text)

    def add_use(self, use: ProviderToolUse) -> None:
        self.count(ITEM_SIZE)
        self.uses.append(use)
        if "url" in use.arguments:
            self.sources += use.pages

    def read_openai_usage(self, usage: Json, input: str, output: str) -> None:
        """The two OpenAI APIs differ only in their words for input and output."""
        sent = int(usage.get(f"{input}_tokens") or 0)
        written = int(usage.get(f"{output}_tokens") or 0)
        of_input = usage.get(f"{input}_tokens_details") or {}
        of_output = usage.get(f"{output}_tokens_details") or {}
        # xAI and Gemini count reasoning in the total alone.
        unlisted = max(0, int(usage.get("total_tokens") or 0) - sent - written)
        reasoning = of_output.get("reasoning_tokens") or usage.get("reasoning_tokens") or unlisted
        self.tokens = {
            "input_tokens": sent,
            "output_tokens": written + unlisted,
            "cached_tokens": int(of_input.get("cached_tokens") or usage.get("cached_tokens") or 0),
            "cache_write_tokens": int(of_input.get("cache_write_tokens") or 0),
            "reasoning_tokens": min(int(reasoning), written + unlisted),
        }

    def reply(self) -> Reply:
        if not self.finish_reason:
            raise ProviderError(_("The model's answer was cut off. Try again."))
        if self.finish_reason == "content_filter":
            raise ProviderError(_("The provider's content filter stopped the answer. Reword it."))
        try:
            calls, opaque = self.collected()
        except _MALFORMED as error:
            raise unreadable(type(error).__name__) from error
        text = "".join(self.text)
        truncated = self.finish_reason in ("length", "model_length")
        if not calls and not truncated:
            self._refuse_call_as_text(text)
        seen = {""}
        for call in calls:
            if call.id in seen:
                call.id = secrets.token_hex(5)[:9]
            seen.add(call.id)
            call.arguments = call.arguments.strip() or "{}"
        message = AssistantMessage(text=text, calls=calls, opaque={"origin": self.origin, **opaque})
        searches = sum(u.has_ended and "query" in u.arguments and not u.error for u in self.uses)
        counts: dict[str, Any] = {**self.tokens, "web_searches": searches}
        return Reply(message=message, sources=self.sources, truncated=truncated, **counts)

    def _refuse_call_as_text(self, text: str) -> None:
        # It is never run, because the model may be quoting a page.
        match = _CALL_AS_TEXT.match(text)
        if match and any(tool.name == match[1] for tool in self.request.tools):
            raise CallRejected(
                _(
                    "The model wrote a tool call as plain text, so it was not run. If that keeps "
                    "happening, an administrator must set up the model server's tool-call parser "
                    "or chat template."
                )
            )


def unreadable(reason: str) -> ProviderError:
    message = _(
        "The provider's answer could not be read. Try again, or have an administrator check "
        "BASE_URL and API in the settings. (%(reason)s)"
    )
    return ProviderError(message % {"reason": reason})


def arguments_as_text(arguments: Any) -> str:
    """Some servers send an object."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return json.dumps(arguments, ensure_ascii=False)
