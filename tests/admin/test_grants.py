import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm, get_perms

from aitools.models import Agent
from tests.admin.conftest import form_data, submit, text_of, url


@pytest.fixture
def agent(db):
    return Agent.objects.create(name="Mine")


@pytest.fixture
def editors(db):
    return Group.objects.create(name="Editors")


def test_grants_are_given_taken_and_logged(root, agent, editors, make_user):
    user, page = make_user("editor"), url("agent_grants", agent.pk)
    submit(root, page, {"user": user.pk, "group": editors.pk, "rights": ["use_agent"]})
    assert get_perms(user, agent) == get_perms(editors, agent) == ["use_agent"]
    submit(root, page, {f"user-{user.pk}": ["change_agent"]})
    assert get_perms(user, agent) == ["change_agent"]
    history = text_of(root.get(url("agent_history", agent.pk)))
    assert "Granted “Use” to the group Editors." in history
    assert "Took “Use” from the user editor." in history


def test_nobody_gives_or_takes_a_right_that_they_lack(client, log_in, agent, editors):
    user, page = log_in("aitools.change_agent"), url("agent_grants", agent.pk)
    assign_perm("use_agent", editors, agent)
    assign_perm("change_agent", user, agent)
    for right in ("use_agent", "delete_agent"):
        assert submit(client, page, {"user": user.pk, "rights": right}).status_code == 200
        submit(client, page, {f"user-{user.pk}": ["change_agent", right]})
    assert get_perms(user, agent) == ["change_agent"]
    assert get_perms(editors, agent) == ["use_agent"]
    assert not LogEntry.objects.exists()


def test_a_page_left_open_undoes_nobody_elses_change(root, agent, editors):
    assign_perm("use_agent", editors, agent)
    stale = form_data(root.get(url("agent_grants", agent.pk)))
    assign_perm("change_agent", editors, agent)
    agent.agentgroupgrant_set.filter(permission__codename="use_agent").delete()
    root.post(url("agent_grants", agent.pk), stale)
    assert get_perms(editors, agent) == ["change_agent"]


def test_a_holder_without_a_right_is_an_error(root, agent, editors):
    response = submit(root, url("agent_grants", agent.pk), {"group": editors.pk})
    assert "at least one right" in text_of(response)


@pytest.mark.parametrize("through_group", [False, True])
def test_a_caretaker_has_one_agent_and_no_other(client, log_in, agent, editors, through_group):
    user, other = log_in(), Agent.objects.create(name="Theirs")
    assert client.get(url("agent_changelist")).status_code == 403
    user.groups.add(editors)
    assign_perm("change_agent", editors if through_group else user, agent)
    assert url("agent_changelist") in client.get("/en/admin/").content.decode()
    listed = text_of(client.get(url("agent_changelist")))
    assert "Mine" in listed and "Theirs" not in listed
    assert submit(client, url("agent_change", agent.pk), {"prompt": "Hi."}).status_code == 302
    for page in ("change", "grants", "history", "delete"):
        for response in (m(url(f"agent_{page}", other.pk)) for m in (client.get, client.post)):
            assert response.status_code != 200
    assert client.get(url("agent_add")).status_code == 403
    assert client.post(url("agent_delete", agent.pk), {"post": "yes"}).status_code == 403
    assert dict(Agent.objects.values_list("name", "prompt")) == {"Mine": "Hi.", "Theirs": ""}


def test_using_or_viewing_does_not_open_the_grants(client, log_in, agent):
    user = log_in()
    assign_perm("use_agent", user, agent)
    assert client.get(url("agent_changelist")).status_code == 403
    assign_perm("view_agent", user, agent)
    assert client.get(url("agent_change", agent.pk)).status_code == 200
    assert client.get(url("agent_grants", agent.pk)).status_code == 403


def test_a_tool_is_granted_the_same_way(root, greet, editors):
    submit(
        root, url("toolrecord_grants", greet.pk), {"group": editors.pk, "rights": "use_toolrecord"}
    )
    assert get_perms(editors, greet) == ["use_toolrecord"]
