from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client

from aitools.admin.agents import AgentAdmin
from aitools.models import Agent, ToolGroup
from tests.admin.conftest import errors_of, form_data, submit, url
from tests.admin.test_agents import attach

CONFLICT = "Someone changed this after you opened it"


def stored(client, page):
    return form_data(client.get(page)) | {"csrfmiddlewaretoken": ""}


@pytest.fixture
def agent(rename_group):
    agent = Agent.objects.create(name="Helper")
    agent.attachments.create(tool=rename_group)
    agent.starters.create(title="Hello", text="Say hello.")
    return agent


@pytest.mark.parametrize("theirs", ["attach", "detach", "delete starter", "prompt", "starter"])
def test_the_second_save_is_refused_visibly_and_keeps_its_text(root, agent, greet, theirs):
    page = url("agent_change", agent.pk)
    second_tool = {"attachments-TOTAL_FORMS": 2, "attachments-1-tool": greet.pk}
    changes = {
        "attach": second_tool,
        "detach": {"attachments-0-DELETE": "on"},
        "delete starter": {"starters-0-DELETE": "on"},
        "prompt": {"prompt": "Theirs."},
        "starter": {"starters-0-text": "Theirs."},
    }
    opened = form_data(root.get(page))
    assert submit(root, page, changes[theirs]).status_code == 302
    saved = stored(root, page)
    response = root.post(page, opened | second_tool | {"description": "Mine."})
    assert CONFLICT in errors_of(response)
    assert form_data(response)["description"] == ["Mine."]
    assert CONFLICT in errors_of(root.post(page, form_data(response)))
    assert stored(root, page) == saved


def test_a_form_can_be_corrected_and_saved(root, agent, greet):
    page = url("agent_change", agent.pk)
    refused = submit(root, page, attach(greet) | {"name": ""})
    assert CONFLICT not in errors_of(refused)
    assert root.post(page, form_data(refused) | {"name": "Aide"}).status_code == 302


def test_an_open_form_does_not_switch_a_tool_back_on(root, greet):
    page = url("toolrecord_change", greet.pk)
    opened = form_data(root.get(page))
    root.post(url("toolrecord_changelist"), {"action": "disable", "_selected_action": greet.pk})
    assert CONFLICT in errors_of(root.post(page, opened))
    greet.refresh_from_db()
    assert not greet.enabled


def test_an_open_form_does_not_drop_a_groups_new_tool(root, greet):
    group = ToolGroup.objects.create(name="Manners")
    opened = form_data(root.get(page := url("toolgroup_change", group.pk)))
    group.tools.add(greet)
    assert CONFLICT in errors_of(root.post(page, opened))
    assert group.tools.exists()


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_of_two_saves_at_the_same_moment_one_is_refused(root, superuser, greet, monkeypatch):
    page = url("agent_change", Agent.objects.create(name="Helper").pk)
    data = form_data(root.get(page)) | attach(greet)
    both_have_read, get_object = Barrier(2, timeout=30), AgentAdmin.get_object

    def read_then_wait(*args):
        agent = get_object(*args)
        both_have_read.wait()
        return agent

    def save(client):
        try:
            return client.post(page, data)
        finally:
            connection.close()

    (other := Client()).force_login(superuser)
    monkeypatch.setattr(AgentAdmin, "get_object", read_then_wait)
    with ThreadPoolExecutor(2) as pool:
        refused, saved = sorted(pool.map(save, [root, other]), key=lambda r: r.status_code)
    assert saved.status_code == 302 and CONFLICT in errors_of(refused)
    assert Agent.objects.get().attachments.count() == 1
