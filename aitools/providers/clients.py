"""The SDKs' clients. Each SDK is imported when it is first needed, as that takes a second."""

import os
from contextlib import closing
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aitools.providers.provider import Provider

LONGEST_ERROR_PAGE = 2**20


def openai_client(provider: "Provider") -> Any:
    withheld = []
    if not provider.is_openai and provider.base_url != os.environ.get("OPENAI_BASE_URL"):
        withheld = ["OpenAI-Organization", "OpenAI-Project", *_names_in("OPENAI_CUSTOM_HEADERS")]
    return _client("openai", "OpenAI", provider.base_url, provider.api_key, tuple(withheld))


def anthropic_client(provider: "Provider") -> Any:
    withheld = []
    if not provider.is_anthropic and provider.base_url != os.environ.get("ANTHROPIC_BASE_URL"):
        withheld = _names_in("ANTHROPIC_CUSTOM_HEADERS")
    # This SDK adds /v1 itself, where the other wants it in the address.
    url = provider.base_url.rstrip("/").removesuffix("/v1")
    return _client("anthropic", "Anthropic", url, provider.api_key, tuple(withheld))


def _names_in(variable: str) -> list[str]:
    return [line.split(":")[0].strip() for line in os.environ.get(variable, "").splitlines()]


@lru_cache(maxsize=32)
def _client(package: str, name: str, url: str, key: str, withheld: tuple[str, ...]) -> Any:
    """`withheld` are headers that the SDK takes from the environment, meant for another server."""
    sdk = import_module(package)
    # With no key at all, the SDK would send the environment's to this server.
    key = key or "none"
    headers = {
        **dict.fromkeys(withheld, sdk.Omit()),
        "Authorization": f"Bearer {key}",
        # A compressed stream is held back by proxies, and has no bound on its size.
        "Accept-Encoding": "identity",
    }
    return getattr(sdk, name)(
        base_url=url,
        api_key=key,
        default_headers=headers,
        # Its own retries sleep through a stop and a deadline.
        max_retries=0,
        http_client=sdk.DefaultHttpxClient(
            follow_redirects=False, event_hooks={"response": [_cut_error_page]}
        ),
    )


def _cut_error_page(response: Any) -> None:
    """The SDK reads the body of a failure whole, however long it is."""
    if response.is_success:
        return
    body = b""
    with closing(response.stream):
        for data in response.stream:
            body += data
            if len(body) > LONGEST_ERROR_PAGE:
                break
    # The response is of httpx or of httpx2, by the SDK's version, and takes only its own streams.
    response.stream = type(response)(response.status_code, content=body).stream
