import pytest
from django.core.management import CommandError, call_command

from aitools.models import Agent
from aitools.testing import say
from tests.evaluation.conftest import GREET, RENAME


def test_it_reports_each_and_fails_if_one_does(agent, superuser, model, capsys):
    agent.tests.create(prompt="Rename it.", expected_outcome="change")
    agent.tests.create(prompt="And again.", expected_outcome="change")
    model.script(RENAME, GREET, say("Done.\x1b[2J"))
    with pytest.raises(CommandError, match="1 of 2 passed"):
        call_command("aitools_eval", user="root")
    output = capsys.readouterr().out
    assert "passed  Helper: Rename it.\nfailed  Helper: And again." in output
    assert '→ greet {"name": "Ann", "times": 2}' in output
    assert "It proposed no change." in output
    assert "\x1b" not in output


def test_it_runs_only_the_named_agents(agent, superuser, model, capsys):
    Agent.objects.create(name="Other").tests.create(prompt="No.", expected_text="no")
    agent.tests.create(prompt="Greet.", expected_text="hello")
    model.script(say("Hello"))
    call_command("aitools_eval", "Helper", user="root")
    assert capsys.readouterr().out.endswith("1 of 1 passed.\n")


def test_more_prompts_than_a_user_may_send_in_a_minute(agent, superuser, model, configure, capsys):
    configure(MESSAGES_PER_MINUTE=2)
    for _ in range(4):
        agent.tests.create(prompt="Greet.", expected_text="hello")
    model.respond_with(lambda body: say("Hello"))
    call_command("aitools_eval", user="root")
    assert capsys.readouterr().out.endswith("4 of 4 passed.\n")


@pytest.mark.parametrize(
    ("names", "user", "error"),
    [
        (["Nobody"], "root", "no agent “Nobody”"),
        (["Empty"], "root", "no test prompts"),
        ([], "ghost", "“ghost”"),
        ([], "ann", "may not use the agent “Helper”"),
    ],
)
def test_mistakes_are_named(agent, superuser, make_user, names, user, error):
    make_user("ann", "aitools.use_chat")
    Agent.objects.create(name="Empty")
    agent.tests.create(prompt="Greet.", expected_text="hello")
    with pytest.raises(CommandError, match=error):
        call_command("aitools_eval", *names, user=user)
