import gzip
import itertools
import json
import time

import pytest

from aitools.api import call_tool
from aitools.builtin.web.read_url import ReadUrl
from aitools.calls import path
from aitools.calls.caller import Caller
from aitools.calls.config import config_errors
from aitools.models import Conversation, Message, Run
from aitools.testing import registered

pytest.importorskip("trafilatura", reason="Install django-aitools[web].")

STORY = "Our workshop in Köln repairs city bikes and tandems on every working day. " * 6
PAGE = f"""<html><head><meta charset="iso-8859-1"><title>About  us</title></head><body>
<nav><a href="/login">Log in</a></nav><script>track()</script>
<article><h1>The workshop</h1><p>{STORY}See the <a href="/prices">prices</a>.</p></article>
<footer>Cookie settings</footer></body></html>"""


@pytest.fixture
def user(make_user):
    with registered(ReadUrl, config={"trusted_hosts": [".docs.example"]}):
        yield make_user("editor", "aitools.use_chat")


@pytest.fixture
def read(user):
    return lambda url, **more: call_tool("read_url", {"url": url, **more}, user=user)


def as_model(user, url, typed="", *, role="user", uses_model=True):
    """The call that a model makes after the message `typed`."""
    conversation = Conversation.objects.create(user=user)
    run = Run.objects.create(conversation=conversation, user=user, uses_model=uses_model)
    Message.objects.create(conversation=conversation, run=run, role=role, text=typed)
    caller = Caller(user=user, run=run)
    return path.propose(caller.new_call("read_url"), json.dumps({"url": url}), caller)


def test_it_returns_the_main_text(site, read):
    site.serve("/about", PAGE.encode("latin-1"))
    result = read(site.redirect("/", "/about")).result
    assert (result["url"], result["title"]) == (f"{site.url}/about", "About us")
    assert "workshop in Köln" in result["text"]
    assert f"[prices]({site.url}/prices)" in result["text"]
    assert not any(noise in result["text"] for noise in ("Log in", "track()", "Cookie"))


def test_a_long_text_comes_in_parts(site, read, configure):
    configure(MAX_RESULT_SIZE=600)
    url = site.serve("/story.txt", STORY, "text/plain")
    first = read(url).result
    second = read(url, offset=first["next_offset"]).result
    assert (first["text"] + second["text"], "next_offset" in second) == (STORY, False)


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ({"status": 404}, "status 404"),
        ({"content": b"%PDF", "kind": "application/pdf"}, "not text but application/pdf"),
        ({"content": "<html><body><script>app()</script></body></html>"}, "no text"),
        ({"content": ""}, "no text"),
        ({"content": itertools.repeat(b"x" * 65536)}, "larger than"),
        (
            {"content": gzip.compress(b"x" * 5_000_000), "headers": {"Content-Encoding": "gzip"}},
            "larger than",
        ),
    ],
)
def test_what_cannot_be_read_is_explained(site, read, page, message):
    call = read(site.serve("/", **page))
    assert call.status == "failed"
    assert message in call.result["error"]


def test_a_page_that_drips_runs_out_of_time(site, read, configure):
    configure(TOOL_TIMEOUT=0.3)
    drops = (time.sleep(0.02) or b"x" for _ in itertools.count())
    assert "within 0.3 seconds" in read(site.serve("/", drops)).result["error"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("Read https://shop.example/a?b=1.", "https://shop.example/a?b=1"),
        ("What is on Shop.example?", "https://shop.example/"),
        ("See (https://shop.example/a_(b)), please", "https://shop.example/a_(b)"),
        ("[this](https://shop.example/a#top)", "https://shop.example/a"),
        ("„https://bücher.example/größe“", "https://bücher.example/größe"),
        ("", "https://www.docs.example/anything"),
    ],
)
def test_a_typed_or_trusted_address_is_read_at_once(net, user, typed, url):
    assert as_model(user, url, typed).result["text"] == "Hello"


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("https://shop.example/about?data=draft", {}),
        ("https://shop.example/ab", {}),
        ("https://hop.example/about", {}),
        ("http://shop.example/about", {}),
        ("https://docs.example.other.example/", {}),
        ("https://shop.example/about", {"role": "assistant"}),
        ("https://shop.example/about", {"uses_model": False}),
    ],
)
def test_any_other_address_waits_and_is_shown_whole(net, user, url, message):
    call = as_model(user, url, "Read https://shop.example/about", **message)
    assert (call.status, call.preview[0]["label"], net.requests) == ("waiting", url, [])


def test_a_trusted_host_cannot_redirect_data_elsewhere(net, user):
    net.pages["docs.example/go"] = "-> https://other.example/?data=draft"
    call = as_model(user, "https://docs.example/go")
    assert (call.status, call.result["url"]) == ("failed", "https://other.example/?data=draft")
    assert len(net.requests) == 1


def test_a_trusted_host_is_a_host():
    errors = config_errors(ReadUrl, {"trusted_hosts": ["https://docs.example/"]})
    assert "is not a host" in errors["trusted_hosts"]


def test_a_text_full_of_escapes_is_not_cut(site, read, configure):
    configure(MAX_RESULT_SIZE=1000)
    url, text, offset = site.serve("/quotes", '"\x01' * 900, "text/plain"), "", 0
    while offset is not None:
        result = read(url, offset=offset).result
        text, offset = text + result["text"], result.get("next_offset")
    assert text == '"\x01' * 900


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
def test_the_charset_in_the_header_counts(site, read, kind):
    page = "<html><body><p>Łódź żółć</p></body></html>".encode("iso-8859-2")
    assert "Łódź żółć" in read(site.serve("/", page, f"{kind}; charset=iso-8859-2")).result["text"]


@pytest.mark.parametrize("charset", ["nothing", "hex", "idna", "punycode"])
def test_a_charset_that_is_none_is_taken_for_utf_8(site, read, charset):
    assert (
        read(site.serve("/", "Größe", f"text/plain; charset={charset}")).result["text"] == "Größe"
    )


@pytest.mark.parametrize("body", ["<b>Oak</b> " * 20_001, f"<b>{'Oak ' * 400}</b>" * 100], ids=len)
def test_a_page_too_large_to_analyse_comes_as_plain_text(site, read, body):
    page = f"<html><body><nav>Menu</nav><script>track()</script><p>{body}</p></body></html>"
    assert read(site.serve("/", page)).result["text"].startswith("Menu Oak Oak ")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("<p>Grüße aus Köln</p>".encode(), "text/html"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>Grüße</a>'.encode("latin-1"), "text/xml"),
    ],
)
def test_a_fragment_and_a_feed_with_its_own_encoding_are_read(site, read, content, kind):
    assert "Grüße" in read(site.serve("/page", content, kind)).result["text"]
