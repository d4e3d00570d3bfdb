"""The MCP SDK's own OAuth client signs in, while a person answers in the browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from django.utils import timezone
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.sync_api import expect

from aitools.api import decide
from aitools.models import Call, Run
from aitools.models.tokens import AccessToken
from aitools.oauth.sign_ins import find_sign_in
from tests.mcp_server.conftest import agent, serving, user  # noqa: F401
from tests.mcp_server.test_sign_in import SITE, app  # noqa: F401
from tests.testapp.models import Brand

pytestmark = pytest.mark.urls("tests.mcp_server.oauth_urls")


class App:
    """Also the SDK's token storage. It works in a thread, away from Playwright's loop."""

    tokens = client_info = None

    def __init__(self, site, method):
        self.url, self.callback = f"{site}/mcp", f"{site}/static/callback"
        self.opened, self.answered = Queue(), Queue()
        metadata = OAuthClientMetadata(
            client_name="Notes", redirect_uris=[self.callback], token_endpoint_auth_method=method
        )
        self.auth = OAuthClientProvider(self.url, metadata, self, self.open, self.wait)

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client_info

    async def set_client_info(self, client_info):
        self.client_info = client_info

    async def open(self, url):
        self.opened.put(url)

    async def wait(self):
        url = await asyncio.to_thread(self.answered.get, timeout=60)
        return AuthorizationCodeResult(**dict(parse_qsl(urlsplit(url).query)))

    def call(self, name, arguments=None):
        async def connect():
            async with (
                httpx2.AsyncClient(auth=self.auth, timeout=120, trust_env=False) as http,
                Client(streamable_http_client(self.url, http_client=http)) as client,
            ):
                return (await client.call_tool(name, arguments)).structured_content

        return ThreadPoolExecutor(1).submit(asyncio.run, connect())

    def allow_in(self, page):
        with page.expect_request(lambda request: request.url.startswith(self.callback)) as sent:
            page.get_by_role("button", name="Allow").press("Enter")
        self.answered.put(sent.value.url)


@pytest.mark.parametrize("method", ["none", "client_secret_basic", "client_secret_post"])
def test_sign_in_write_refresh_and_revoke(page, live_server, user, axe, method):  # noqa: F811
    user.set_password("oak")
    user.save()
    notes = App(live_server.url, method)
    write = notes.call("create_brand", {"values": {"name": "Eiche"}})
    page.goto(notes.opened.get(timeout=60))
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill("oak")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio", name="Shop")).to_be_checked()
    expect(page.locator(".aitools-consent")).to_contain_text("“Notes” asks to use this site as ann")
    assert axe(page, ".aitools-consent") == []
    notes.allow_in(page)

    waiting = write.result()
    assert (waiting["status"], Brand.objects.count()) == ("waiting", 0)
    assert (Call.objects.get().user, Call.objects.get().agent_name) == (user, "Shop")
    decide(
        Run.objects.get(conversation__title="Notes (MCP): create_brand"), user=user, approve=True
    )

    first, notes.auth.context.token_expiry_time = notes.tokens.access_token, 1
    outcome = notes.call("call-status", {"call": waiting["call"]}).result()
    assert outcome["id"] == Brand.objects.get().pk
    assert notes.tokens.access_token != first and notes.opened.empty()

    AccessToken.objects.update(revoked_at=timezone.now())
    read = notes.call("find_brand")
    page.goto(notes.opened.get(timeout=60))
    notes.allow_in(page)
    assert read.result()["rows"][0]["name"] == "Eiche"


def test_refreshes_that_arrive_together_all_succeed(transactional_db, live_server, app):  # noqa: F811
    form = {"grant_type": "refresh_token", "client_id": app.id}
    form["refresh_token"] = app.sign_in()["refresh_token"]

    def refresh(number):
        return httpx2.post(f"{live_server}/mcp/token", data=form, timeout=120, trust_env=False)

    for __ in range(3):
        with ThreadPoolExecutor(8) as pool:
            answers = [answer.json() for answer in pool.map(refresh, range(8))]
        assert all(find_sign_in(each["access_token"], f"{SITE}/mcp") for each in answers)
        form["refresh_token"] = answers[0]["refresh_token"]
