from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm

from aitools.evaluation.trials import run_test
from aitools.models.evaluation import Trial
from aitools.testing import say
from tests.admin.conftest import errors_of, html_of, submit, text_of, url
from tests.evaluation.conftest import RENAME

NEW_TEST = {"tests-TOTAL_FORMS": "1", "tests-0-prompt": "Greet Ann."}


def run_to_the_end(client, agent, chosen="all"):
    address = url("agent_tests", agent.pk)
    response = client.post(address, {"run": chosen}, follow=True)
    while html_of(response).xpath("//form[@data-busy]"):
        response = client.post(address, follow=True)
    return response


def test_a_test_prompt_is_kept_with_its_expected_calls(root, agent):
    call = "tests-0-expected_calls"
    fields = {
        call: "0",
        f"{call}-0-tool": "greet",
        f"{call}-0-arguments": "0",
        f"{call}-0-arguments-0-name": "times",
        f"{call}-0-arguments-0-value": "2",
    }
    assert submit(root, url("agent_change", agent.pk), NEW_TEST | fields).status_code == 302
    assert agent.tests.get().expected_calls == [{"tool": "greet", "arguments": {"times": 2}}]


def test_one_that_expects_nothing_is_refused(root, agent):
    assert "it cannot fail" in errors_of(submit(root, url("agent_change", agent.pk), NEW_TEST))


def test_a_verdict_lasts_until_its_test_is_changed(root, agent, superuser, model):
    model.script(RENAME)
    expected = [{"tool": "rename_group", "arguments": {"old": "Staff"}}]
    run_test(agent.tests.create(prompt="Rename\nit.", expected_calls=expected), superuser)
    submit(root, url("agent_change", agent.pk), {"description": "New"})
    assert Trial.objects.exists()
    submit(root, url("agent_change", agent.pk), {"tests-0-expected_text": "crew"})
    assert not Trial.objects.exists()


def test_expected_calls_follow_a_renamed_tool(root, agent, greet):
    agent.tests.create(prompt="Greet.", expected_calls=[{"tool": "greet", "arguments": {}}])
    submit(root, url("toolrecord_change", greet.pk), {"name": "welcome"})
    assert agent.tests.get().expected_calls == [{"tool": "welcome", "arguments": {}}]


def test_running_shows_verdicts_and_the_proposed_change(root, agent, model):
    for prompt in ("Rename <b>it</b>.", "Again."):
        agent.tests.create(prompt=prompt, expected_outcome="change")
    model.script(RENAME, say("<script>done</script>"))
    response = run_to_the_end(root, agent)
    for shown in ("1 of 2 passed", "Rename <b>it</b>.", "<script>done", "It proposed no change."):
        assert shown in text_of(response)
    assert html_of(response).xpath("string(//ins)") == "The crew"
    assert Group.objects.get().name == "Staff"


def test_one_prompt_can_be_run_alone(root, agent, model):
    agent.tests.create(prompt="One", expected_text="one")
    second = agent.tests.create(prompt="Two", expected_text="two")
    model.script(say("Two"))
    assert "not run One Run passed Two" in text_of(run_to_the_end(root, agent, second.pk))


def test_a_refusal_pauses_and_stop_clears_the_queue(client, log_in, agent):
    log_in("aitools.change_agent", "aitools.use_chat")
    agent.tests.create(prompt="One", expected_text="one")
    assert "may not use the agent “Helper”. Continue Stop" in text_of(run_to_the_end(client, agent))
    client.post(url("agent_tests", agent.pk), {"stop": ""})
    assert not Trial.objects.exists()


def test_only_a_keeper_runs_them_and_sees_only_their_own(client, log_in, agent, superuser, model):
    model.script(say("For root alone"))
    run_test(agent.tests.create(prompt="One", expected_text="root"), superuser)
    user, address = log_in("aitools.view_agent"), url("agent_tests", agent.pk)
    assert client.get(address).status_code == client.post(address).status_code == 403
    assert "One" in text_of(client.get(url("agent_change", agent.pk)))
    assign_perm("aitools.change_agent", user, agent)
    assert "not run One" in text_of(client.get(address))
