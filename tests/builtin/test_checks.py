import pytest
from django.core.checks import run_checks

from aitools.builtin import checks
from aitools.builtin.similarity import sources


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
        ({"FILE_ROOTS": {"docs": {"ROOT": "/srv/docs"}}}, "W033", "inside the storage"),
        ({"FILE_ROOTS": {"docs": {"ROOT": "../docs"}}}, "W033", "inside the storage"),
        ({"PRIVATE_HOSTS": ["https://wiki.example/"]}, "W035", "is not a host"),
        ({"PRIVATE_HOSTS": ["*.corp.example"]}, "W035", "is not a host"),
        (
            {"EMBEDDINGS": {"MODEL": "m", "SOURCES": {"auth.Permission": ["name"]}}},
            "W030",
            "auth.permission has no ModelAdmin",
        ),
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


@pytest.mark.parametrize("name", ["EMBEDDINGS", "FILE_ROOTS", "MCP_SERVERS", "SECRETS"])
def test_a_list_in_place_of_a_dict_is_named(configure, name):
    configure(**{name: ["docs"]})
    assert [m.msg for m in run_checks() if m.id == "aitools.E003"] == [
        f"{name} must be of type dict."
    ]


def test_a_search_with_nothing_to_search_is_named(configure, monkeypatch):
    monkeypatch.setattr(sources, "app_sources", [])
    configure(EMBEDDINGS={"MODEL": "m"})
    [message] = found()
    assert "SOURCES is empty" in message.msg
