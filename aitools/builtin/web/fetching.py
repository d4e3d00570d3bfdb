"""HTTP requests with limits on time, size and redirects.

It is asynchronous inside, because only that gives one time limit for a whole exchange: a timeout
for each read lets a server drip bytes for ever.
"""

import asyncio
import codecs
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.builtin.web.addresses import parse_url, permitted_addresses
from aitools.conf import get_settings

MAX_BYTES = 2_000_000
MAX_REDIRECTS = 5
CONNECT_TIMEOUT = 5
_HEADERS = {"User-Agent": "django-aitools", "Accept-Encoding": "identity"}
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}encoding=["']([\w.-]{1,40})""")


@async_to_sync
async def fetch(
    url: httpx2.URL,
    *,
    method: str = "GET",
    headers: dict[str, str] | None = None,
    json: Any = None,
    check_redirect: Callable[[httpx2.URL], None] | None = None,
) -> httpx2.Response:
    """Ask a public host. Only a GET follows redirects, and `headers` stay with the first origin."""
    origin = (url.scheme, url.netloc)
    async with _time_limit(url):
        for _hop in range(MAX_REDIRECTS + 1):
            own_headers = (headers or {}) if (url.scheme, url.netloc) == origin else {}
            response = await _send_guarded(method, url, own_headers, json)
            if method != "GET" or not response.has_redirect_location:
                return response
            url = parse_url(str(url.join(response.headers["Location"])))
            if check_redirect:
                check_redirect(url)
    raise ToolError(_("The address redirects more than %d times.") % MAX_REDIRECTS)


@async_to_sync
async def fetch_trusted(address: str, query: dict[str, Any]) -> httpx2.Response:
    """GET an address that is named in settings, and so needs no guard."""
    url = httpx2.URL(address).copy_merge_params(query)
    async with _time_limit(url), httpx2.AsyncClient(timeout=None) as client:
        return await _send(client, client.build_request("GET", url, headers=_HEADERS))


@asynccontextmanager
async def _time_limit(url: httpx2.URL) -> AsyncIterator[None]:
    seconds = get_settings().TOOL_TIMEOUT
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        message = _("%(host)s did not answer within %(seconds)g seconds.")
        raise ToolError(message % {"host": url.host, "seconds": seconds}) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # Only the kind of error: its text may quote a header.
        message = _("The request to %(host)s failed (%(reason)s).")
        raise ToolError(message % {"host": url.host, "reason": type(error).__name__}) from None


async def _send_guarded(
    method: str, url: httpx2.URL, headers: dict[str, str], json: Any
) -> httpx2.Response:
    addresses = await permitted_addresses(url)
    all_headers = httpx2.Headers(_HEADERS)
    all_headers.update({**headers, "Host": url.netloc.decode()})
    # A client for each request: a kept connection to the same address may have been verified for
    # another name. And no proxy from the environment, which would go round the check.
    timeout = httpx2.Timeout(None, connect=CONNECT_TIMEOUT)
    async with httpx2.AsyncClient(timeout=timeout, trust_env=False) as client:
        while True:
            request = client.build_request(
                method,
                url.copy_with(host=addresses.pop(0)),
                headers=all_headers,
                json=json,
                extensions={"sni_hostname": url.raw_host.decode()},
            )
            try:
                response = await _send(client, request)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if not addresses:
                    raise
            else:
                response.request = httpx2.Request(method, url)
                return response


async def _send(client: httpx2.AsyncClient, request: httpx2.Request) -> httpx2.Response:
    response = await client.send(request, stream=True)
    body = bytearray()
    try:
        async for data in response.aiter_bytes():
            body += data
            if len(body) > MAX_BYTES:
                raise ToolError(_("The answer is larger than %d bytes.") % MAX_BYTES)
    finally:
        await response.aclose()
    kept = [
        pair for pair in response.headers.raw if pair[0].lower() in (b"content-type", b"location")
    ]
    return httpx2.Response(response.status_code, headers=kept, content=bytes(body), request=request)


def media_type(response: httpx2.Response) -> str:
    return response.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def text_of(response: httpx2.Response) -> str:
    """Raises ToolError for an image, a PDF and the like."""
    kind = media_type(response)
    if not kind or kind.startswith("text/") or kind.endswith(("json", "xml")):
        declared = _XML_ENCODING.match(response.content)
        charset = response.charset_encoding or (declared[1].decode() if declared else "utf-8")
        return _decoded(response.content, charset)
    raise ToolError(_("The answer is not text but %s.") % kind[:100])


def _decoded(content: bytes, charset: str) -> str:
    # A server may name any of Python's codecs. Some decode no text, and one takes quadratic time.
    with suppress(LookupError, ValueError):
        if codecs.lookup(charset).name != "punycode":
            return content.decode(charset, "replace")
    return content.decode(errors="replace")
