"""Backends that settings choose, with the chat's own loop on top."""

import json
import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from aitools.api import ask
from aitools.models import ToolRecord
from aitools.providers import Provider, RateLimited, Request, UserMessage
from aitools.testing.scripted_server import calls, say, think
from tests.builtin.web.site import running_site
from tests.testapp.models import Product

PAGE = (Path(__file__).parents[2] / "docs/reference/provider-api.md").read_text("utf-8")


@pytest.fixture
def documented(monkeypatch):
    """The settings of the backend in the docs, and the service that it talks to."""
    module = ModuleType("shop.backends")
    exec(re.search(r"```python\n(# shop/backends.py.*?)```", PAGE, re.DOTALL)[1], vars(module))
    monkeypatch.setitem(sys.modules, "shop.backends", module)
    with running_site() as site:
        yield {"API": "shop.backends.PlainTextBackend", "MODEL": "house"}, site


def test_the_backend_in_the_docs_answers_a_chat(documented, configure, superuser):
    settings, site = documented
    assert Provider.from_settings("default", settings).check() == ["BASE_URL is missing."]
    configure(PROVIDERS={"default": {**settings, "BASE_URL": site.serve("/generate", "Hello.")}})
    assert ask("Greet me", user=superuser).text == "Hello."
    sent = json.loads(site.requests[0].body)
    assert (sent["model"], "Greet me" in sent["prompt"]) == ("house", True)


def test_any_backends_temporary_failures_are_retried(documented, waits):
    settings, site = documented
    url = site.serve("/generate", "Busy.", status=429)
    provider = Provider.from_settings("default", {**settings, "BASE_URL": url})
    with pytest.raises(RateLimited):
        provider.complete(Request(system="", messages=[UserMessage(text="Hi")]))
    assert (len(site.requests), len(waits)) == (3, 2)


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_chat_with_the_admins_tools_on_each_api(server, configure, superuser, api):
    configure(PROVIDERS={"default": server.provider_settings(api)})
    lamp = Product.objects.create(name="Lamp", slug="lamp", price=5, size="l")
    for operation in ("find", "change"):
        ToolRecord.objects.create(
            name=f"{operation}_product",
            tool_class="admin_model",
            config={"model": "testapp.product", "fields": ["name", "size"], "operation": operation},
            enabled=True,
            is_default=True,
        )
    server.script(think("Look first.", calls(("find_product", {}), ("unknown", {}))), say("Large."))
    assert ask("What size is the lamp?", user=superuser).text == "Large."
    assert server.violations == []
    last = json.dumps(server.requests[-1])
    assert ("Look first." in last, last.count('"is_error": true')) == (api == "anthropic",) * 2
    assert '{"type": "string", "enum": ["s", "l"]}, {"type": "null"}' in last

    for empty in (None, ""):
        server.script(calls(("change_product", {"id": lamp.pk, "values": {"size": empty}})))
        call = ask("It has no size.", user=superuser).calls.get()
        assert call.status == "waiting", call.result
        [change] = call.preview
        assert (change["before"], change["after"]) == ("Large", "")
