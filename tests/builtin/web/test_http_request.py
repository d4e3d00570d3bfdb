import json
from urllib.parse import parse_qs, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools import ToolError
from aitools.api import call_tool
from aitools.builtin.web.addresses import parse_url
from aitools.builtin.web.http_request import HttpRequest
from aitools.builtin.web.url_template import UrlTemplate
from aitools.calls import path
from aitools.calls.caller import Caller
from aitools.calls.config import config_errors
from aitools.testing import registered

KEY = "key-for-the-quotes"
SYMBOL = {"name": "symbol", "required": True}
BEARER = {"name": "Authorization", "value": "Bearer", "secret": "quotes"}


@pytest.fixture
def secret(configure):
    configure(SECRETS={"quotes": {"VALUE": KEY, "HOSTS": ["127.0.0.1", "api.example"]}})


def call(user, arguments, **config):
    with registered(HttpRequest, config=config):
        return call_tool("http_request", arguments, user=user)


def test_a_get_with_a_secret(site, secret, make_user):
    site.serve("/quote/A%20%26%20B", {"price": 12.5, "echo": KEY})
    done = call(
        make_user("editor"),
        {"symbol": "A & B", "fresh": True},
        url=site.url + "/quote/{symbol}?v=2&in={currency}",
        parameters=[SYMBOL, {"name": "currency"}, {"name": "fresh", "type": "boolean"}],
        headers=[BEARER, {"name": "Accept", "value": "application/json"}],
    )
    assert done.result == {"status": 200, "body": {"price": 12.5, "echo": "[secret]"}}
    [request] = site.requests
    assert request.path == "/quote/A%20%26%20B?v=2&fresh=true"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert (done.is_write, done.changes) == (False, [])


def test_a_post_needs_the_permission_and_waits_with_its_body_shown(site, make_user):
    url = site.serve("/orders", b"\x89PNG", "image/png", status=201)
    config = {"method": "POST", "url": url, "parameters": [SYMBOL]}
    assert call(make_user("viewer"), {"symbol": "A"}, **config).status == "denied"
    caller = Caller(user=make_user("editor", "aitools.use_outside_tools"))
    with registered(HttpRequest, config=config):
        waiting = path.propose(caller.new_call("http_request"), '{"symbol": "A"}', caller)
        assert (waiting.status, site.requests) == ("waiting", [])
        assert waiting.preview[0]["after"] == {"symbol": "A"}
    done = call(caller.user, {"symbol": "A"}, **config)
    assert (done.status, done.changes[0]["label"]) == ("succeeded", f"POST {url}")
    assert json.loads(site.requests[0].body) == {"symbol": "A"}


@pytest.mark.parametrize(("method", "reads"), [("POST", True), ("DELETE", False)])
def test_staff_may_say_that_a_post_only_reads(method, reads):
    assert HttpRequest({"method": method, "read_only": True}).read_only is reads


def test_the_model_reads_a_refusal(site, superuser):
    done = call(superuser, {}, url=site.serve("/", {"why": "No such symbol"}, status=422))
    assert (done.status, done.result["body"]) == ("failed", {"why": "No such symbol"})


def test_a_secret_does_not_follow_an_edited_address(net, secret, superuser):
    done = call(superuser, {}, url="https://other.example/", headers=[BEARER])
    assert (done.status, net.requests) == ("denied", [])


@pytest.mark.parametrize(
    ("config", "field", "message"),
    [
        ({"url": "https://{symbol}.example/"}, "url", "only after the host"),
        ({"url": "https://api.example{symbol}"}, "url", "only after the host"),
        ({"url": "https://api.example/{a.b}"}, "url", "only after the host"),
        ({"url": "https://api.example@other.example/"}, "url", "user name"),
        ({"url": "https://api.example/{symbol}"}, "parameters", "Add a parameter"),
        (
            {"url": "https://api.example/{a}", "parameters": [{"name": "a"}]},
            "parameters",
            "must be required",
        ),
        ({"parameters": [SYMBOL, SYMBOL]}, "parameters", "same name"),
        ({"headers": [{"name": "Host", "value": "other.example"}]}, "headers", "cannot be set"),
        ({"headers": [{**BEARER, "secret": "SECRET_KEY"}]}, "headers", "do not allow"),
        ({"url": "http://api.example/", "headers": [BEARER]}, "headers", "https://"),
    ],
)
def test_a_config_that_cannot_work_is_refused_at_its_field(secret, config, field, message):
    assert message in config_errors(HttpRequest, {"url": "https://api.example/", **config})[field]


TEMPLATE = UrlTemplate("https://api.example/items/{id}/price?q={query}")


@pytest.mark.parametrize("value", ["", ".", "..", "../admin", "a\\..\\b"])
def test_an_argument_cannot_climb_the_path(value):
    with pytest.raises(ToolError, match="in the path"):
        TEMPLATE.fill({"id": value}, {})


@given(st.text("ab/\\?#@:%&={}\r\n é", min_size=1), st.text(min_size=1))
def test_arguments_stay_in_their_places(id, query):
    url = parse_url(TEMPLATE.fill({"id": id, "query": query}, {}))
    segments = url.raw_path.decode().partition("?")[0].split("/")
    assert (url.host, [*map(unquote, segments)]) == ("api.example", ["", "items", id, "price"])
    assert parse_qs(url.query.decode()) == {"q": [query]}


@pytest.mark.parametrize(
    ("status", "read_only", "outcome"),
    [
        (303, False, "succeeded"),
        (303, True, "failed"),
        (301, False, "failed"),
        (308, False, "failed"),
    ],
)
def test_a_post_that_was_turned_away_is_no_success(site, superuser, status, read_only, outcome):
    url = site.serve("/orders", status=status, headers={"Location": "/orders/"})
    done = call(superuser, {}, method="POST", url=url, read_only=read_only)
    assert (done.status, bool(done.changes)) == (outcome, outcome == "succeeded")
    assert len(site.requests) == 1


@pytest.mark.parametrize(("method", "warns"), [("POST", True), ("GET", False)])
def test_a_write_whose_answer_is_lost_may_have_happened(site, superuser, method, warns):
    done = call(superuser, {}, method=method, url=site.serve("/orders", "x" * 2_000_001))
    assert "larger than" in done.result["error"]
    assert ("whether the service acted" in done.result["error"]) == warns


@pytest.mark.parametrize(("method", "warns"), [("GET", False), ("POST", True)])
def test_only_the_card_of_a_write_speaks_of_undo(method, warns):
    tool = HttpRequest({"method": method, "url": "https://api.example/items"})
    assert ("undone" in tool.preview({}, None).note) == warns


def test_without_a_prompt_the_model_is_told_the_host_and_no_more():
    tool = HttpRequest({"url": "https://api.example/hooks/private?key=private"})
    assert tool.get_prompt(None) == "Send a GET request to api.example."
