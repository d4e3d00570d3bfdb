"""The providers' own web tools as records: who gets them, and what is logged and shown."""

import pytest
from django.core.management import call_command
from django.db.models.signals import post_save
from guardian.shortcuts import assign_perm

from aitools.api import ask, call_tool, decide
from aitools.builtin.provider_tools import ProviderWebSearch
from aitools.calls.config import config_errors
from aitools.calls.sync import sync_records
from aitools.models import Agent, Attachment, Call, ToolRecord
from aitools.providers import AssistantMessage, UserMessage
from aitools.runs.fitting import shorten
from aitools.runs.lifecycle import cancel_run
from aitools.testing.scripted_server import calls, cut, fetched, raw, say, searched
from tests.admin.conftest import submit, text_of, url
from tests.builtin.enabling import enable
from tests.runs.wire import results
from tests.sign_tools import READ, paint, sign

SEARCH, FETCH = "provider_web_search", "provider_web_fetch"
OAK, ASH = "https://wood.example/oak", "https://wood.example/ash"
FOUND = searched("oak care", {OAK: "Oak"}, say("Oil it."))


@pytest.fixture(params=["responses", "anthropic"])
def agent(request, painter, model, configure):
    """It has both tools, and a provider that runs them. The default provider does not."""
    web = model.provider_settings(request.param, WEB_TOOLS=True)
    configure(PROVIDERS={"default": model.provider_settings(), "web": web})
    enable(SEARCH, FETCH, config={"allowed_domains": ["wood.example"]})
    agent = Agent.objects.create(name="Researcher", provider="web")
    agent.tools.set(ToolRecord.objects.filter(name__in=[SEARCH, FETCH]))
    assign_perm("aitools.use_agent", painter, agent)
    return agent


def searches(body):
    return any(tool.get("type", "").startswith("web_search") for tool in body.get("tools", ()))


def test_they_start_disabled():
    sync_records()
    records = ToolRecord.objects.filter(name__in=[SEARCH, FETCH])
    assert list(records.values_list("enabled", "is_default")) == [(False, False)] * 2


def test_each_use_is_logged_and_the_sources_are_kept(agent, painter, model):
    model.script(fetched(ASH, "Ash", calls(READ)), FOUND)
    run = ask("How do I care for oak?", user=painter, agent=agent)
    log = run.calls.order_by("pk").values_list("tool_name", "source", "status", "arguments")
    assert list(log) == [
        (FETCH, "provider", "succeeded", {"url": ASH}),
        ("read_sign", "api", "succeeded", READ[1]),
        (SEARCH, "provider", "succeeded", {"query": "oak care"}),
    ]
    assert run.calls.get(tool_name=SEARCH).result["pages"][0]["url"] == OAK
    assert [source["url"] for source in run.sources] == [ASH, OAK]
    assert (run.text, run.notices) == ("Oil it.", [])
    assert "wood.example" in str(model.requests[0]["tools"])
    assert ProviderWebSearch.prompt in str(model.requests[0])


def test_a_write_after_a_search_still_waits(agent, painter, model):
    model.script(searched("hours", {OAK: "Oak"}, calls(paint("9", "8"))), say("Painted."))
    run = ask("Go.", user=painter, agent=agent)
    assert (run.status, sign()) == ("waiting", "Open at 9 on Monday")
    run = decide(run, user=painter, approve=True)
    assert (run.text, sign(), run.calls.count()) == ("Painted.", "Open at 8 on Monday", 2)


def test_a_use_is_logged_though_the_answer_breaks_off(agent, painter, model):
    model.script(cut(FOUND))
    run = ask("Go.", user=painter, agent=agent)
    assert (run.status, run.calls.get().arguments) == ("failed", {"query": "oak care"})


def test_a_use_is_logged_though_the_user_stops_the_answer(agent, painter, model):
    def on_saved(instance, **kwargs):
        cancel_run(instance.run, user=painter)

    model.script(FOUND)
    post_save.connect(on_saved, sender=Call)
    try:
        run = ask("Go.", user=painter, agent=agent)
    finally:
        post_save.disconnect(on_saved, sender=Call)
    assert (run.status, run.calls.get().status) == ("cancelled", "succeeded")


@pytest.mark.parametrize("agent", ["responses"], indirect=True)
def test_a_use_that_began_and_never_ended(agent, painter, model):
    item = {"type": "web_search_call", "id": "ws_1", "status": "in_progress"}
    model.script(raw({"type": "response.output_item.added", "item": item}))
    assert ask("Go.", user=painter, agent=agent).calls.get().status == "unknown"


def test_a_failed_use_does_not_fail_the_run(agent, painter, model):
    model.script(fetched(ASH, "Ash", say("It is gone."), error="url_not_accessible"))
    run = ask("Go.", user=painter, agent=agent)
    assert (run.status, run.calls.get().status, run.sources) == ("completed", "failed", [])


def test_only_web_addresses_become_sources(agent, painter, model):
    model.script(searched("a\x00", {"javascript:alert(1)": "Bad", OAK: "O\x00" * 900}, say("Hi.")))
    [source] = ask("Go.", user=painter, agent=agent).sources
    assert (source["url"], len(source["title"]) <= 200) == (OAK, True)


def test_a_restricted_one_is_sent_only_for_its_users(agent, painter, model):
    ToolRecord.objects.filter(name__in=[SEARCH, FETCH]).update(restricted=True)
    model.respond_with(lambda body: say("Hi."))
    ask("Go.", user=painter, agent=agent)
    assign_perm("aitools.use_toolrecord", painter, ToolRecord.objects.get(name=SEARCH))
    ask("Go.", user=painter, agent=agent)
    assert list(map(searches, model.requests)) == [False, True]


def test_switching_it_off_holds_from_the_next_step(agent, painter, model, configure):
    def switch_off(body):
        configure(DISABLED_TOOLS=[SEARCH, FETCH])
        return calls(READ)

    model.script(switch_off, say("Done."))
    ask("Go.", user=painter, agent=agent)
    assert list(map(searches, model.requests)) == [True, False]


def test_the_last_step_has_none(agent, painter, model):
    Agent.objects.update(max_steps=2)
    model.script(searched("oak", {OAK: "Oak"}, calls(READ)), say("Done."))
    assert ask("Go.", user=painter, agent="Researcher").text == "Done."
    assert list(map(searches, model.requests)) == [True, False]


def test_a_provider_that_lacks_them_says_so_to_user_and_model(agent, painter, model):
    Agent.objects.update(provider="")
    model.script(calls(READ), say("From memory."))
    run = ask("Go.", user=painter, agent="Researcher")
    assert (run.status, len(run.notices)) == ("completed", 2)
    assert f"“{SEARCH}” is not available. The provider “default”" in run.notices[0]
    assert SEARCH in model.requests[0]["messages"][0]["content"]
    assert SEARCH not in str(model.requests[0]["tools"])


@pytest.mark.parametrize("terms", [{"always_ask": True}, {"rules": {"query": {"fixed": "oak"}}}])
def test_terms_that_cannot_hold_there_keep_it_back(agent, painter, model, terms):
    Attachment.objects.filter(tool__name=SEARCH).update(**terms)
    model.script(say("Hi."))
    assert "nobody can be asked" in ask("Go.", user=painter, agent=agent).notices[0]
    assert not searches(model.requests[0])


def test_a_second_of_one_kind_is_named(agent, painter, model):
    ToolRecord.objects.create(name="news", tool_class=SEARCH, enabled=True, is_default=True)
    model.script(say("Hi."))
    [notice] = ask("Go.", user=painter, agent=agent).notices
    assert ("“news”" in notice, SEARCH in notice) == (True, True)


def test_nothing_runs_here(agent, painter):
    call = call_tool(SEARCH, {"query": "oak"}, user=painter, agent=agent)
    assert (call.status, "provider" in call.result["error"]) == ("failed", True)


def test_another_model_gets_the_answer_with_its_sources(agent, painter, model):
    model.script(fetched(ASH, "Ash", calls(READ)), FOUND, say("A draft."))
    run = ask("Research.", user=painter, agent=agent)
    assign_perm("aitools.use_agent", painter, Agent.objects.create(name="Editor"))
    ask("Make a draft.", user=painter, agent="Editor", conversation=run.conversation)
    answer = model.requests[-1]["messages"][-2]["content"]
    assert (answer.startswith("Oil it."), OAK in answer, ASH in answer) == (True, True, True)


def test_a_sub_agents_sources_reach_its_caller(agent, painter, model):
    config = {"agent": "Researcher"}
    ToolRecord.objects.create(
        name="research", tool_class="ask_agent", config=config, enabled=True, is_default=True
    )
    model.script(calls(("research", {"task": "Oak."})), FOUND, say("Done."))
    run = ask("Go.", user=painter)
    assert results(model.requests[-1])[0]["sources"] == [{"url": OAK, "title": "Oak"}]
    assert (run.sources[0]["url"], run.calls.get(tool_name=SEARCH).agent) == (OAK, agent)


def test_the_terminal_lists_the_sources(agent, model, capsys):
    model.script(FOUND)
    call_command("aitools_chat", "Go.", user="painter", agent="Researcher")
    assert f"[1] {OAK}" in capsys.readouterr().out


def test_old_pages_make_room_before_turns_do():
    read = AssistantMessage(text="Oil it.", opaque={"blocks": [], "pages_size": 9000})
    history = [UserMessage(text="Oak?"), read, UserMessage(text="Why?")]
    assert shorten(history, 1000)
    assert (len(history), read.text, read.opaque) == (3, "Oil it.", {})


@pytest.mark.parametrize(
    "domain", ["https://a.example", "a.example/b", "*.a.example", "", "höfe.example", "a.example\n"]
)
def test_a_domain_is_only_a_host(domain):
    assert "allowed_domains" in config_errors(ProviderWebSearch, {"allowed_domains": [domain]})


@pytest.mark.parametrize("agent", ["anthropic"], indirect=True)
def test_staff_are_told_what_can_leave_and_what_cannot_be_sent(agent, client, superuser):
    Agent.objects.update(provider="")
    client.force_login(superuser)
    form = url("toolrecord_change", ToolRecord.objects.get(name=SEARCH).pk)
    assert "nobody can be asked first" in text_of(client.get(form))
    for saved in (form, url("agent_change", agent.pk)):
        assert "has no such tool" in client.get(submit(client, saved).url).text
    assert "has no such tool" in text_of(client.get(url("agent_inspect"), {"agent": agent.pk}))
