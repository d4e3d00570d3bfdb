import pytest
from django.contrib.messages import get_messages

from aitools.models import Agent, ToolGroup, ToolRecord
from tests.admin.conftest import submit, text_of, url
from tests.builtin.web.conftest import net  # noqa: F401

CONFIG = {"model": "testapp.product", "fields": ["name", "price"], "operation": "change"}
RULES = {"values.price": {"fixed": "1"}}


@pytest.fixture
def agent(db):
    return Agent.objects.create(name="Helper")


@pytest.fixture
def ruled(agent):
    record = ToolRecord.objects.create(
        name="change_product", tool_class="admin_model", config=CONFIG, enabled=True
    )
    agent.attachments.create(tool=record, rules=RULES)
    return record


@pytest.fixture
def ask_helper(agent):
    return ToolRecord.objects.create(
        name="ask_helper", tool_class="ask_agent", config={"agent": "Helper"}, enabled=True
    )


def warnings(response):
    assert response.status_code in (200, 302)
    told = get_messages(response.wsgi_request)
    return " ".join(message.message for message in told if message.level_tag == "warning")


def test_unticking_a_ruled_field_warns_and_the_agent_shows_it(root, agent, ruled):
    page, agent_page = url("toolrecord_change", ruled.pk), url("agent_change", agent.pk)
    assert not warnings(submit(root, page))
    said = warnings(submit(root, page, {"config-fields": ["name"]}))
    assert "Helper › change_product" in said and "no longer fit: values.price" in said
    assert "no longer fit" in text_of(root.get(agent_page))
    assert "no longer fit" in warnings(submit(root, agent_page, {"prompt": "Help."}))
    assert agent.attachments.get().rules == RULES


def test_disabling_a_sub_agent_warns_and_flags_its_tool(root, agent, ask_helper):
    said = warnings(submit(root, url("agent_change", agent.pk), {"enabled": None}))
    assert said == "ask_helper: There is no enabled agent “Helper”."
    assert "lacks its agent" in text_of(root.get(url("toolrecord_changelist"), {"q": "ask_helper"}))


def test_enabling_a_tool_that_cannot_work_warns(root, greet):
    ToolRecord.objects.filter(pk=greet.pk).update(enabled=False, sites=[99])
    action = {"action": "enable", "_selected_action": greet.pk}
    response = root.post(url("toolrecord_changelist") + "?enabled__exact=0", action)
    assert "sites that no longer exist" in warnings(response)


def test_deleting_a_sub_agent_warns_first(root, agent, ask_helper):
    said = "“ask_helper” needs the agent “Helper”"
    assert said in root.get(url("agent_delete", agent.pk)).text
    action = {"action": "delete_selected", "_selected_action": agent.pk}
    assert said in root.post(url("agent_changelist"), action).text
    assert not warnings(root.post(url("agent_delete", agent.pk), {"post": "yes"}))


def test_deleting_a_tool_or_a_group_names_the_agents_that_use_it(root, agent, greet):
    group = ToolGroup.objects.create(name="Manners")
    group.tools.add(greet)
    agent.attachments.create(group=group)
    Agent.objects.create(name="Taught").examples.create(calls=[{"tool": "greet", "arguments": {}}])
    page = root.get(url("toolrecord_delete", greet.pk)).text
    assert "will lose “greet”: Helper." in page and "use “greet”: Taught." in page
    assert "will lose “Manners”: Helper." in root.get(url("toolgroup_delete", group.pk)).text


@pytest.mark.usefixtures("net")
@pytest.mark.parametrize(
    ("answer", "allowed", "said"),
    [
        (["10.0.0.7"], [], "PRIVATE_HOSTS"),
        ([], [], "There is no host called wiki.example"),
        (["10.0.0.7"], ["wiki.example"], ""),
        (["1.2.3.4"], [], ""),
    ],
)
def test_saving_an_http_tool_checks_its_host(root, request, configure, answer, allowed, said):
    stub = request.getfixturevalue("net")
    stub.dns["wiki.example"] = [answer]
    configure(PRIVATE_HOSTS=allowed)
    values = {"name": "wiki", "config-url": "https://wiki.example/search?key=private"}
    found = warnings(submit(root, url("toolrecord_add") + "?tool_class=http_request", values))
    assert (said in found) if said else not found
    assert not stub.requests
    listed = text_of(root.get(url("toolrecord_changelist"), {"q": "wiki"}))
    assert "Sends GET to wiki.example/search" in listed and "private" not in listed
