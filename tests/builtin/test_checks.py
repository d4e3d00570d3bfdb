import pytest
from django.core.checks import run_checks

from aitools.builtin import checks


def found():
    return [message for message in run_checks() if message.id.startswith("aitools.W03")]


@pytest.mark.parametrize(
    ("values", "check", "cause"),
    [
        ({"EMBEDDINGS": {"SOURCES": {}}}, "W030", "MODEL is not set"),
        ({"MCP_SERVERS": {"shop": {}}}, "W031", "“shop” needs either a URL or a COMMAND"),
        ({"FILE_ROOTS": {"docs": "docs/"}}, "W033", "needs a ROOT folder"),
        ({"FILE_ROOTS": {"docs": {"ROOT": "", "STORAGE": "s4"}}}, "W033", "in STORAGES"),
        ({"FILE_ROOTS": {"docs": {"ROOT": "", "storage": "s3"}}}, "W033", "in STORAGES"),
        ({"SECRETS": {"key": "hunter2"}}, "W034", "“key” needs"),
        ({"SECRETS": {"key": {"VALUE": None, "HOSTS": ["a.example"]}}}, "W034", "a VALUE"),
        ({"SECRETS": {"key": {"VALUE": "hunter2", "HOSTS": "a.example"}}}, "W034", "a list"),
    ],
)
def test_a_mistake_in_settings_is_named(configure, values, check, cause):
    assert found() == []
    configure(**values)
    [message] = found()
    assert message.id == f"aitools.{check}"
    assert cause in message.msg and "hunter2" not in str(message)


def test_a_missing_sdk_is_named(configure, monkeypatch):
    configure(SERVE_MCP=True)
    monkeypatch.setattr(checks, "find_spec", lambda name: None)
    [message] = found()
    assert (message.id, message.hint) == ("aitools.W032", "Install django-aitools[mcp].")
