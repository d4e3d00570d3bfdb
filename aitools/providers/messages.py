"""A conversation in a form that belongs to no API."""

import base64
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True, slots=True)
class ToolDefinition:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, kw_only=True, slots=True)
class Image:
    media_type: str
    data: bytes

    def as_url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


@dataclass(kw_only=True, slots=True)
class ToolCall:
    """A call and its result are one object, so no request can hold one without the other."""

    id: str
    name: str
    arguments: str
    """As the model wrote them, so perhaps not valid JSON."""
    result: str = ""


@dataclass(kw_only=True, slots=True)
class UserMessage:
    text: str
    images: list[Image] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class AssistantMessage:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)
    """JSON that the provider wants back (reasoning, signatures), tagged with where it came from."""


HistoryMessage = UserMessage | AssistantMessage


@dataclass(frozen=True, kw_only=True)
class Request:
    system: str
    messages: list[HistoryMessage]
    tools: list[ToolDefinition] = field(default_factory=list)
    deferred_tools: list[ToolDefinition] = field(default_factory=list)
    """For the provider's own tool search; empty unless `Provider.searches_tools`."""
    model: str = ""
    """Empty means the provider's own."""
    options: dict[str, Any] = field(default_factory=dict)
    """Those that were set of: temperature, top_p, max_tokens, reasoning_effort."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A step that the provider finished. A cut or failed stream raises ProviderError instead."""

    message: AssistantMessage
    input_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False
    """The token limit ended it. None of its calls may run."""
