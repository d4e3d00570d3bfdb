"""What only Anthropic's Messages API has."""

import json

import pytest

from aitools.providers import Image, Provider, ProviderError, ToolDefinition, UserMessage
from aitools.testing.scripted_server import calls, fail, raw, say, think

RARE = [ToolDefinition(name="rare", description="Rare.", parameters={"type": "object"})]
SEARCH = {"type": "server_tool_use", "id": "s1", "name": "tool_search_tool_bm25", "input": {}}
HITS = {
    "type": "tool_search_tool_result",
    "tool_use_id": "s1",
    "content": {
        "type": "tool_search_tool_search_result",
        "tool_references": [{"type": "tool_reference", "tool_name": "rare"}],
    },
}
USE = {"type": "tool_use", "id": "t1", "name": "rare", "input": {}}
FIND = ("find", {"query": "a"})


def message(*blocks, reason="tool_use", before=None, after=None):
    events = [{"type": "message_start", "message": {"usage": before or {"input_tokens": 10}}}]
    for index, block in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        if block is SEARCH:
            delta = {"type": "input_json_delta", "partial_json": '{"query": "rare"}'}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    return raw(*events, {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": after})


def blocks(talk, kind):
    return [b for sent in talk.sent["messages"] for b in sent["content"] if b["type"] == kind]


def test_its_defaults_are_for_anthropic_itself():
    own = Provider.from_settings("claude", {"API": "anthropic", "MODEL": "m"})
    assert (own.host, own.takes_images, own.searches_tools) == ("api.anthropic.com", True, True)
    assert "No API key" in own.problem()
    local = Provider.from_settings("a", {"API": "anthropic", "BASE_URL": "http://models.example"})
    assert (local.takes_images, local.searches_tools, local.problem("m")) == (False, False, "")


def test_the_environments_credentials_do_not_go_to_another_server(anthropic, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", anthropic.server.api_key)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "private")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: private")
    with pytest.raises(ProviderError, match="refused the API key"):
        anthropic.step(settings={"API_KEY": ""})
    anthropic.step(say("Hi."), settings={"BASE_URL": anthropic.server.url.removesuffix("/v1")})
    assert "private" not in str(anthropic.server.last_headers)


def test_thinking_is_not_shown_and_goes_back_unchanged(anthropic):
    step = anthropic.step(think(" Let me\nlook. ", calls(FIND, text="Looking."))).message
    assert "".join(anthropic.shown) == "Looking."
    step.opaque = json.loads(json.dumps(step.opaque))
    step.calls[0].arguments = '{"query": "b"}'  # As a reviewer may correct them.
    sealed = {"type": "redacted_thinking", "data": "sealed"}
    anthropic.step(message(sealed, USE))
    anthropic.step(say("Done."))
    thinking, text, call = anthropic.sent["messages"][1]["content"]
    assert (thinking["thinking"], text["text"]) == (" Let me\nlook. ", "Looking.")
    assert call["input"] == {"query": "b"}
    assert anthropic.sent["messages"][3]["content"] == [sealed, USE]


def test_thinking_that_the_service_no_longer_takes_is_left_out_from_then_on(anthropic):
    anthropic.step(think("Old.", calls(FIND)))
    refusal = fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block.")
    anthropic.step(refusal, think("New.", calls(FIND)), system="An edited prompt.")
    assert blocks(anthropic, "thinking") == []
    anthropic.step(say("Done."), system="An edited prompt.")
    assert [block["thinking"] for block in blocks(anthropic, "thinking")] == ["New."]


def test_a_turn_that_another_model_began_is_continued_without_thinking(anthropic):
    anthropic.step(calls(FIND), alias="other")
    extra = {"EXTRA_BODY": {"thinking": {"type": "enabled", "budget_tokens": 2000}}}
    refusal = fail(400, "A final `assistant` message must start with a thinking block.")
    anthropic.step(refusal, say("Done."), settings=extra)
    assert ["thinking" in body for body in anthropic.server.requests] == [False, True, False]


def test_a_failed_call_is_marked(anthropic):
    first, second = anthropic.step(calls(FIND, FIND)).message.calls
    first.result, second.result = '{"error": "No such page."}', '{"title": "error"}'
    anthropic.step(say("Sorry."))
    assert [block.get("is_error") for block in blocks(anthropic, "tool_result")] == [True, None]


def test_an_image_may_come_without_words(anthropic):
    anthropic.messages = [UserMessage(text="", images=[Image(media_type="image/png", data=b"png")])]
    anthropic.step(say("Seen."), settings={"IMAGES": True})
    [image] = anthropic.sent["messages"][0]["content"]
    assert image["source"] == {"type": "base64", "media_type": "image/png", "data": "cG5n"}


def test_the_prompt_and_the_last_two_steps_are_marked_for_the_cache(anthropic):
    for _ in range(4):
        anthropic.step(calls(FIND))
    marked = ["cache_control" in sent["content"][-1] for sent in anthropic.sent["messages"]]
    assert marked == [False, False, False, False, True, False, True]
    assert "cache_control" in anthropic.sent["system"][-1]


def test_cached_and_thinking_tokens_are_counted(anthropic):
    before = {"input_tokens": 3, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 7}
    after = {
        "input_tokens": None,
        "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 9},
    }
    reply = anthropic.step(message(USE, before=before, after=after))
    assert (reply.input_tokens, reply.cached_tokens, reply.cache_write_tokens) == (100, 90, 7)
    assert (reply.output_tokens, reply.reasoning_tokens) == (50, 9)


@pytest.mark.parametrize(("setting", "kind"), [(True, "bm25"), ("regex", "regex")])
def test_deferred_tools_are_found_by_its_own_search(anthropic, setting, kind):
    searching = {"settings": {"TOOL_SEARCH": setting}, "deferred_tools": RARE}
    reply = anthropic.step(message(SEARCH, HITS, USE), **searching)
    assert [call.name for call in reply.message.calls] == ["rare"]
    anthropic.step(calls(FIND), **searching)
    tools = [(tool["name"], "defer_loading" in tool) for tool in anthropic.sent["tools"]]
    assert tools == [("find", False), ("rare", True), (f"tool_search_tool_{kind}", False)]
    search = {**SEARCH, "input": {"query": "rare"}}
    assert anthropic.sent["messages"][1]["content"] == [search, HITS, USE]

    anthropic.step(say("The tool has been taken away."), tools=[])
    assert anthropic.sent["messages"][1]["content"] == [USE]


def test_a_paused_answer_is_continued(anthropic):
    paused = message({"type": "text", "text": "Searching."}, SEARCH, reason="pause_turn")
    rest = message(HITS, {"type": "text", "text": "Found."}, USE)
    reply = anthropic.step(paused, rest, deferred_tools=RARE)
    assert (reply.message.text, reply.input_tokens) == ("Searching.\n\nFound.", 20)
    assert [b["type"] for b in anthropic.sent["messages"][-1]["content"]] == [
        "text",
        SEARCH["type"],
    ]


def test_pauses_have_an_end(anthropic):
    anthropic.server.respond_with(lambda body: message(SEARCH, reason="pause_turn"))
    with pytest.raises(ProviderError, match="cut off"):
        anthropic.step(deferred_tools=RARE)
    assert len(anthropic.server.requests) == 5


def test_a_refusal_runs_no_call(anthropic):
    with pytest.raises(ProviderError, match="content filter"):
        anthropic.step(message(USE, reason="refusal"))


def test_an_overloaded_service_is_asked_again(anthropic, waits):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    reply = anthropic.step(fail(529, body=error), raw(error), say("Hi."), settings={"RETRIES": 2})
    assert (reply.message.text, len(waits)) == ("Hi.", 2)


def test_options_take_its_names(anthropic):
    anthropic.step(say("Hi."), options={"max_tokens": 9, "reasoning_effort": "minimal"})
    wanted = {"max_tokens": 9, "thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}
    assert wanted.items() <= anthropic.sent.items()


def test_a_model_that_always_thinks_gets_the_lowest_effort_for_none(anthropic):
    refusal = fail(400, '"thinking.type.disabled" is not supported for this model.')
    anthropic.step(refusal, calls(FIND), options={"reasoning_effort": "none"})
    anthropic.step(say("Done."), options={"reasoning_effort": "none"})
    kinds = [body["thinking"]["type"] for body in anthropic.server.requests]
    assert kinds == ["disabled", "adaptive", "adaptive"]
    assert anthropic.sent["output_config"] == {"effort": "low"}
