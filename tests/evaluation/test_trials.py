import pytest
from django.contrib.auth.models import Group

from aitools.evaluation.expectations import matches
from aitools.evaluation.trials import advance, line_up, run_test, trials_of
from aitools.models import Call, Conversation, Run
from aitools.runs.execution import execute_run
from aitools.testing import calls, fail, say
from tests.evaluation.conftest import GREET, RENAME

QUEUE = []
queue_run = QUEUE.append


def expect(*wanted):
    return {"expected_calls": [{"tool": tool, "arguments": given} for tool, given in wanted]}


@pytest.mark.parametrize(
    ("expected", "script", "fault"),
    [
        (expect(("greet", {"name": "ann"}), ("rename_group", {})), [GREET, RENAME], ""),
        (expect(("rename_group", {})), [GREET, RENAME], ""),
        (expect(("rename_group", {}), ("greet", {})), [GREET, RENAME], "out of order: greet"),
        (expect(("greet", {}), ("greet", {})), [GREET, say("Hi")], "out of order: greet"),
        (expect(("greet", {"name": "Bo"})), [GREET, say("Hi")], 'greet {"name": "Bo"}'),
        (expect(("greet", {})), [calls(("greet", {"name": 1})), say("Hi")], "missing"),
        ({"expected_outcome": "change"}, [RENAME], ""),
        ({"expected_outcome": "change"}, [say("I renamed it.")], "It proposed no change."),
        (
            {"expected_outcome": "change"},
            [calls(("rename_group", {"old": "Nobody", "new": "x"})), say("Done.")],
            "It proposed no change.",
        ),
        ({"expected_outcome": "answer"}, [GREET, say("Hello Ann")], ""),
        ({"expected_outcome": "answer"}, [RENAME], "a change with rename_group"),
        ({"expected_outcome": "answer"}, [fail(401)], "key"),
        ({"expected_text": "hello  ANN"}, [say("Hello Ann!")], ""),
        ({"expected_text": "Bo"}, [say("Hello Ann!")], "The answer lacks “Bo”."),
        ({"expected_text": "crew"}, [RENAME], ""),
        ({"expected_text": "Staff"}, [RENAME], "The proposed text lacks “Staff”."),
    ],
)
def test_verdicts(agent, superuser, model, expected, script, fault):
    model.script(*script)
    trial = run_test(agent.tests.create(prompt="Do it.", **expected), superuser)
    trial.refresh_from_db()
    assert len(trial.faults) == bool(fault)
    assert fault in "".join(trial.faults)


@pytest.mark.parametrize(
    ("expected", "given", "result"),
    [
        ({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3}, True),
        ({"a": None}, {}, False),
        (["a"], ["a", "b"], False),
        (["a"], "a", False),
        (2024, "2024", True),
        ("", None, False),
        (True, 1, False),
        ("12", "12 people", False),
    ],
)
def test_matching(expected, given, result):
    assert matches(expected, given) is result


@pytest.mark.parametrize("exempt", [False, True])
def test_a_write_changes_nothing_and_leaves_no_card(agent, rename_group, superuser, model, exempt):
    rename_group.skip_approval = exempt
    rename_group.save()
    model.script(RENAME)
    trial = run_test(agent.tests.create(prompt="Rename.", expected_outcome="change"), superuser)
    assert trial.faults == []
    assert Group.objects.get().name == "Staff"
    assert Call.objects.get().status == Call.Status.CANCELLED
    assert not Conversation.objects.exists()


def test_an_agents_prompts_run_one_at_a_time(
    agent, superuser, model, configure, django_capture_on_commit_callbacks
):
    configure(RUNNER=f"{__name__}.queue_run")
    for prompt in ("One", "Two"):
        agent.tests.create(prompt=prompt, expected_text=prompt)
    model.respond_with(lambda body: say("One"))
    line_up(agent.tests.all(), superuser)
    for started in (1, 2):
        with django_capture_on_commit_callbacks(execute=True):
            advance(agent, superuser)
            advance(agent, superuser)
        assert (Run.objects.count(), len(QUEUE)) == (started, 1)
        execute_run(QUEUE.pop())
    advance(agent, superuser)
    assert [t.faults for t in trials_of(agent, superuser)] == [[], ["The answer lacks “Two”."]]
