import pytest
from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm

from aitools.api import call_tool
from aitools.models import Agent, Call, ToolGroup, ToolRecord
from tests.admin.conftest import errors_of, html_of, queries_of, submit, text_of, url


@pytest.fixture
def agent(db):
    return Agent.objects.create(name="Helper")


def attach(record, *rules, **more):
    data = {"attachments-TOTAL_FORMS": 1, "attachments-0-tool": record.pk}
    data["attachments-0-rules"] = list(range(len(rules)))
    for index, rule in enumerate(rules):
        for cell, value in zip(("argument", "rule", "value"), rule, strict=True):
            data[f"attachments-0-rules-{index}-{cell}"] = value
    return data | {f"attachments-0-{name}": value for name, value in more.items()}


def example(tool, **arguments):
    data = {
        "examples-TOTAL_FORMS": 1,
        "examples-0-question": "Greet 12.",
        "examples-0-answer": "Done.",
        "examples-0-calls": "0",
        "examples-0-calls-0-tool": tool,
        "examples-0-calls-0-result": '{"text": "Hello"}',
        "examples-0-calls-0-arguments": list(arguments),
    }
    for name, value in arguments.items():
        data[f"examples-0-calls-0-arguments-{name}-name"] = name
        data[f"examples-0-calls-0-arguments-{name}-value"] = value
    return data


def test_a_whole_agent_is_added_in_one_form(client, log_in, greet):
    log_in("aitools.add_agent")
    group = ToolGroup.objects.create(name="Manners")
    changes = {
        "name": "New",
        "prompt": "Be\r\nbrief.",
        "temperature": "0",
        "groups-TOTAL_FORMS": 1,
        "groups-0-group": group.pk,
        "groups-0-always_ask": "on",
        "starters-TOTAL_FORMS": 1,
        "starters-0-title": "Hello",
        "starters-0-text": "Say hello.",
    }
    changes |= attach(greet, prompt="Greet warmly.") | example("greet", name="12", times="2")
    assert submit(client, url("agent_add"), changes).status_code == 302
    agent = Agent.objects.get(name="New")
    assert (agent.prompt, agent.model_options) == ("Be\nbrief.", {"temperature": 0})
    assert agent.attachments.get(group=group).always_ask
    assert agent.attachments.get(tool=greet).prompt == "Greet warmly."
    assert agent.starters.get().text == "Say hello."
    assert agent.examples.get().calls == [
        {"tool": "greet", "arguments": {"name": "12", "times": 2}, "result": {"text": "Hello"}}
    ]


def test_a_fixed_argument_saved_with_crlf_is_enforced(root, superuser, agent, greet):
    submit(root, url("agent_change", agent.pk), attach(greet, ("name", "fixed", "A\r\nB\r\n")))
    call_tool("greet", {"name": "other"}, user=superuser, agent=agent)
    assert Call.objects.get().result == {"text": "Hello A\nB"}


@pytest.mark.parametrize(
    ("rule", "stored"),
    [
        (("name", "fixed", "12"), {"name": {"fixed": "12"}}),
        (("name", "allowed", "12\r\n\r\ntrue \r\n"), {"name": {"allowed": ["12", "true"]}}),
        (("times", "allowed", "1\r\n2"), {"times": {"allowed": [1, 2]}}),
        (("tags", "fixed", "a\r\n7"), {"tags": {"fixed": ["a", "7"]}}),
    ],
)
def test_rules_take_their_arguments_type_and_keep_it(root, agent, greet, rule, stored):
    page = url("agent_change", agent.pk)
    assert submit(root, page, attach(greet, rule)).status_code == 302
    assert agent.attachments.get().rules == stored
    more = {f"attachments-0-rules-1-{k}": v for k, v in [("argument", ""), ("value", "")]}
    assert submit(root, page, more | {"attachments-0-rules": ["0", "1"]}).status_code == 302
    assert agent.attachments.get().rules == stored


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([("nmae", "fixed", "x")], "nmae"),
        ([("times", "fixed", "often")], "times"),
        ([("name", "fixed", "a"), ("name", "allowed", "b")], "more than one rule"),
        ([("name", "", "a")], "Row 1: Rule"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(root, agent, greet, rules, message):
    assert message in errors_of(submit(root, url("agent_change", agent.pk), attach(greet, *rules)))
    assert not agent.attachments.exists()


def test_a_write_tool_cannot_be_context(root, agent, rename_group):
    response = submit(root, url("agent_change", agent.pk), attach(rename_group, as_context="on"))
    assert "Only a tool that reads" in errors_of(response)


@pytest.mark.parametrize("second", ["same", "none"])
def test_an_attachment_needs_a_tool_of_its_own(root, agent, greet, second):
    more = {
        "attachments-TOTAL_FORMS": 2,
        "attachments-1-tool": greet.pk if second == "same" else "",
        "attachments-1-prompt": "Hi.",
    }
    assert errors_of(submit(root, url("agent_change", agent.pk), attach(greet) | more))


def test_an_example_with_a_wrong_argument_is_refused(root, agent, greet):
    response = submit(root, url("agent_change", agent.pk), example("greet", nmae="x"))
    assert "greet, nmae: There is no such field" in errors_of(response)


def test_what_settings_and_tools_have_lost_survives_a_save(root, agent):
    steps = [{"tool": "deleted", "arguments": {"a": None, "b": [{"c": 1}]}, "result": [1]}]
    agent.examples.create(question="Q", calls=steps, answer="A")
    Agent.objects.update(provider="retired")
    response = submit(root, url("agent_change", agent.pk), {"examples-0-answer": "B"})
    assert response.status_code == 302
    assert (agent.examples.get().calls, Agent.objects.get().provider) == (steps, "retired")


def test_a_provider_must_be_in_settings(root, agent):
    response = submit(root, url("agent_change", agent.pk), {"provider": "https://example.org"})
    assert "valid choice" in errors_of(response)


def test_a_caretaker_attaches_and_a_viewer_only_reads(client, log_in, agent, greet):
    assign_perm("change_agent", log_in(), agent)
    page = url("agent_change", agent.pk)
    submit(client, page, attach(greet, ("name", "fixed", "Visitor")) | example("greet", name="x"))
    assign_perm("view_agent", log_in(name="viewer"), agent)
    response = client.get(page)
    assert "FixedVisitor" in text_of(response)
    assert not html_of(response).xpath("//*[@id='content']//textarea")
    assert client.post(page, {"name": "x"}).status_code == 403


def test_the_list_and_the_form_take_a_fixed_number_of_queries(client, log_in, agent, greet):
    user = log_in()
    assign_perm("change_agent", user, agent)
    agent.attachments.create(tool=greet)
    pages = [url("agent_changelist"), url("agent_change", agent.pk)]
    before = [queries_of(client, page) for page in pages]
    for number in range(5):
        record = ToolRecord.objects.create(name=f"a{number}", tool_class="greet")
        agent.attachments.create(tool=record)
        agent.attachments.create(group=ToolGroup.objects.create(name=f"G{number}"))
        agent.examples.create(question="Q", answer="A")
        other = Agent.objects.create(name=f"A{number}")
        other.attachments.create(tool=record)
        assign_perm("view_agent", user, other)
    assert [queries_of(client, page) for page in pages] == before


def test_the_list_says_who_may_use_each_agent(client, log_in, make_user, agent):
    log_in("aitools.change_agent")
    page = url("agent_changelist")
    assign_perm("view_agent", make_user("auditor"), agent)
    assert "nobody yet" in text_of(client.get(page))
    before = queries_of(client, page)
    assign_perm("use_agent", Group.objects.create(name="Night shift"), agent)
    assign_perm("use_agent", make_user("clerk"), agent)
    assert "Night shift clerk" in text_of(client.get(page))
    assert queries_of(client, page) == before
    log_in("aitools.view_agent", name="viewer")
    assert "clerk" not in text_of(client.get(page))


def test_rules_on_a_default_tool_come_with_a_warning(root, agent, greet):
    agent.attachments.create(tool=greet, rules={"name": {"fixed": "visitor"}})
    assert "without these limits" in text_of(root.get(url("agent_change", agent.pk)))
    ToolRecord.objects.update(is_default=False)
    assert "without these limits" not in text_of(root.get(url("agent_change", agent.pk)))


def test_an_attached_tool_that_cannot_work_is_marked(root, agent, greet, shelf):
    agent.tools.add(greet, shelf)
    ToolRecord.objects.filter(pk=greet.pk).update(enabled=False)
    ToolRecord.objects.filter(pk=shelf.pk).update(config={})
    assert "greet (disabled)" in text_of(root.get(url("agent_changelist")))
    assert "Reads a table. lacks configuration" in text_of(root.get(url("agent_change", agent.pk)))


def test_a_caretaker_saves_rules_on_a_tool_that_they_may_not_use(client, log_in, agent):
    config = {"model": "testapp.product", "fields": ["name", "price"], "operation": "change"}
    record = ToolRecord.objects.create(name="change", tool_class="admin_model", config=config)
    rules = {"id": {"allowed": ["7", 8]}, "values.name": {"fixed": "12"}}
    agent.attachments.create(tool=record, rules=rules)
    assign_perm("change_agent", log_in(), agent)
    page = url("agent_change", agent.pk)
    assert submit(client, page, {"attachments-0-prompt": "Gently."}).status_code == 302
    assert agent.attachments.values_list("prompt", "rules").get() == ("Gently.", rules)
    assert "may not use" in errors_of(submit(client, page, {"attachments-0-rules-1-value": "13"}))
    assert submit(client, page, {"attachments-0-rules": ["0"]}).status_code == 302
    assert agent.attachments.get().rules == {"id": rules["id"]}


@pytest.mark.parametrize(("kind", "left_out"), [("allowed", "succeeded"), ("required", "failed")])
def test_a_limited_argument_stays_optional_unless_staff_require_it(
    root, superuser, agent, greet, kind, left_out
):
    page = url("agent_change", agent.pk)
    submit(root, page, attach(greet, ("times", kind, "1\r\n2"), ("name", "allowed", "Visitor")))
    assert submit(root, page).status_code == 302
    tries = [{"name": "Visitor"} | more for more in ({}, {"times": 2}, {"times": 3})] + [{}]
    outcomes = [call_tool("greet", given, user=superuser, agent=agent).status for given in tries]
    assert outcomes == [left_out, "succeeded", "failed", "failed"]


def test_the_first_content_tool_brings_grounding_which_stays_off_once_removed(root, agent):
    change = url("agent_change", agent.pk)
    submit(root, change, attach(ToolRecord.objects.get(name="edit_resource")))
    grounding = agent.attachments.get(as_context=True)
    assert grounding.tool.name == "find_sentences"
    grounding.delete()
    assert submit(root, change, {"description": "Edits."}).status_code == 302
    assert agent.attachments.get().tool.name == "edit_resource"


def test_a_content_tool_that_is_limited_by_rules_brings_no_grounding(root, agent):
    limited = attach(ToolRecord.objects.get(name="get_resources"), ("language", "fixed", "en"))
    submit(root, url("agent_change", agent.pk), limited)
    assert agent.attachments.get().tool.name == "get_resources"
