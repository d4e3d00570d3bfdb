from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.providers.errors import ProviderError
from aitools.providers.messages import Reply, Request

OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_DOMAINS = (".api.openai.com", ".azure.com", ".azure.us", ".azure.cn")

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
    "TOOL_SEARCH": ("searches_tools", (bool,)),
    "STATUS": ("status", (str,)),
    "EXTRA_BODY": ("extra_body", (dict,)),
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
    searches_tools: bool = False
    status: str = ""
    extra_body: dict[str, Any] = field(default_factory=dict, compare=False)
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
        if _is_openai(values.get("base_url", OPENAI_URL)):
            values = {"api": "responses", "takes_images": True, **values}
        return cls(alias=alias, ignored=tuple(ignored), **values)

    @property
    def host(self) -> str:
        return _host(self.base_url)

    @property
    def is_openai(self) -> bool:
        """Whether it is OpenAI itself or Azure, and not a server that is merely compatible."""
        return _is_openai(self.base_url)

    def check(self) -> list[str]:
        """The mistakes in its settings."""
        mistakes = list(self.ignored)
        if not self.host:
            mistakes.append("BASE_URL must be an address that starts with http:// or https://.")
        if self.base_url.rstrip("/").endswith(("/chat/completions", "/responses")):
            mistakes.append("BASE_URL must end before /chat/completions or /responses.")
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            mistakes.append("API_KEY holds a character that no key has.")
        if self.api not in ("chat", "responses"):
            mistakes.append('API must be "chat" or "responses".')
        if self.searches_tools and self.api != "responses":
            mistakes.append('TOOL_SEARCH needs "API": "responses".')
        if min(self.timeout, self.max_tools, self.context_tokens) <= 0 or self.retries < 0:
            mistakes.append(
                "TIMEOUT, MAX_TOOLS and CONTEXT_TOKENS must be above 0, and RETRIES at least 0."
            )
        if self.status:
            try:
                import_string(self.status)
            except ImportError as error:
                mistakes.append(f"STATUS cannot be imported: {error}")
        return mistakes

    def problem(self, model: str = "") -> str:
        """Why it cannot answer now, as far as is known without a request; else empty."""
        if mistakes := self.check():
            message = _("An administrator must correct the provider “%(alias)s”: %(mistake)s")
            return message % {"alias": self.alias, "mistake": mistakes[0]}
        if self.status and (status := import_string(self.status)()):
            return str(status)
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

    def stream(self, request: Request, on_text: Callable[[str], None], deadline: float) -> Reply:
        """Take one step. `deadline` is on the monotonic clock, and `on_text` may raise to stop."""
        if problem := self.problem(request.model):
            raise ProviderError(problem)
        # It imports `openai`, which takes a second.
        from aitools.providers.transport import take_step

        return take_step(self, request, on_text, deadline)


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


def _host(url: str) -> str:
    """Empty if it is not a web address."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return ""
    return (usable and parts.hostname) or ""


def _is_openai(url: str) -> bool:
    return f".{_host(url)}".endswith(_OPENAI_DOMAINS)
