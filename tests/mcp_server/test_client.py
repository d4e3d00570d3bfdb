"""The official client against Django's WSGI server."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.urls import reverse

from aitools import Tool
from aitools.api import decide
from aitools.mcp_server import service
from aitools.models import Agent, Attachment, Call, Conversation, Run, ToolRecord
from aitools.models.tokens import AccessToken
from aitools.testing import registered
from tests.builtin.enabling import enable
from tests.testapp.models import Brand

pytestmark = pytest.mark.django_db(transaction=True)
NEW_BRAND = {"values": {"name": "Åsa & Co"}}


class Remote:
    def __init__(self, url, secret, mode="auto"):
        self.url, self.secret, self.mode = url, secret, mode

    def ask(self, question):
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        async def connect():
            headers = {"Authorization": f"Bearer {self.secret}"}
            async with httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http:
                transport = streamable_http_client(self.url, http_client=http)
                async with Client(transport, mode=self.mode) as client:
                    return await question(client)

        # In a thread, because Playwright's tests may have left a loop running in this one.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, connect()).result()

    def tools(self):
        return {tool.name: tool for tool in self.ask(lambda client: client.list_tools()).tools}

    def call(self, name, arguments=None, *, fails=False):
        result = self.ask(lambda client: client.call_tool(name, arguments))
        assert result.is_error == fails, result
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content


@pytest.fixture
def remote(live_server, address, user, issue):
    return Remote(live_server.url + address, issue(user))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_read_is_logged_and_leaves_no_chat(remote, user, mode):
    remote.mode = mode
    brand = Brand.objects.create(name="Eiche")
    tools = remote.tools()
    hints = {name: tool.annotations.read_only_hint for name, tool in tools.items()}
    assert hints == {"find_brand": True, "create_brand": False, "call-status": True}
    assert tools["create_brand"].input_schema["required"] == ["values"]
    assert remote.call("find_brand", {"query": "eic"})["rows"] == [
        {"id": brand.pk, "name": "Eiche"}
    ]
    call = Call.objects.get()
    assert (call.source, call.user, call.agent_name) == ("mcp", user, "Shop")
    assert not Conversation.objects.exists() and not Run.objects.exists()
    assert AccessToken.objects.get().last_used_at


def test_a_write_waits_in_its_users_widget(remote, user, client):
    answer = remote.call("create_brand", NEW_BRAND)
    status = {"call": answer["call"]}
    assert answer["status"] == remote.call("call-status", status)["status"] == "waiting"
    assert not Brand.objects.exists()
    run = Run.objects.get(status="waiting", conversation__user=user)
    assert run.conversation.title == "Laptop (MCP): create_brand"

    client.force_login(user)
    chat = reverse("admin:aitools_chat")
    waiting = client.get(f"{chat}state/").json()["waiting"]
    card = client.get(f"{chat}conversation/", {"id": waiting}).json()["html"]
    assert "Åsa &amp; Co" in card
    decision = {"verdict": "approve", "calls": re.findall(r'data-call="(.+?)"', card)}
    client.post(f"{chat}turns/{run.pk}/decide/", decision)
    assert remote.call("call-status", status)["id"] == Brand.objects.get(name="Åsa & Co").pk


def test_the_client_reads_the_reason_for_a_no(remote, user):
    status = {"call": remote.call("create_brand", NEW_BRAND)["call"]}
    decide(Run.objects.get(), user=user, approve=False, reason="We have it.")
    answer = remote.call("call-status", status, fails=True)
    assert (answer["status"], answer["reason"]) == ("rejected", "We have it.")
    assert not Brand.objects.exists()


def test_an_exempt_write_runs_and_is_shown_in_a_chat(remote):
    ToolRecord.objects.update(skip_approval=True)
    assert remote.call("create_brand", NEW_BRAND)["id"] == Brand.objects.get().pk
    call = Call.objects.get()
    assert (call.decision, call.run.status) == ("exempt", "completed")
    assert call.run.conversation


def test_a_read_that_always_asks_waits(remote):
    Attachment.objects.update(always_ask=True)
    assert remote.call("find_brand")["status"] == Run.objects.get().status == "waiting"


def test_a_write_cannot_take_the_way_of_a_read(remote, monkeypatch):
    monkeypatch.setattr(service, "_concerns_the_user", lambda *arguments: False)
    assert remote.call("create_brand", NEW_BRAND, fails=True)["status"] == "denied"
    assert not Brand.objects.exists()


def test_waiting_calls_are_limited(remote, monkeypatch):
    monkeypatch.setattr(service, "MAX_WAITING", 5)
    for number in range(5):
        remote.call("create_brand", {"values": {"name": f"Brand {number}"}})
    assert "5 calls are waiting" in remote.call("create_brand", NEW_BRAND, fails=True)["error"]
    assert Conversation.objects.count() == 5
    assert remote.call("find_brand")["rows"] == []


def test_mistakes_are_results_and_leave_no_chat(remote):
    assert "find_brand" in remote.call("find\0brands", fails=True)["tools"]
    assert list(remote.call("create_brand", {"value": 1}, fails=True)["fields"]) == [
        "values",
        "value",
    ]
    too_long = remote.call("create_brand", {"values": {"name": "x" * 51}}, fails=True)
    assert "at most 50" in too_long["fields"]["name"]
    assert "call" in remote.call("call-status", {"call": "one"}, fails=True)["fields"]
    assert Call.objects.filter(status="failed").count() == 3
    assert not Conversation.objects.exists()


def test_rights_and_rules_apply_to_each_call(remote, user):
    Brand.objects.bulk_create([Brand(name="Eiche"), Brand(name="Linde")])
    Attachment.objects.filter(tool__name="find_brand").update(rules={"query": {"fixed": "lin"}})
    assert remote.call("find_brand", {"query": "eic"})["rows"][0]["name"] == "Linde"

    user.user_permissions.remove(user.user_permissions.get(codename="add_brand"))
    enable("search_memory")
    enable("update_plan", "search_tools", is_default=True)
    assert set(remote.tools()) == {"find_brand", "call-status"}
    assert remote.call("create_brand", NEW_BRAND, fails=True)["status"] == "denied"
    assert remote.call("search_memory", fails=True)["status"] == "denied"


def test_a_status_is_only_for_the_same_user_and_agent(remote, superuser, issue, agent):
    mine = Remote(remote.url, issue(superuser))
    status = {"call": mine.call("create_brand", NEW_BRAND)["call"]}
    other_agent = Remote(remote.url, issue(superuser, agent=Agent.objects.create(name="Other")))
    for stranger in (remote, other_agent):
        assert stranger.call("call-status", status, fails=True) == {
            "error": "There is no such call."
        }


def test_an_async_tool_that_returns_text(remote):
    class Shout(Tool):
        name, read_only = "shout", True

        async def run(self, arguments, context):
            return f"{await Brand.objects.acount()} BRANDS"

    with registered(Shout):
        result = remote.ask(lambda client: client.call_tool("shout"))
    assert (result.content[0].text, result.structured_content) == ("0 BRANDS", None)


def test_the_client_is_told_why_a_token_is_refused(remote):
    from mcp import MCPError

    AccessToken.objects.all().delete()
    refused = pytest.RaisesExc(MCPError, match="expired or revoked")
    with pytest.RaisesGroup(refused, flatten_subgroups=True, allow_unwrapped=True):
        remote.tools()
