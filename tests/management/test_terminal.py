import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from aitools.testing import calls, fail, say
from tests.runs.wire import results
from tests.sign_tools import READ, paint, sign


@pytest.fixture
def command(painter, monkeypatch):
    def run(*arguments, typed="", user="painter"):
        monkeypatch.setattr("sys.stdin", StringIO(typed))
        out, err = StringIO(), StringIO()
        call_command(*arguments, user=user, stdout=out, stderr=err)
        return out.getvalue(), err.getvalue()

    return run


PAINT = ("aitools_call", "paint_sign", json.dumps(paint("9", "{8}\x1b[2J")[1]))


def test_call_shows_the_difference_and_asks(command):
    out, err = command(*PAINT, typed="y\n")
    assert "Open at [-9-]{+{8}\ufffd[2J+} on Monday" in err
    assert json.loads(out) == {"text": sign()}


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_anything_but_yes_is_no(command, typed):
    with pytest.raises(CommandError, match="rejected"):
        command(*PAINT, typed=typed)
    assert sign() == "Open at 9 on Monday"


def test_call_reports_bad_input(command):
    with pytest.raises(CommandError, match="no active user"):
        command(*PAINT, user="nobody")
    with pytest.raises(CommandError, match="no agent"):
        command(*PAINT, "--agent=Nobody")
    with pytest.raises(CommandError, match="not valid JSON"):
        command("aitools_call", "read_sign", "{oops")


def test_chat_keeps_a_conversation_and_lists_changes_from_the_log(command, model):
    model.script(calls(READ, paint("9", "8")), say("I changed it."))
    model.script(calls(paint("9", "7")), say("Done."))
    out, err = command("aitools_chat", typed="Open earlier.\nEarlier still\nTry again.\ny\n")
    assert out == "I changed it.\nNothing was changed.\nDone.\nChanged: Sign\n"
    assert "[-9-]{+7+}" in err
    assert results(model.requests[-1])[1]["reason"] == "Earlier still"


def test_one_message_with_yes_and_a_failure(command, model):
    model.script(calls(paint("9", "8")), fail(401))
    with pytest.raises(CommandError, match="API key"):
        command("aitools_chat", "Go.", "--yes")
    assert sign() == "Open at 8 on Monday"
