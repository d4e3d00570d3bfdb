"""Posts a request through an SDK's client, and hands the events of its stream to a reader.

The SDKs' own stream readers do not serve here. They fail on a keep-alive such as `data: ping`,
put no bound on an event, and hide comments, during which a user must be able to stop the answer.
"""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from types import ModuleType
from typing import TYPE_CHECKING, Any

import httpx2
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.providers.backends.reading import Json, ReplyReader, unreadable
from aitools.providers.errors import ProviderError, TemporaryFailure
from aitools.providers.failures import ReportedFailure

if TYPE_CHECKING:
    from aitools.providers.provider import Provider

CONNECT_TIMEOUT = 10
# How often the caller gets the chance to stop while no text arrives.
TICK = 0.1


class Exchange:
    """One request and its answer."""

    def __init__(self, provider: "Provider", reader: ReplyReader, deadline: float) -> None:
        self.provider = provider
        self.reader = reader
        self.deadline = deadline
        self.last_heard = time.monotonic()
        self.patience = min(provider.timeout, deadline - self.last_heard)

    def post(self, sdk: ModuleType, client: Any, path: str, body: Json) -> Any:
        if self.patience <= 0:
            raise _out_of_time()
        # The SDK can encode neither lazy translations nor half of a surrogate pair.
        body = json.loads(
            json.dumps(body, ensure_ascii=False, default=str).encode(errors="replace")
        )
        timeout = sdk.Timeout(self.patience, connect=min(self.patience, CONNECT_TIMEOUT))
        self.last_heard = time.monotonic()
        try:
            return client.post(
                path,
                body=body,
                options={"timeout": timeout},
                cast_to=object,
                stream=True,
                stream_cls=sdk.Stream[object],
            ).response
        except sdk.APIStatusError as error:
            raise ReportedFailure(error.body, error.status_code, error.response.headers) from None
        except sdk.APIConnectionError:
            self._raise_if_stalled()
            message = _(
                "The model at “%(alias)s” cannot be reached. Try again, or have an administrator "
                "check BASE_URL and that the server is running."
            )
            raise TemporaryFailure(message % {"alias": self.provider.alias}) from None

    def read(self, response: Any) -> None:
        # One event may repeat the whole answer and all tools, with escapes.
        largest = 4 * get_settings().MAX_STREAM_SIZE + len(response.request.content) + 2**16
        kind = {"Content-Type": response.headers.get("Content-Type", "")}
        watched = httpx2.Response(
            200, headers=kind, content=self._bytes(response), request=httpx2.Request("POST", "/")
        )
        with closing(response):
            try:
                for event in httpx2.EventSource(watched, largest):
                    self.reader.receive(event.data.lstrip())
            except httpx2.SSEError as error:
                raise unreadable(str(error)) from None

    def _bytes(self, response: Any) -> Iterator[bytes]:
        """Keeps the deadline also while a server sends nothing but comments or reasoning."""
        next_tick = 0.0
        for data in self._until_broken(response):
            if (now := time.monotonic()) > self.deadline:
                raise _out_of_time()
            if now > next_tick:
                next_tick = now + TICK
                self.reader.on_text("")
            yield data

    def _until_broken(self, response: Any) -> Iterator[bytes]:
        """A broken connection just ends the stream. The reader knows whether it was complete."""
        try:
            for data in response.iter_bytes():
                self.last_heard = time.monotonic()
                yield data
        except Exception:  # Of httpx or of httpx2, by the SDK's version.
            if not self.reader.finish_reason:
                self._raise_if_stalled()

    def _raise_if_stalled(self) -> None:
        now = time.monotonic()
        if now >= self.deadline:
            raise _out_of_time() from None
        if now - self.last_heard >= self.patience:
            message = _(
                "The model was silent for %(seconds)g seconds. Try again, or have an administrator "
                "raise the provider's TIMEOUT."
            )
            raise ProviderError(message % {"seconds": self.provider.timeout}) from None


def _out_of_time() -> ProviderError:
    return ProviderError(_("The answer took too long and was stopped. Try again, or ask for less."))
