"""Each step of OAuth, as a client without an SDK takes it."""

import json
import sys
from base64 import urlsafe_b64encode
from datetime import timedelta
from hashlib import sha256
from types import ModuleType
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.core import checks
from django.test import Client
from django.urls import get_resolver, include, path, reverse
from django.utils import timezone
from guardian.shortcuts import assign_perm, remove_perm
from oauth2_provider import models as toolkit

from aitools.models import Agent
from aitools.models.tokens import AccessToken
from aitools.oauth import clients
from aitools.oauth.validator import REUSE_PERIOD
from tests.mcp_server.test_endpoint import ACCEPT, LIST

pytestmark = pytest.mark.urls("tests.mcp_server.oauth_urls")
SITE = "http://testserver"
CALLBACK = "https://app.example/callback"
VERIFIER = "v" * 50
CHALLENGE = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def outsider():
    return Client(enforce_csrf_checks=True)


def register(**metadata):
    usual = {"client_name": "Notes <b>", "token_endpoint_auth_method": "none"}
    body = json.dumps(usual | {"redirect_uris": [CALLBACK]} | metadata)
    return outsider().post("/mcp/register", body, "application/json")


def status_with(secret, address="/mcp", **headers):
    headers |= {"Authorization": f"Bearer {secret}", **ACCEPT}
    return outsider().post(address, LIST, "application/json", headers=headers).status_code


def query_of(response):
    return dict(parse_qsl(urlsplit(response["Location"]).query))


class App:
    def __init__(self, browser, agent, callback=CALLBACK, **metadata):
        self.browser, self.agent, self.callback = browser, agent, callback
        self.registered = register(**metadata).json()
        self.id = self.registered["client_id"]

    def page(self, **changes):
        query = {"client_id": self.id, "redirect_uri": self.callback, "response_type": "code"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "state": "a b"}
        query |= {"resource": f"{SITE}/mcp", "scope": "mcp", **changes}
        return "/mcp/authorize?" + urlencode({name: each for name, each in query.items() if each})

    def post(self, address, **form):
        form |= {"client_id": self.id, "client_secret": self.registered.get("client_secret", "")}
        return outsider().post(address, form)

    def code(self, **changes):
        return query_of(self.browser.post(self.page(**changes), {"agent": self.agent.pk}))["code"]

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.callback, **changes}
        return self.post("/mcp/token", grant_type="authorization_code", **form).json()

    def sign_in(self, **changes):
        return self.redeem(self.code(**changes))

    def refresh(self, tokens):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.post("/mcp/token", **form).json()


@pytest.fixture
def app(client, user, agent):
    client.force_login(user)
    return App(client, agent)


def test_a_refusal_leads_to_the_server(client):
    metadata = f"{SITE}/.well-known/oauth-protected-resource/mcp"
    challenge = client.post("/mcp")["WWW-Authenticate"]
    assert challenge == f'Bearer resource_metadata="{metadata}", scope="mcp"'
    resource = client.get(metadata).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{SITE}/mcp", [SITE])
    server = client.get("/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["response_types_supported"]) == (SITE, ["code"])
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["grant_types_supported"] == ["authorization_code", "refresh_token"]


@pytest.mark.parametrize(
    ("registered", "callback", "method"),
    [
        (["https://chatgpt.com/connector_platform_oauth_redirect"], "", "client_secret_basic"),
        (["https://claude.ai/api/mcp/auth_callback"], "", "client_secret_post"),
        (["http://localhost:3118/callback"], "http://localhost:50123/callback", "none"),
        (["cursor://anysphere.cursor-mcp/oauth/callback"], "", "none"),
        (["https://vscode.dev/redirect", "http://127.0.0.1/"], "http://127.0.0.1:33418/", "none"),
    ],
)
def test_the_callbacks_of_common_clients(app, registered, callback, method):
    metadata = {"redirect_uris": registered, "token_endpoint_auth_method": method}
    app = App(app.browser, app.agent, callback or registered[0], **metadata)
    assert status_with(app.sign_in()["access_token"]) == 200


@pytest.mark.parametrize(
    "changes",
    [
        {"resource": "", "scope": "", "state": ""},
        {"resource": "HTTP://TestServer/mcp/", "scope": "mcp offline_access", "nonce": "n" * 999},
    ],
)
def test_a_token_is_bound_to_this_address_and_only_its_hash_is_kept(app, address, changes):
    tokens = app.sign_in(**changes)
    secret = tokens["access_token"]
    assert (tokens["scope"], status_with(secret), status_with(secret, "/mcp/")) == ("mcp", 200, 200)
    assert status_with(secret, Host="localhost") == status_with(secret, address) == 401
    assert not toolkit.AccessToken.objects.exclude(token="").exists()
    toolkit.AccessToken.objects.update(resource=[])
    assert status_with(secret) == 401


def test_only_an_access_token_in_date_opens_the_door(app):
    tokens = app.sign_in()
    for secret in (tokens["refresh_token"], app.registered["registration_access_token"], app.id):
        assert status_with(secret) == 401
    toolkit.AccessToken.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert status_with(tokens["access_token"]) == 401
    assert status_with(app.refresh(tokens)["access_token"]) == 200


def test_tokens_from_the_admin_work_at_both_addresses(address, user, issue):
    secret = issue(user)
    assert status_with(secret) == status_with(secret, address) == 200


def test_a_code_needs_its_verifier_and_works_once(app):
    code = app.code()
    assert app.redeem(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert app.redeem(code, resource="https://other.example/mcp")["error"] == "invalid_target"
    assert "access_token" in app.redeem(code)
    assert app.redeem(code)["error"] == "invalid_grant"


def test_a_refresh_token_that_is_used_again_later_ends_its_successors(app):
    second = app.refresh(first := app.sign_in())
    assert (status_with(first["access_token"]), status_with(second["access_token"])) == (401, 200)
    parallel = app.refresh(first)
    toolkit.RefreshToken.objects.exclude(revoked=None).update(revoked=timezone.now() - REUSE_PERIOD)
    assert app.refresh(first)["error"] == "invalid_grant"
    assert status_with(second["access_token"]) == status_with(parallel["access_token"]) == 401


def test_parallel_calls_may_each_refresh_and_sign_out_together(app):
    first = app.sign_in()
    answers = [app.refresh(first) for __ in range(3)]
    assert [status_with(each["access_token"]) for each in answers] == [200] * 3
    app.post("/mcp/revoke", token=app.refresh(answers[0])["refresh_token"])
    assert [status_with(each["access_token"]) for each in answers] == [401] * 3
    assert not AccessToken.objects.valid().exists()


def test_another_client_cannot_use_a_refresh_token_that_was_just_spent(app):
    second = app.refresh(first := app.sign_in())
    assert App(app.browser, app.agent).refresh(first)["error"] == "invalid_grant"
    assert status_with(second["access_token"]) == 401


def test_a_refresh_token_that_was_given_back_is_dead_at_once(app):
    tokens, __ = app.sign_in(), app.sign_in()
    app.post("/mcp/revoke", token=tokens["refresh_token"])
    assert app.refresh(tokens)["error"] == "invalid_grant"


def test_it_works_on_a_site_that_demands_a_login_everywhere(app, settings):
    demand = "django.contrib.auth.middleware.LoginRequiredMiddleware"
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, demand]
    assert outsider().get("/.well-known/oauth-authorization-server").status_code == 200
    assert status_with(App(app.browser, app.agent).sign_in()["access_token"]) == 200


def test_what_is_revoked_in_the_admin_stays_revoked(app):
    old = app.sign_in()
    action = {"action": "revoke", "_selected_action": AccessToken.objects.get().pk}
    app.browser.post(reverse("admin:aitools_accesstoken_changelist"), action)
    assert status_with(old["access_token"]) == 401
    assert status_with(app.sign_in()["access_token"]) == 200
    assert (status_with(old["access_token"]), app.refresh(old)["error"]) == (401, "invalid_grant")


def test_a_client_signs_out_on_each_of_its_devices(app):
    for tokens, left in [(app.sign_in(), 1), (app.sign_in(), 0)]:
        assert status_with(tokens["access_token"]) == 200
        assert app.post("/mcp/revoke", token=tokens["refresh_token"]).status_code == 200
        assert status_with(tokens["access_token"]) == 401
        assert AccessToken.objects.valid().count() == left


def test_a_token_never_moves_to_another_agent(app, user):
    old = app.sign_in()
    app.agent = Agent.objects.create(name="Other")
    assign_perm("aitools.use_agent", user, app.agent)
    new = app.sign_in()
    assert (status_with(old["access_token"]), status_with(new["access_token"])) == (401, 200)
    assert AccessToken.objects.valid().get().agent == app.agent
    remove_perm("aitools.use_agent", user, app.agent)
    assert status_with(new["access_token"]) == 403


def test_consent_is_always_asked_and_names_what_it_gives(app):
    app.sign_in()
    hidden = Agent.objects.create(name="Payroll")
    page = app.browser.get(app.page(approval_prompt="auto", prompt="none"))
    for part in ("Notes &lt;b&gt;", "<strong>app.example", "Shop", "Keeps the brands in order."):
        assert part in page.text
    assert "Payroll" not in page.text
    assert page["X-Frame-Options"] == "DENY"
    assert app.browser.post(app.page(), {"agent": hidden.pk}).status_code == 200


def test_a_no_reaches_the_client_and_gives_nothing(app):
    answer = app.browser.post(app.page(), {"deny": "Deny", "agent": app.agent.pk})
    assert query_of(answer) == {"error": "access_denied", "iss": SITE, "state": "a b"}
    assert not AccessToken.objects.exists() and not toolkit.Grant.objects.exists()


def test_consent_needs_a_login_the_csrf_token_and_the_right(app, user):
    form, browser = {"agent": app.agent.pk}, outsider()
    assert browser.get(app.page())["Location"].startswith(reverse("admin:login"))
    browser.force_login(user)
    assert browser.post(app.page(), form).status_code == 403
    remove_perm("aitools.use_agent", user, app.agent)
    assert "no agent" in app.browser.post(app.page(), form).text
    remove_perm("aitools.add_accesstoken", user)
    assert "may not connect apps" in app.browser.post(app.page(), form).text
    assert not AccessToken.objects.exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"client_id": "unknown"}, "client_id"),
        ({"client_id": "\0"}, "NUL"),
        ({"redirect_uri": "https://other.example/callback"}, "redirect URI"),
        ({"redirect_uri": "https://app.example:x/callback"}, "not valid"),
        ({"code_challenge": ""}, "challenge"),
        ({"code_challenge_method": "plain"}, "S256"),
        ({"response_type": "token"}, "not valid"),
        ({"resource": SITE}, f"must be {SITE}/mcp"),
    ],
)
def test_a_wrong_request_is_explained_and_sends_the_browser_nowhere(app, changes, cause):
    answer = app.browser.post(app.page(**changes), {"agent": app.agent.pk})
    assert (answer.status_code, cause in answer.context["problem"]) == (400, True)
    assert not AccessToken.objects.exists()


@pytest.mark.parametrize(
    "metadata",
    [
        {"redirect_uris": ["http://app.example/"]},
        {"redirect_uris": ["https://app.example/ http://app.example/"]},
        {"redirect_uris": ["https://app.example\\@other.example/"]},
        {"redirect_uris": ["javascript://app.example/"]},
        {"redirect_uris": ["https://["]},
        {"redirect_uris": 1},
        {"grant_types": ["client_credentials"]},
        {"client_name": "\ud800"},
        {"client_name": ["Notes"]},
        {"logo_uri": "x" * 20_000},
    ],
)
def test_a_wrong_registration_is_refused(metadata):
    assert register(**metadata).json()["error"] == "invalid_client_metadata"
    assert not toolkit.Application.objects.exists()


@pytest.mark.parametrize(
    ("address", "form"),
    [
        ("/mcp/token", {"grant_type": "urn:ietf:params:oauth:grant-type:device_code"}),
        ("/mcp/token", {"grant_type": "password", "username": "ann", "password": "x"}),
        ("/mcp/token", {"grant_type": "authorization_code", "code": "\0"}),
        ("/mcp/token?a=%zz", {"grant_type": "refresh_token"}),
        ("/mcp/token", {"grant_type": "refresh_token"}),
        ("/mcp/revoke", {}),
    ],
)
def test_a_wrong_token_request_is_refused(app, address, form):
    assert app.post(address, **form).status_code == 400


def test_clients_that_nobody_uses_do_not_pile_up(app, monkeypatch):
    monkeypatch.setattr(clients, "MAX_UNUSED_CLIENTS", 2)
    app.sign_in()
    newest = [register().json()["client_id"] for __ in range(4)][2:]
    assert set(toolkit.Application.objects.values_list("client_id", flat=True)) == {app.id, *newest}


def test_it_is_off_without_the_setting(app, configure):
    configure(SERVE_MCP=False)
    # LocaleMiddleware answers a 404 by trying the address with a language.
    assert app.browser.get(app.page(), follow=True).status_code == 404
    assert register().status_code in (302, 404) and toolkit.Application.objects.count() == 1


def test_the_checks(settings, monkeypatch):
    def found():
        return {message.id for message in checks.run_checks(tags=["aitools"])}

    usual = found()
    settings.OAUTH2_PROVIDER = settings.OAUTH2_PROVIDER | {"ACCESS_TOKEN_EXPIRE_SECONDS": 60}
    assert found() == usual and not usual & {"aitools.E040", "aitools.E041"}
    settings.OAUTH2_PROVIDER = {}
    monkeypatch.setitem(sys.modules, "both", both := ModuleType("both"))
    both.urlpatterns = [
        path("o/", include("oauth2_provider.urls")),
        *get_resolver().url_patterns,
    ]
    settings.ROOT_URLCONF = "both"
    assert found() - usual == {"aitools.E040", "aitools.E041"}
    settings.ROOT_URLCONF = "tests.urls"
    assert found() == usual
