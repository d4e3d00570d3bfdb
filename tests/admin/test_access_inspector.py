import json

import pytest
from guardian.shortcuts import assign_perm

from aitools.api import ask
from aitools.models import Agent, ToolRecord
from aitools.testing import say
from tests.admin.conftest import html_of, text_of, url


@pytest.fixture
def agent(greet, rename_group):
    agent = Agent.objects.create(name="Helper", prompt="Be <b>brief</b>.")
    agent.attachments.create(tool=greet, prompt="Grüße.", rules={"times": {"fixed": 2}})
    call = {"tool": "greet", "arguments": {"name": "visitor"}, "result": "Hello"}
    agent.examples.create(question="Greet.", calls=[call], answer="Done.")
    return agent


@pytest.fixture
def editor(make_user, agent):
    assign_perm("use_agent", user := make_user("editor", "aitools.use_chat"), agent)
    return user


def inspect(client, user, agent):
    return client.get(url("agent_inspect"), {"user": user.pk, "agent": agent.pk})


def test_it_shows_what_the_model_is_really_sent(root, editor, agent, model):
    page = html_of(inspect(root, editor, agent))
    assert not model.requests
    model.script(say("Hi."))
    ask("Hello", user=editor, agent=agent)
    (sent,) = model.requests

    system, examples, *definitions = (pre.text for pre in page.xpath("//details/pre"))
    assert system == sent["messages"][0]["content"] and system.endswith("Be <b>brief</b>.")
    assert examples == (
        "User: Context: {}\n\nGreet.\n"
        'Call: greet {"name": "visitor"}\nResult: "Hello"\nAssistant: Done.'
    )
    (tool,) = (tool["function"] for tool in sent["tools"])
    assert list(map(json.loads, definitions)) == [tool] and "times" not in definitions[0]
    size = len(json.dumps(tool, ensure_ascii=False, separators=(",", ":")))
    assert f"greet {size} characters" in " ".join(page.text_content().split())


def test_each_tool_is_offered_or_has_its_reason(root, editor, agent, model):
    page = html_of(inspect(root, editor, agent))
    offered = page.xpath("//table[contains(@class, 'verdicts')]//th/a/text()")
    reasons = {
        name: row.findtext("th")
        for row in page.xpath("//table[contains(@class, 'refusals')]//tr")
        for name in row.xpath("td/span/a/text()")
    }
    assert offered == ["greet"]
    assert reasons["rename_group"] == "The user lacks the permission auth.change_group."
    assert {*offered, *reasons} == set(ToolRecord.objects.values_list("name", flat=True))


def test_the_tool_search_counts_as_offered_only_where_it_is_sent(root, editor, agent, model):
    ToolRecord.objects.filter(name="search_tools").update(enabled=True)
    assert "no deferred tool for it to find" in text_of(inspect(root, editor, agent))
    ToolRecord.objects.filter(name="greet").update(deferred=True)
    assert "Offered 2" in text_of(inspect(root, editor, agent))


def test_it_says_what_keeps_a_user_from_chatting_at_all(root, make_user, agent):
    text = text_of(inspect(root, make_user("visitor"), agent))
    assert "cannot chat" in text and "not granted the use" in text
    assert "There is no model provider" in text


@pytest.mark.parametrize(
    ("values", "reason"),
    [({"enabled": False}, "is disabled"), ({"sites": [99]}, "is limited to other sites")],
)
def test_it_says_why_an_agent_is_closed(root, editor, agent, values, reason):
    Agent.objects.update(**values)
    text = text_of(inspect(root, editor, agent))
    assert f"The agent {reason}." in text and "not granted" not in text


def test_it_tells_only_of_users_and_agents_that_the_reader_may_see(
    client, log_in, editor, agent, model
):
    reader = log_in()
    assert inspect(client, reader, agent).status_code == 403
    assign_perm("change_agent", reader, own := Agent.objects.create(name="Own"))
    assert "What the model gets" in text_of(inspect(client, reader, own))
    for user, other in ((editor, own), (reader, agent)):
        text = text_of(inspect(client, user, other))
        assert "Select a valid choice" in text and "What the model gets" not in text
