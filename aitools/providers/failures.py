"""Turns what a provider says about a failure into what the user can do about it."""

import json
import re
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from aitools.providers.errors import CallRejected, ContextFull, ProviderError
from aitools.text import redact, storable

_CONTEXT_FULL = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|context window"
    r"|prompt is too long|input token count.{0,40}exceeds|exceeds the available context"
    r"|no user query found in messages",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
# Gemini answers a wrong key with 400.
_WRONG_KEY = re.compile(r"API_KEY_INVALID|API key not valid|pass a valid API key")


def is_temporary(status: int, body: Any) -> bool:
    """Whether the same request may succeed in a moment."""
    if status not in (408, 409, 429) and status < 500:
        return False
    said = _searchable(body)
    return not (_NO_CREDIT.search(said) or _CONTEXT_FULL.search(said))


def explain(status: int, body: Any, alias: str) -> ProviderError:
    """`status` is 200 for an error inside a stream."""
    said = _searchable(body)
    # What a provider says about a wrong key quotes parts of it, so that is never passed on.
    if status == 401 or _WRONG_KEY.search(said):
        message = _(
            "The provider “%(alias)s” refused the API key. An administrator must check "
            "OPENAI_API_KEY, or API_KEY in the AITOOLS setting."
        )
        return ProviderError(message % {"alias": alias})
    detail = _detail(body)
    if "tool_use_failed" in said:
        return CallRejected(_("The provider rejected the model's tool call: %s") % detail)
    if status == 413 or _CONTEXT_FULL.search(said):
        return ContextFull(_("The conversation is too long for the model. Start a new chat."))
    advice = _advice(status, said)
    return ProviderError(f"{advice} {_('It said: %s') % detail}" if detail else advice)


def _advice(status: int, said: str) -> str:
    if status == 402 or _NO_CREDIT.search(said):
        return _("The account at the provider has no credit left. Tell an administrator.")
    if status == 429:
        return _("The provider is getting too many requests. Try again in a minute.")
    if "/v1/responses" in said and status == 400:
        return _('This model needs "API": "responses" in the settings. Tell an administrator.')
    if "--enable-auto-tool-choice" in said:
        return _("The model server is not set up for tool calls. Tell an administrator.")
    if status in (404, 405) or 300 <= status < 400:
        return _(
            "The provider does not know this model or address. An administrator must check "
            "MODEL, BASE_URL and API in the settings."
        )
    if 400 <= status < 500 and status not in (408, 409):
        return _("The provider refused the request. Tell an administrator.")
    return _("The provider failed to answer. Try again in a moment.")


def _searchable(body: Any) -> str:
    return json.dumps(body, default=str)[:10_000]


def _detail(body: Any) -> str:
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):  # Gemini
            body = body[0]
        else:
            body = body.get("error") or body.get("message") or body.get("detail") or body.get("msg")
    if not isinstance(body, str) or body.lstrip().startswith("<"):  # A proxy's error page.
        return ""
    return Truncator(storable(redact(body))[:1000]).chars(400)
