"""What the two APIs have in common: one request, and the reading of its answer."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.providers.errors import CallRejected, ProviderError
from aitools.providers.messages import (
    AssistantMessage,
    HistoryMessage,
    Reply,
    Request,
    ToolCall,
    UserMessage,
)
from aitools.providers.provider import Provider

# What a call or an output item counts for, so that a flood of empty ones reaches the limit too.
ITEM_SIZE = 100
_CALL_AS_TEXT = re.compile(r'\s*(?:<tool_call>\s*)?\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"arguments"')


class StreamFailure(Exception):
    """The provider reported an error after it had answered with HTTP 200."""

    def __init__(self, body: Any) -> None:
        self.body = body


class Step:
    """A subclass speaks one API."""

    path: str

    def __init__(self, provider: Provider, request: Request, on_text: Callable[[str], None]):
        self.provider = provider
        self.request = request
        self.on_text = on_text
        self.model = request.model or provider.model
        # Reasoning and signatures mean something only to the model that wrote them.
        self.origin = f"{provider.alias} {provider.api} {self.model}"
        self.room = get_settings().MAX_STREAM_SIZE
        self.text: list[str] = []
        self.finish_reason = ""
        self.input_tokens = self.output_tokens = 0
        self._sent_ids: set[str] = set()

    def body(self) -> dict[str, Any]:
        """The request without its tools."""
        raise NotImplementedError

    def tools(self) -> list[str]:
        """The request's tools, each as JSON."""
        raise NotImplementedError

    def read(self, event: dict[str, Any]) -> None:
        raise NotImplementedError

    def collected(self) -> tuple[list[ToolCall], dict[str, Any]]:
        """The calls that were read, and what the provider wants back with them."""
        raise NotImplementedError

    # Sending.

    def history(self) -> Iterator[HistoryMessage]:
        """The messages with roles in turn, as Mistral and many chat templates insist."""
        held: HistoryMessage | None = None
        for message in self.request.messages:
            if isinstance(message, UserMessage):
                if isinstance(held, UserMessage):
                    text = f"{held.text}\n\n{message.text}"
                    held = UserMessage(text=text, images=held.images + message.images)
                    continue
            elif not (message.text or message.calls):
                continue
            elif isinstance(held, AssistantMessage) and not held.calls:
                held = replace(message, text=f"{held.text}\n\n{message.text}".strip())
                continue
            if held:
                yield held
            if (
                isinstance(held, AssistantMessage)
                and isinstance(message, UserMessage)
                and held.calls
            ):
                yield AssistantMessage(text="Noted.")
            held = message
        if held:
            yield held

    def own_data(self, message: AssistantMessage) -> dict[str, Any]:
        """The message's opaque data if this very model wrote it, else nothing."""
        return message.opaque if message.opaque.get("origin") == self.origin else {}

    def id_to_send(self, call: ToolCall, *, own: bool) -> str:
        """Unique in the request. A stranger's id takes the one form that every provider accepts."""
        sent = call.id
        if not own or not sent or sent in self._sent_ids:
            seed = f"{len(self._sent_ids)} {call.id}".encode(errors="replace")
            sent = hashlib.sha256(seed).hexdigest()[:9]
        self._sent_ids.add(sent)
        return sent

    # Receiving.

    def count(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            message = _(
                "The model's answer passed the limit of %(limit)d characters. Ask for less."
            )
            raise ProviderError(message % {"limit": get_settings().MAX_STREAM_SIZE})

    def add_text(self, text: str) -> None:
        self.count(len(text))
        self.text.append(text)
        self.on_text(text)

    def reply(self) -> Reply:
        if not self.finish_reason:
            raise ProviderError(_("The model's answer was cut off. Try again."))
        if self.finish_reason == "content_filter":
            raise ProviderError(_("The provider's content filter stopped the answer. Reword it."))
        calls, opaque = self.collected()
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
        return Reply(
            message=message,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            truncated=truncated,
        )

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


def arguments_to_send(call: ToolCall) -> str:
    """Servers parse the calls in the history, and a broken one would fail each later request."""
    try:
        return call.arguments if isinstance(_STRICT_JSON.decode(call.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def name_to_send(call: ToolCall) -> str:
    """The model may have made up a name that the provider refuses to hear again."""
    return _NOT_IN_NAMES.sub("_", call.name[:64]) or "unnamed"


def arguments_as_text(arguments: Any) -> str:
    """Some servers send an object."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return json.dumps(arguments, ensure_ascii=False)


# int() refuses NaN and Infinity, which Python's JSON allows and nobody else's does.
_STRICT_JSON = json.JSONDecoder(parse_constant=int)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")
