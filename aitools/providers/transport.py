"""Sends a step through the `openai` client and reads its stream."""

import json
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from typing import Any, cast

import httpx2
import openai
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.providers.chat import ChatStep
from aitools.providers.errors import ProviderError
from aitools.providers.failures import explain, is_temporary
from aitools.providers.messages import Reply, Request
from aitools.providers.provider import Provider
from aitools.providers.responses import ResponsesStep
from aitools.providers.step import Step, StreamFailure

CONNECT_TIMEOUT = 10
FIRST_BACKOFF = 0.5
LONGEST_WAIT = 60
LONGEST_ERROR_PAGE = 2**20
# How often the caller gets the chance to stop while no text arrives.
TICK = 0.1

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode
# Token counts have to be asked for, but some servers refuse the question.
_refusing_stream_options: set[str] = set()


class _StoppedByCaller(Exception):
    """Carries what `on_text` raised past the handlers for a broken stream."""


def take_step(
    provider: Provider, request: Request, on_text: Callable[[str], None], deadline: float
) -> Reply:
    def tell(text: str) -> None:
        try:
            on_text(text)
        except Exception as error:
            raise _StoppedByCaller(error) from None

    step = (ResponsesStep if provider.api == "responses" else ChatStep)(provider, request, tell)
    try:
        return _read(_open(step, deadline), step, deadline)
    except _StoppedByCaller as stop:
        raise stop.args[0] from None


@lru_cache(maxsize=32)
def _client(base_url: str, api_key: str, is_openai: bool) -> openai.OpenAI:
    # A compressed stream is held back by proxies, and has no bound on its size.
    headers: dict[str, Any] = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if not is_openai and base_url != os.environ.get("OPENAI_BASE_URL"):
        # The client adds these from the environment, where they are meant for another server.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = [
            "OpenAI-Organization",
            "OpenAI-Project",
            *(h.split(":")[0].strip() for h in custom),
        ]
        headers = {**dict.fromkeys(names, openai.omit), **headers}
    headers["Authorization"] = f"Bearer {api_key}"
    # The connection outlasts a slow tool between two steps.
    limits = httpx2.Limits(max_connections=1000, max_keepalive_connections=100, keepalive_expiry=45)
    return openai.OpenAI(
        base_url=base_url,
        api_key=api_key,
        default_headers=headers,
        # Its own retries sleep through a stop and a deadline.
        max_retries=0,
        http_client=openai.DefaultHttpxClient(
            limits=limits, follow_redirects=False, event_hooks={"response": [_cut_error_page]}
        ),
    )


def _cut_error_page(response: httpx2.Response) -> None:
    """The client reads the body of a failure whole, however long it is."""
    if response.is_success:
        return
    source, body = cast(httpx2.SyncByteStream, response.stream), b""
    with closing(source):
        for data in source:
            body += data
            if len(body) > LONGEST_ERROR_PAGE:
                break
    response.stream = httpx2.ByteStream(body)


def _open(step: Step, deadline: float) -> httpx2.Response:
    """Send the request, and again after a failure that may pass."""
    provider, failures = step.provider, 0
    while True:
        wait = FIRST_BACKOFF * 2**failures * random.uniform(0.75, 1)
        try:
            return _post(step, deadline)
        except openai.APIStatusError as error:
            if _newly_refuses_stream_options(provider, error):
                continue
            failure = explain(error.status_code, error.body, provider.alias)
            if not is_temporary(error.status_code, error.body):
                raise failure from None
            wait = _retry_after(error.response) or wait
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ReadTimeout):
                raise _stalled(provider, deadline) from None
            message = _(
                "The model at “%(alias)s” cannot be reached. Try again, or have an administrator "
                "check BASE_URL and that the server is running."
            )
            failure = ProviderError(message % {"alias": provider.alias})
        failures += 1
        if failures > provider.retries or wait > min(LONGEST_WAIT, deadline - time.monotonic()):
            raise failure
        _sleep(wait, step)


def _post(step: Step, deadline: float) -> httpx2.Response:
    provider = step.provider
    # With no key at all, the client would send the environment's to this server.
    client = _client(provider.base_url, provider.api_key or "none", provider.is_openai)
    body = provider.extra_body | step.body()
    if provider.base_url in _refusing_stream_options:
        body.pop("stream_options", None)
    content = _encode(body)
    if tools := step.tools():
        content = f'{content[:-1]},"tools":[{",".join(tools)}]}}'
    if (patience := min(provider.timeout, deadline - time.monotonic())) <= 0:
        raise _out_of_time()
    # The typed methods would walk through the whole body and build a model for each chunk.
    stream = client.post(
        step.path,
        cast_to=object,
        content=content.encode(errors="replace"),
        options={"timeout": httpx2.Timeout(patience, connect=min(patience, CONNECT_TIMEOUT))},
        stream=True,
        stream_cls=openai.Stream[object],
    )
    return stream.response


def _newly_refuses_stream_options(provider: Provider, error: openai.APIStatusError) -> bool:
    if provider.base_url in _refusing_stream_options or error.status_code not in (400, 422):
        return False
    if refuses := "stream_options" in str(error.body):
        _refusing_stream_options.add(provider.base_url)
    return refuses


def _retry_after(response: httpx2.Response) -> float:
    try:
        return max(0, float(response.headers.get("Retry-After", 0)))
    except ValueError:
        return 0


def _sleep(seconds: float, step: Step) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        step.on_text("")
        time.sleep(min(left, TICK))


class _WatchedBytes(httpx2.SyncByteStream):
    """Keeps the deadline also while a server sends nothing but comments or reasoning."""

    def __init__(self, response: httpx2.Response, step: Step, deadline: float) -> None:
        self.source = cast(httpx2.SyncByteStream, response.stream)
        self.step = step
        self.deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        next_tick = 0.0
        for data in self.source:
            now = time.monotonic()
            if now > self.deadline:
                raise _out_of_time()
            if now > next_tick:
                next_tick = now + TICK
                self.step.on_text("")
            yield data

    def close(self) -> None:
        self.source.close()


def _read(response: httpx2.Response, step: Step, deadline: float) -> Reply:
    response.stream = _WatchedBytes(response, step, deadline)
    # One event may repeat the whole answer and all tools, with escapes.
    largest_event = 4 * get_settings().MAX_STREAM_SIZE + len(response.request.content) + 2**16
    try:
        # The client's own reader hangs up at [DONE]. Reading to the end keeps the connection.
        for event in httpx2.EventSource(response, largest_event):
            data = event.data.lstrip()
            if data[:1] == "{":  # Not [DONE], nor a keep-alive such as "ping".
                step.read(_decode(data)[0])
        return step.reply()
    except StreamFailure as failure:
        raise explain(200, failure.body, step.provider.alias) from None
    except httpx2.SSEError as error:
        raise _unreadable(error) from None
    except httpx2.RequestError as error:
        if isinstance(error, httpx2.TimeoutException) and not step.finish_reason:
            raise _stalled(step.provider, deadline) from None
        return step.reply()  # It raises unless the answer was complete.
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise _unreadable(error) from error
    finally:
        response.close()


def _unreadable(error: Exception) -> ProviderError:
    message = _(
        "The provider's answer could not be read. Try again, or have an administrator check "
        "BASE_URL and API in the settings. (%(reason)s)"
    )
    reason = error if isinstance(error, httpx2.SSEError) else type(error).__name__
    return ProviderError(message % {"reason": reason})


def _out_of_time() -> ProviderError:
    return ProviderError(_("The answer took too long and was stopped. Try again, or ask for less."))


def _stalled(provider: Provider, deadline: float) -> ProviderError:
    if time.monotonic() >= deadline:
        return _out_of_time()
    message = _(
        "The model was silent for %(seconds)g seconds. Try again, or have an administrator raise "
        "the provider's TIMEOUT."
    )
    return ProviderError(message % {"seconds": provider.timeout})
