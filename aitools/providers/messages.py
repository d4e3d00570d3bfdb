"""A conversation in a form that belongs to no API."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True, kw_only=True, slots=True)
class ToolDefinition:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, kw_only=True, slots=True)
class ProviderTool:
    """A tool that the provider runs itself, in the middle of a step."""

    kind: str
    """Such as "web_search" or "web_fetch"."""
    allowed_domains: Sequence[str] = ()
    """With their subdomains. Empty means the whole web."""
    max_uses: int = 5


@dataclass(frozen=True, kw_only=True, slots=True)
class Source:
    """A web page. Both its address and its title are untrusted."""

    url: str
    title: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.url, str) and isinstance(self.title, str)):
            raise TypeError("The address and the title of a source must be text.")

    @property
    def host(self) -> str:
        """In ASCII, where no host can pass for another. Empty unless a link may lead there."""
        # A browser reads a backslash as a slash, and so may find another host than Python does.
        if not re.fullmatch(r"(?i:https?)://[^\s\\\x00-\x1f]{1,2000}", self.url):
            return ""
        try:
            return (urlsplit(self.url).hostname or "").encode("idna").decode()
        except ValueError:
            return ""

    def as_json(self) -> dict[str, str]:
        return {"url": self.url, "title": self.title}


@dataclass(frozen=True, kw_only=True, slots=True)
class ProviderToolUse:
    """Reported when it begins, if the provider tells, and again when it has ended."""

    id: str
    kind: str
    arguments: dict[str, Any]
    has_ended: bool = True
    pages: list[Source] = field(default_factory=list)
    """What it found or opened."""
    error: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Image:
    media_type: str
    data: bytes

    def as_base64(self) -> str:
        return base64.b64encode(self.data).decode()

    def as_url(self) -> str:
        return f"data:{self.media_type};base64,{self.as_base64()}"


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
    pictures: UserMessage | None = None
    """What its calls show the model. It is sent after their results, as few APIs take it inside."""

    @property
    def pages_size(self) -> int:
        """The characters of web pages in `opaque`, which fill the context like any result."""
        return self.opaque.get("pages_size", 0)


HistoryMessage = UserMessage | AssistantMessage


@dataclass(frozen=True, kw_only=True)
class Request:
    system: str
    messages: list[HistoryMessage]
    tools: list[ToolDefinition] = field(default_factory=list)
    deferred_tools: list[ToolDefinition] = field(default_factory=list)
    """For the provider's own tool search; empty unless `Provider.searches_tools`."""
    provider_tools: list[ProviderTool] = field(default_factory=list)
    """At most one of each kind, and only those that `Provider.tool_refusal` lets pass."""
    on_use: Callable[[ProviderToolUse], None] = lambda use: None
    model: str = ""
    """Empty means the provider's own, which is filled in before a backend sees the request."""
    options: dict[str, Any] = field(default_factory=dict)
    """Those that were set of: temperature, top_p, max_tokens, reasoning_effort."""
    answer_schema: dict[str, Any] | None = None
    """A JSON Schema that the text of the answer is to satisfy."""
    choices: dict[str, Any] = field(default_factory=dict)
    """By tool, what its `get_choices` gave for this step. Empty unless the choice is forced."""
    must_answer: bool = False
    """The tools are only there to keep the prompt as it was. False unless the choice is forced."""

    def without_tools(self) -> "Request":
        return replace(self, tools=[], deferred_tools=[], provider_tools=[])


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A step that the provider finished. A cut or failed stream raises ProviderError instead."""

    message: AssistantMessage
    sources: list[Source] = field(default_factory=list)
    """The pages that the answer cites, or that were opened for it."""
    input_tokens: int = 0
    """All of the input, including what was read from the prompt cache or written to it."""
    output_tokens: int = 0
    """All of the output, including reasoning."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    web_searches: int = 0
    """Those that the provider made itself, and bills apart from tokens."""
    cost: Decimal | None = None
    """Filled in from the provider's prices, if they name the model."""
    truncated: bool = False
    """The token limit ended it. None of its calls may run."""
