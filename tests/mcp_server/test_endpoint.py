from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test import AsyncClient, Client
from django.utils import timezone
from guardian.shortcuts import remove_perm

from aitools.mcp_server.service import Service
from aitools.models import Agent, Call
from aitools.models.tokens import AccessToken

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
FIND = {**LIST, "method": "tools/call", "params": {"name": "find_brand"}}
ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.fixture
def post(address, user, issue):
    valid = {"Authorization": f"Bearer {issue(user)}", **ACCEPT}

    def send(body=LIST, client=None, **headers):
        client = client or Client(enforce_csrf_checks=True)
        send = async_to_sync(client.post) if isinstance(client, AsyncClient) else client.post
        return send(address, body, "application/json", headers=valid | headers)

    return send


def test_the_address_works_without_its_last_slash(address, user, issue):
    client, address = Client(enforce_csrf_checks=True), address.rstrip("/")
    headers = {"Authorization": f"Bearer {issue(user)}", **ACCEPT}
    assert client.post(address, LIST, "application/json", headers=headers).json()["result"]["tools"]
    assert client.post(address, LIST, "application/json").status_code == 401


def test_it_is_off_by_default(post, settings):
    settings.AITOOLS = {}
    assert post().status_code == 404


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda user: AccessToken.objects.update(revoked_at=timezone.now()), 401),
        (lambda user: AccessToken.objects.update(expires_at=timezone.now() - timedelta(0, 1)), 401),
        (lambda user: type(user).objects.update(is_active=False), 403),
        (lambda user: type(user).objects.update(is_staff=False), 403),
        (lambda user: user.user_permissions.clear(), 403),
        (lambda user: remove_perm("aitools.use_agent", user, Agent.objects.get()), 403),
        (lambda user: Agent.objects.update(enabled=False), 403),
        (lambda user: Agent.objects.update(sites=[2]), 403),
        (lambda user: Agent.objects.all().delete(), 401),
    ],
)
def test_a_token_ends_at_once(post, user, change, status):
    assert post(FIND).json()["result"]["isError"] is False
    change(user)
    assert post(FIND).status_code == status
    assert Call.objects.count() == 1


def test_neither_a_session_nor_the_digest_is_a_token(post, client, superuser):
    client.force_login(superuser)
    for header in ("", "Bearer", "Bearer é", f"Bearer {AccessToken.objects.get().digest}"):
        response = post(client=client, Authorization=header)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_only_posts_from_no_other_site(post, client, address):
    assert client.get(address).status_code == 405
    assert post(Origin="https://other.example").status_code == 403
    assert post(Origin="http://testserver").status_code == 200


def test_the_master_switch(post, configure):
    configure(ENABLED=False)
    assert [tool["name"] for tool in post().json()["result"]["tools"]] == ["call-status"]
    assert post(FIND).json()["result"]["structuredContent"]["status"] == "denied"


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28", "é"])
def test_a_bad_request_gets_a_protocol_error(post, version):
    for body in "{", "[" * 10_000, [LIST], {**LIST, "method": "nothing"}, {**FIND, "params": {}}:
        response = post(body, **{"MCP-Protocol-Version": version})
        assert response.status_code < 500
        assert response.json()["error"]["message"]


def test_an_empty_request_is_refused_in_plain_text(post):
    response = post("")
    assert (response.status_code, response["Content-Type"]) == (400, "text/plain")


def test_a_client_cannot_hold_a_worker_with_a_subscription(post):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    parameters = {"_meta": meta, "notifications": {"toolsListChanged": True}}
    body = {**LIST, "method": "subscriptions/listen", "params": parameters}
    response = post(body, **{"MCP-Protocol-Version": "2026-07-28", "MCP-Method": body["method"]})
    assert response.json()["error"]["code"] == -32601


def test_a_crash_tells_the_client_nothing(post, monkeypatch, caplog):
    def crash(self):
        raise RuntimeError("hunter2")

    monkeypatch.setattr(Service, "list_tools", crash)
    message = post().json()["error"]["message"]
    assert "reference" in message and "hunter2" not in message
    assert "hunter2" in caplog.text


def test_under_asgi(post):
    assert post(FIND, client=AsyncClient()).json()["result"]["structuredContent"]["rows"] == []


@pytest.mark.django_db(transaction=True)
def test_on_a_site_that_wants_a_login_and_a_transaction_for_each_view(post, settings, monkeypatch):
    login = "django.contrib.auth.middleware.LoginRequiredMiddleware"
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, login]
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    in_transaction = []
    monkeypatch.setattr(
        Service, "list_tools", lambda self: in_transaction.append(connection.in_atomic_block) or []
    )
    assert post().status_code == 200
    assert in_transaction == [False]
