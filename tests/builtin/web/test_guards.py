"""Every test here uses the stubbed network."""

import socket
import threading

import pytest

from aitools import Denied, ToolError
from aitools.builtin.web import addresses
from aitools.builtin.web.addresses import parse_url, resolve
from aitools.builtin.web.fetching import fetch

pytestmark = pytest.mark.usefixtures("net")


def get(address, **options):
    return fetch(parse_url(address), **options)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_private_addresses_are_refused(net, address):
    net.dns["inner.example"] = [["1.2.3.4", address]]
    for host in ("inner.example", f"[{address}]" if ":" in address else address):
        with pytest.raises(Denied, match="private address"):
            get(f"http://{host}/")
    assert net.requests == []


def test_a_redirect_is_checked_too(net):
    net.pages["shop.example/"] = "-> http://inner.example/"
    net.dns["inner.example"] = [["10.0.0.1"]]
    with pytest.raises(Denied):
        get("https://shop.example/")
    assert len(net.requests) == 1


def test_the_address_that_was_checked_is_the_one_that_is_used(net):
    net.dns["shop.example"] = [["1.2.3.4"], ["10.0.0.1"]]
    net.pages["shop.example/"] = "-> /again"
    with pytest.raises(Denied):
        get("https://shop.example/")
    [request] = net.requests
    assert (request.url.host, request.headers["Host"]) == ("1.2.3.4", "shop.example")
    assert request.extensions["sni_hostname"] == "shop.example"


def test_the_next_address_is_tried_when_one_is_down(net):
    net.dns["shop.example"] = [["2a00:1::1", "64:ff9b::1.2.3.4"]]
    net.down.add("2a00:1::1")
    assert get("https://shop.example/").text == "Hello"


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        ("Wiki.corp.example", True),
        (".corp.example", True),
        ("wiki.corp.example:80", True),
        ("wiki.corp.example:8080", False),
        ("corp.example", False),
        (".orp.example", False),
    ],
)
def test_settings_may_allow_a_private_host(net, configure, entry, allowed):
    configure(PRIVATE_HOSTS=[entry])
    net.dns["wiki.corp.example"] = [["10.0.0.1"]]
    if allowed:
        assert get("http://wiki.corp.example/").text == "Hello"
    else:
        with pytest.raises(Denied):
            get("http://wiki.corp.example/")


@pytest.mark.parametrize(
    "address",
    ["ftp://shop.example/", "shop.example", "https://a@shop.example/", "http://a:99999", "http://"],
)
def test_only_plain_web_addresses_are_taken(net, address):
    with pytest.raises(ToolError, match="address"):
        get(address)
    assert net.requests == []


@pytest.mark.parametrize(
    ("target", "message"), [("/", "more than 5 times"), ("ftp://shop.example/", "whole address")]
)
def test_redirects_are_limited(net, target, message):
    net.pages["shop.example/"] = f"-> {target}"
    with pytest.raises(ToolError, match=message):
        get("https://shop.example/")


def test_an_unknown_host(net):
    net.dns["gone.example"] = [[]]
    with pytest.raises(ToolError, match=r"no host called gone\.example"):
        get("https://gone.example/")


@pytest.mark.parametrize(
    ("target", "kept"),
    [
        ("/new", True),
        ("https://other.example/", False),
        ("http://api.example/new", False),
        ("https://api.example:8443/", False),
    ],
)
def test_headers_follow_a_redirect_only_within_their_origin(net, target, kept):
    net.pages["api.example/"] = f"-> {target}"
    get("https://api.example/", headers={"X-Key": "secret"})
    assert ["X-Key" in request.headers for request in net.requests] == [True, kept]


def test_a_write_is_never_sent_on(net):
    net.pages["api.example/"] = "-> https://other.example/"
    assert get("https://api.example/", method="POST", json={}).status_code == 302
    assert len(net.requests) == 1


def test_a_resolver_that_hangs_does_not_hold_the_call(configure, monkeypatch):
    released, answered = threading.Event(), []

    def getaddrinfo(*arguments, **options):
        answered.append(released.wait(60))
        raise OSError

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    configure(TOOL_TIMEOUT=0.5)
    with pytest.raises(ToolError, match="did not answer"):
        get("https://slow.example/")
    assert answered == []
    released.set()
