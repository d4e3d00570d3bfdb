"""The providers' own web search and web fetch, on the wire."""

import pytest
from anthropic.types import WebFetchTool20250910Param, WebSearchTool20250305Param
from openai.types.responses import WebSearchToolParam

from aitools.providers import Provider, ProviderError, ProviderTool, Source, UserMessage
from aitools.testing.scripted_server import calls, fail, fetched, raw, say, searched
from tests.providers.conftest import Talk
from tests.providers.test_anthropic import blocks, message

OAK, ASH = "https://wood.example/oak", "https://wood.example/ash"
SEARCH = ProviderTool(kind="web_search", allowed_domains=["wood.example"], max_uses=2)
FETCH = ProviderTool(kind="web_fetch", allowed_domains=["wood.example"])
ASKED = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "oak"}}
NOTHING_FOUND = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []}
OUR_CALL = {"type": "tool_use", "id": "t1", "name": "find", "input": {}}


@pytest.fixture(params=["responses", "anthropic"])
def web(request, server):
    yield Talk(server, request.param)
    assert server.violations == []


def step(talk, *script, tools=(SEARCH, FETCH)):
    """The reply, and the uses that ended in it."""
    uses = []
    reply = talk.step(
        *script, settings={"WEB_TOOLS": True}, provider_tools=list(tools), on_use=uses.append
    )
    return reply, [use for use in uses if use.has_ended]


@pytest.mark.parametrize(
    ("given", "has_them"),
    [
        ({}, True),
        ({"BASE_URL": "https://shop.openai.azure.com/openai/v1"}, True),
        ({"API": "anthropic"}, True),
        ({"API": "chat"}, False),
        ({"WEB_TOOLS": False}, False),
        ({"API": "responses", "BASE_URL": "http://models.example"}, False),
        ({"API": "anthropic", "BASE_URL": "http://models.example"}, False),
    ],
)
def test_which_providers_have_them(given, has_them):
    provider = Provider.from_settings("a", given)
    assert (provider.check(), not provider.tool_refusal(SEARCH, [SEARCH])) == ([], has_them)


def test_a_provider_without_them_refuses_the_request(talk):
    with pytest.raises(ProviderError, match="no such tool"):
        talk.step(provider_tools=[SEARCH])
    assert "WEB_TOOLS" in Provider.from_settings("a", {"API": "chat", "WEB_TOOLS": True}).check()[0]


def test_anthropics_definitions_are_those_of_its_sdk(anthropic):
    step(anthropic, say("Hi."))
    search, fetch = anthropic.sent["tools"][1:]
    assert search.keys() <= WebSearchTool20250305Param.__annotations__.keys()
    assert fetch.keys() <= WebFetchTool20250910Param.__annotations__.keys()
    assert search["allowed_domains"] == fetch["allowed_domains"] == ["wood.example"]
    assert (search["max_uses"], fetch["max_uses"]) == (2, 5)


def test_openai_gets_one_tool_for_both(responses):
    step(responses, say("Hi."))
    [search] = responses.sent["tools"][1:]
    assert search.keys() <= WebSearchToolParam.__annotations__.keys()
    assert search["filters"] == {"allowed_domains": ["wood.example"]}
    assert responses.sent["max_tool_calls"] == 7


@pytest.mark.parametrize("others", [[], [ProviderTool(kind="web_search")]])
def test_openai_cannot_fetch_on_other_terms_than_it_searches(responses, others):
    with pytest.raises(ProviderError, match="same allowed domains"):
        step(responses, tools=[*others, FETCH])


def test_uses_and_sources_are_reported_and_go_back(web):
    reply, uses = step(web, searched("oak", {OAK: "Oak"}, fetched(ASH, "Ash", say("Oil it."))))
    assert [(use.kind, use.arguments, use.pages[0].url) for use in uses] == [
        ("web_search", {"query": "oak"}, OAK),
        ("web_fetch", {"url": ASH}, ASH),
    ]
    assert [source.url for source in reply.sources] == [ASH, OAK]
    assert (reply.message.text, reply.message.calls, reply.web_searches) == ("Oil it.", [], 1)
    web.messages.append(UserMessage(text="Why?"))
    step(web, say("It dries."))
    assert uses[0].id in str(web.sent)
    assert ("encrypted_index" if web.api == "anthropic" else "url_citation") in str(web.sent)


def test_a_failed_search_is_not_billed(web):
    reply, [use] = step(web, searched("oak", {}, calls(("find", {})), error="unavailable"))
    assert (bool(use.error), reply.web_searches, reply.sources) == (True, 0, [])
    step(web, say("Nothing."))


def test_results_that_the_service_no_longer_takes_are_left_out(web):
    [use] = step(web, searched("oak", {OAK: "Oak"}, say("Oil it.")))[1]
    web.messages.append(UserMessage(text="Why?"))
    refusal = {
        "anthropic": fail(400, "Invalid `encrypted_content` in `search_result` block"),
        "responses": fail(404, f"Item with id '{use.id}' not found."),
    }
    step(web, refusal[web.api], say("It dries."))
    assert (use.id in str(web.sent), "Oil it." in str(web.sent)) == (False, True)


def test_a_search_that_anthropic_puts_off_ends_in_the_next_step(anthropic):
    assert step(anthropic, message(ASKED, OUR_CALL))[1] == []
    answer = message(NOTHING_FOUND, {"type": "text", "text": "None."}, reason="end_turn")
    [use] = step(anthropic, answer)[1]
    assert use.arguments == {"query": "oak"}
    anthropic.messages.append(UserMessage(text="Thanks."))
    step(anthropic, say("Bye."))
    assert blocks(anthropic, "server_tool_use") == [ASKED]
    assert blocks(anthropic, "web_search_tool_result") == [NOTHING_FOUND]


@pytest.mark.parametrize("why", ["the user wrote on", "the tool was taken away"])
def test_a_search_that_was_put_off_for_good_is_left_out(anthropic, why):
    step(anthropic, message(ASKED, OUR_CALL))
    if why == "the user wrote on":
        anthropic.messages.append(UserMessage(text="Never mind."))
    step(anthropic, say("Fine."), tools=[SEARCH] if why == "the user wrote on" else [])
    assert blocks(anthropic, "server_tool_use") == []


def test_a_search_across_a_pause_counts_once(anthropic):
    rest = message(NOTHING_FOUND, {"type": "text", "text": "None."}, reason="end_turn")
    reply, uses = step(anthropic, message(ASKED, reason="pause_turn"), rest)
    assert ([use.arguments for use in uses], reply.web_searches) == ([{"query": "oak"}], 1)


def test_a_search_left_unfinished_with_a_source_that_is_no_page(responses):
    action = {"type": "search", "query": "rain", "sources": [{"type": "api", "name": "weather"}]}
    item = {"type": "web_search_call", "id": "ws_1", "status": "searching", "action": action}
    end = {"type": "response.completed", "response": {"output": [item]}}
    [use] = step(responses, raw(end))[1]
    assert (use.arguments, use.pages, use.error) == ({"query": "rain"}, [], "")


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://Wood.example:8443/a?b#c", "wood.example"),
        ("https://wood.example@other.example/", "other.example"),
        ("https://höfe.example/", "xn--hfe-sna.example"),
        ("https://other.example\\@wood.example/", ""),
        ("javascript://wood.example/%0aalert(1)", ""),
        ("https://[", ""),
        ("https://a..example/", ""),
        ("/admin/", ""),
    ],
)
def test_the_host_of_a_source(url, host):
    assert Source(url=url).host == host


def test_the_scripted_server_refuses_altered_results_and_tools_not_offered(server):
    talk = Talk(server, "anthropic")
    with pytest.raises(ProviderError, match="does not offer"):
        step(talk, fetched(OAK, "Oak", say("Read.")), tools=[SEARCH])
    reply = step(talk, searched("oak", {OAK: "Oak"}, calls(("find", {}))))[0]
    reply.message.opaque["blocks"][1]["content"][0]["url"] = ASH
    step(talk, say("Without them."))
    assert server.violations[-1] == "Invalid `encrypted_content` in a search result."
