"""Turns what a provider says about a failure into what the user can do about it."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from aitools.providers.errors import (
    CallRejected,
    ContextFull,
    ProviderError,
    RateLimited,
    TemporaryFailure,
)
from aitools.text import redact, storable

if TYPE_CHECKING:
    from aitools.providers.provider import Provider


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_CONTEXT_FULL = _any_of(
    r"context_length_exceeded|exceed_context_size|context window",
    r"maximum (context|prompt|input|model) length",
    r"(exceed|greater than|longer than|larger than).{0,60}context (length|size|limit)",
    r"context (length|size|limit).{0,30}exceeded|loaded with (a )?context length",
    r"(prompt|input) (is )?too long|input (token count|length).{0,40}exceed",
    r"exceeded model token limit|range of input length|reduce the length of the messages",
    # A 429, but this one request is over the account's limit for a minute, so waiting is no help.
    r"request too large",
    # Ollama, after it has cut the prompt.
    r"no user query found in messages",
)
_NO_CREDIT = _any_of(r"insufficient_quota|credit balance is too low|insufficient balance")
# Gemini answers a wrong key with 400.
_WRONG_KEY = _any_of(r"API_KEY_INVALID|API key not valid|pass a valid API key")
# An error inside a stream has no status of its own.
_RATE_LIMIT = _any_of(r"rate.?limit|too.many.requests|RESOURCE_EXHAUSTED|\"code\": \"?429\b")
_OUTAGE = _any_of(r"overloaded|server_error|\"api_error\"|no_capacity|\"code\": \"?5\d\d\b")
_WAIT = _any_of(r"(?:retry|try again) (?:after|in) (\d{1,6}(?:\.\d+)?) ?(ms|s)")


class ReportedFailure(Exception):
    """A failure in the provider's own words. Its status is 200 if it came inside a stream."""

    def __init__(self, body: Any, status: int = 200, headers: Mapping[str, str] | None = None):
        self.body = body
        self.status = status
        self.headers = headers or {}
        self.said = json.dumps(body, default=str)[:10_000]

    def explained(self, provider: "Provider") -> ProviderError:
        status, said, detail = self.status, self.said, _detail(self.body)
        # What a provider says about a wrong key quotes parts of it, so that is never passed on.
        if status == 401 or _WRONG_KEY.search(said):
            return _wrong_key(provider)
        if "tool_use_failed" in said:
            return CallRejected(_("The provider rejected the model's tool call: %s") % detail)
        if status == 413 or _CONTEXT_FULL.search(said):
            return ContextFull(_("The conversation is too long for the model. Start a new chat."))
        quote = f" {_('It said: %s') % detail}" if detail else ""
        if advice := _advice_if_lasting(status, said):
            return ProviderError(advice + quote)
        if status == 429 or (status == 200 and _RATE_LIMIT.search(said)):
            advice = _("The provider is getting too many requests. Try again in a minute.")
            return RateLimited(advice + quote, self._retry_after())
        advice = _("The provider failed to answer. Try again in a moment.")
        if status != 200 or _OUTAGE.search(said):
            return TemporaryFailure(advice + quote, self._retry_after())
        return ProviderError(advice + quote)

    def _retry_after(self) -> float:
        try:
            return max(0, float(self.headers["Retry-After"]))
        except (KeyError, ValueError):
            match = _WAIT.search(self.said)
            return float(match[1]) / (1000 if match[2] == "ms" else 1) if match else 0


def _wrong_key(provider: "Provider") -> ProviderError:
    if provider.api == "anthropic":
        message = _(
            "The provider “%(alias)s” refused the API key. An administrator must check "
            "API_KEY in the AITOOLS setting."
        )
    else:
        message = _(
            "The provider “%(alias)s” refused the API key. An administrator must check "
            "OPENAI_API_KEY, or API_KEY in the AITOOLS setting."
        )
    return ProviderError(message % {"alias": provider.alias})


def _advice_if_lasting(status: int, said: str) -> str:
    if status == 402 or _NO_CREDIT.search(said):
        return _("The account at the provider has no credit left. Tell an administrator.")
    if "/v1/responses" in said and status == 400:
        return _('This model needs "API": "responses" in the settings. Tell an administrator.')
    if "--enable-auto-tool-choice" in said:
        return _("The model server is not set up for tool calls. Tell an administrator.")
    if status in (404, 405) or 300 <= status < 400 or "model_not_found" in said:
        return _(
            "The provider does not know this model or address. An administrator must check "
            "MODEL, BASE_URL and API in the settings."
        )
    if 400 <= status < 500 and status not in (408, 409, 429):
        return _("The provider refused the request. Tell an administrator.")
    return ""


def _detail(body: Any) -> str:
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):  # Gemini
            body = body[0]
        elif isinstance(body.get("metadata"), dict) and body["metadata"].get("raw"):
            body = body["metadata"]["raw"]  # OpenRouter's own message only says that it failed.
        else:
            body = body.get("error") or body.get("message") or body.get("detail") or body.get("msg")
    if not isinstance(body, str) or body.lstrip().startswith("<"):  # A proxy's error page.
        return ""
    return Truncator(storable(redact(body))[:1000]).chars(400)
