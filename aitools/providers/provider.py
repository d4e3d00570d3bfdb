import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.providers.backends.base import Backend, OnText
from aitools.providers.errors import ProviderError
from aitools.providers.messages import ProviderTool, Reply, Request
from aitools.providers.prices import cost_of, price_mistakes
from aitools.providers.retries import stream_with_retries

OPENAI_URL = "https://api.openai.com/v1"
ANTHROPIC_URL = "https://api.anthropic.com"
# Azure's other domains, such as cloudapp.azure.com, hold whatever its customers run there.
_OPENAI_HOST = re.compile(
    r"(.+\.)?api\.openai\.com|.+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)"
)
_BACKENDS = {
    "chat": "aitools.providers.backends.chat.ChatBackend",
    "responses": "aitools.providers.backends.responses.ResponsesBackend",
    "anthropic": "aitools.providers.backends.anthropic.AnthropicBackend",
}
_FORCED_CHOICE = "aitools.providers.backends.forced_choice.ForcedChoiceBackend"

# Each key of a provider's settings, with the field that it fills and the types that it takes.
_SETTINGS: dict[str, tuple[str, tuple[type, ...]]] = {
    "BASE_URL": ("base_url", (str,)),
    "API_KEY": ("api_key", (str,)),
    "MODEL": ("model", (str,)),
    "API": ("api", (str,)),
    "TIMEOUT": ("timeout", (int, float)),
    "RETRIES": ("retries", (int,)),
    "MAX_TOOLS": ("max_tools", (int,)),
    "CONTEXT_TOKENS": ("context_tokens", (int,)),
    "IMAGES": ("takes_images", (bool,)),
    "TOOL_SEARCH": ("tool_search", (bool, str)),
    "WEB_TOOLS": ("has_web_tools", (bool,)),
    "FORCE_CHOICE": ("forces_choice", (bool,)),
    "STATUS": ("status", (str,)),
    "EXTRA_BODY": ("extra_body", (dict,)),
    "PRICES": ("prices", (dict,)),
    "OPTIONS": ("options", (dict,)),
}


@dataclass(frozen=True, kw_only=True)
class Provider:
    """One entry of AITOOLS["PROVIDERS"]."""

    alias: str
    base_url: str = OPENAI_URL
    api_key: str = field(default="", repr=False)
    model: str = ""
    api: str = "chat"
    timeout: float = 120
    retries: int = 2
    max_tools: int = 128
    context_tokens: int = 128_000
    takes_images: bool = False
    tool_search: bool | str = False
    has_web_tools: bool = False
    forces_choice: bool = False
    status: str = ""
    extra_body: dict[str, Any] = field(default_factory=dict, compare=False)
    prices: dict[str, Any] = field(default_factory=dict, compare=False)
    """By model."""
    options: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """For a backend of the site's own."""
    ignored: tuple[str, ...] = ()
    """What is wrong with each setting that was left out."""

    @classmethod
    def from_settings(cls, alias: str, given: dict[str, Any]) -> "Provider":
        values: dict[str, Any] = {}
        ignored = []
        for key, value in given.items():
            name, types = _SETTINGS.get(key, ("", ()))
            if not name:
                ignored.append(f"{key} is not a setting. These are: {', '.join(_SETTINGS)}.")
            elif value is None or value == "":
                continue  # An environment variable that is not set.
            elif type(value) not in types:
                ignored.append(f"{key} must be {' or '.join(t.__name__ for t in types)}.")
            else:
                # A key read from a file ends in a line break, which no header may hold.
                values[name] = value.strip() if isinstance(value, str) else value
        return cls(alias=alias, ignored=tuple(ignored), **_defaults_for(values) | values)

    @property
    def host(self) -> str:
        return _host(self.base_url)

    @property
    def is_openai(self) -> bool:
        """Whether it is OpenAI itself or Azure, and not a server that is merely compatible."""
        return _is_openai(self.base_url)

    @property
    def is_anthropic(self) -> bool:
        """Whether it is Anthropic itself, through its own API."""
        return self.api == "anthropic" and self.host == _host(ANTHROPIC_URL)

    @property
    def searches_tools(self) -> bool:
        return bool(self.tool_search)

    def get_backend(self) -> Backend:
        """Raises ImportError if "API" names none."""
        is_forced = self.forces_choice and self.api == "chat"
        backend = import_string(_FORCED_CHOICE if is_forced else _BACKENDS.get(self.api, self.api))
        if not (isinstance(backend, type) and issubclass(backend, Backend)):
            raise ImportError(f"{self.api} is no subclass of aitools.providers.Backend")
        return backend(self)

    def check(self) -> list[str]:
        """The mistakes in its settings."""
        mistakes = list(self.ignored)
        if not self.host and (self.base_url or self.api in _BACKENDS):
            mistakes.append("BASE_URL must be an address that starts with http:// or https://.")
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            mistakes.append("API_KEY holds a character that no key has.")
        mistakes += self._backend_mistakes() + price_mistakes(self.prices)
        if min(self.timeout, self.max_tools, self.context_tokens) <= 0 or self.retries < 0:
            mistakes.append(
                "TIMEOUT, MAX_TOOLS and CONTEXT_TOKENS must be above 0, and RETRIES at least 0."
            )
        if self.forces_choice and self.api != "chat":
            mistakes.append('FORCE_CHOICE needs "API": "chat".')
        if self.status:
            try:
                import_string(self.status)
            except ImportError as error:
                mistakes.append(f"STATUS cannot be imported: {error}")
        return mistakes

    def _backend_mistakes(self) -> list[str]:
        try:
            backend = self.get_backend()
        except ImportError as error:
            names = ", ".join(f'"{name}"' for name in _BACKENDS)
            return [f"API must be {names} or the dotted path of a backend: {error}."]
        lacking = {
            "TOOL_SEARCH": self.tool_search and not backend.has_tool_search,
            "WEB_TOOLS": self.has_web_tools and not backend.tool_kinds,
        }
        needs = '{} needs "API": "responses" or "anthropic".'
        return [*(needs.format(key) for key in lacking if lacking[key]), *backend.check()]

    def tool_refusal(self, tool: ProviderTool, tools: Sequence[ProviderTool]) -> str:
        """Why it cannot run this one of these tools; else empty."""
        # A server that merely speaks the API may ignore a tool that it does not know.
        if self.has_web_tools and not self._backend_mistakes():
            backend = self.get_backend()
            if tool.kind in backend.tool_kinds:
                return backend.tool_refusal(tool, tools)
        return _("The provider “%s” has no such tool of its own.") % self.alias

    def problem(self, model: str = "") -> str:
        """Why it cannot answer now, as far as is known without a request; else empty."""
        if mistakes := self.check():
            message = _("An administrator must correct the provider “%(alias)s”: %(mistake)s")
            return message % {"alias": self.alias, "mistake": mistakes[0]}
        if self.status and (status := import_string(self.status)()):
            return str(status)
        if not self.api_key and self.is_anthropic:
            return _(
                "No API key is set. An administrator must set API_KEY for the provider "
                "“%(alias)s” in the AITOOLS setting."
            ) % {"alias": self.alias}
        if not self.api_key and self.is_openai:
            return _(
                "No API key is set. An administrator must set OPENAI_API_KEY, or API_KEY for the "
                "provider “%(alias)s” in the AITOOLS setting."
            ) % {"alias": self.alias}
        if not (model or self.model):
            return _(
                "No model is chosen. An administrator must set OPENAI_MODEL, or MODEL for the "
                "provider “%(alias)s” in the AITOOLS setting."
            ) % {"alias": self.alias}
        return ""

    def stream(self, request: Request, on_text: OnText, deadline: float) -> Reply:
        """Take one step. `deadline` is on the monotonic clock, and `on_text` may raise to stop."""
        if problem := self.problem(request.model):
            raise ProviderError(problem)
        for tool in request.provider_tools:
            if refusal := self.tool_refusal(tool, request.provider_tools):
                raise ProviderError(f"{tool.kind}: {refusal}")
        request = replace(request, model=request.model or self.model)
        reply = stream_with_retries(self.get_backend(), request, on_text, deadline)
        price = self.prices.get(request.model)
        return replace(reply, cost=cost_of(reply, price)) if price else reply

    def complete(self, request: Request, timeout: float | None = None) -> Reply:
        """Wait for a whole answer without tools, for `timeout` seconds or RUN_TIMEOUT."""
        deadline = time.monotonic() + (get_settings().RUN_TIMEOUT if timeout is None else timeout)
        return self.stream(request.without_tools(), lambda text: None, deadline)


def get_provider(alias: str = "") -> Provider:
    """The provider of that alias, or "default". Raises ProviderError if settings have none."""
    alias = alias or "default"
    given = get_settings().PROVIDERS.get(alias)
    if not isinstance(given, dict):
        message = _(
            "There is no model provider “%(alias)s”. An administrator must add it to PROVIDERS "
            "in the AITOOLS setting."
        )
        raise ProviderError(message % {"alias": alias})
    return Provider.from_settings(alias, given)


def _defaults_for(values: dict[str, Any]) -> dict[str, Any]:
    """What follows from the API and the address."""
    api, url = values.get("api", "chat"), values.get("base_url")
    if api not in _BACKENDS:
        # Not OpenAI's address, or a subclass of a built-in backend would send its key there.
        return {"base_url": ""}
    if api == "anthropic":
        is_official = _host(url or ANTHROPIC_URL) == _host(ANTHROPIC_URL)
        features = ("takes_images", "tool_search", "has_web_tools")
        return {"base_url": ANTHROPIC_URL, **dict.fromkeys(features, is_official)}
    if not _is_openai(url or OPENAI_URL):
        return {}
    return {"api": "responses", "takes_images": True, "has_web_tools": values.get("api") != "chat"}


def _host(url: str) -> str:
    """Empty if it is not a web address."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return ""
    return (usable and parts.hostname) or ""


def _is_openai(url: str) -> bool:
    return bool(_OPENAI_HOST.fullmatch(_host(url)))
