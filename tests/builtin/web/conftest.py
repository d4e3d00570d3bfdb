from types import SimpleNamespace

import httpx2
import pytest

from aitools.builtin.web import addresses
from tests.builtin.web.site import running_site


@pytest.fixture
def site(configure):
    with running_site() as site:
        configure(PRIVATE_HOSTS=[site.host])
        yield site


@pytest.fixture
def net(monkeypatch):
    """A made-up internet. Both the resolver and the transport are stubs, so no socket is opened.

    `dns` maps a name to its answers in turn, and `pages` maps "host/path" to a response.
    """
    net = SimpleNamespace(dns={}, pages={}, requests=[], down=set())

    async def resolve(host):
        answers = net.dns.get(host, [[host] if host[0].isdigit() or ":" in host else ["1.2.3.4"]])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if not answer:
            raise OSError("unknown host")
        return list(answer)

    async def send(transport, request):
        if request.url.host in net.down:
            raise httpx2.ConnectError("down")
        net.requests.append(request)
        page = net.pages.get(request.headers["Host"] + request.url.path, "Hello")
        if page.startswith("-> "):
            return httpx2.Response(302, headers={"Location": page[3:]})
        return httpx2.Response(200, text=page)

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", send)
    return net
