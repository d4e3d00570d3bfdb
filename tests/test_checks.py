import pytest
from django.apps import apps
from django.core import checks

from aitools import Tool, register_tools
from aitools.api import call_tool
from aitools.tools.registry import get_registry
from tests.sign_tools import ReadSign


def found():
    messages = checks.run_checks(tags=["aitools"])
    return {m.id.removeprefix("aitools."): m for m in messages if m.id.startswith("aitools.")}


def tool(**attributes):
    return type("Sample", (Tool,), {"name": "sample", "run": lambda *args: 1, **attributes})


def test_a_sound_installation_has_no_message():
    assert found() == {}


@pytest.mark.parametrize(
    ("returns", "check"),
    [
        (lambda: 1 / 0, "W001"),
        (lambda: tool(name=ReadSign.name), "W002"),
        (lambda: tool(name="Not valid"), "W003"),
        (lambda: tool()(), "W003"),
        (lambda: tool(permissions="auth.view_group"), "W003"),
        (lambda: tool(groups="Shop"), "W003"),
        (lambda: tool(parameters={"type": "object", "properties": 3}), "W004"),
        (lambda: tool(parameters={"type": "object", "$ref": "#/$defs/missing"}), "W004"),
        (tool, "W005"),
    ],
)
def test_a_bad_registration_is_reported_and_other_tools_work(painter, returns, check):
    def receiver(**kwargs):
        return returns()

    register_tools.connect(receiver)
    get_registry.cache_clear()
    try:
        assert list(found()) == [check]
        assert call_tool("read_sign", {}, user=painter).result == {"text": "Open at 9 on Monday"}
    finally:
        register_tools.disconnect(receiver)


@pytest.mark.parametrize(
    ("values", "check", "says"),
    [
        ({"max_step": 3}, "W007", "Did you mean MAX_STEPS?"),
        ({"MAX_STEPS": "3"}, "E003", "must be of type int"),
        ({"MAX_STEPS": 0}, "E003", "above 0"),
        ({"ENABLED": "false"}, "E003", "must be of type bool"),
        ({"DISABLED_TOOLS": "read_url"}, "E003", "must be of type list"),
        ({"RUNNER": "threads"}, "E003", "RUNNER cannot be imported"),
        ({"REQUEST_HOOK": "no.such"}, "E003", "REQUEST_HOOK cannot be imported"),
        ({"PROVIDERS": {"default": {"API": "both"}}}, "W008", "API must be"),
    ],
)
def test_wrong_settings(configure, values, check, says):
    configure(**values)
    assert says in str(found()[check])


def test_good_values_of_other_types(configure):
    configure(KEEP_CONVERSATIONS=None, RUN_TIMEOUT=60, DISABLED_TOOLS=("read_url",))
    assert found() == {}


def test_a_wrong_installation(settings, monkeypatch):
    settings.AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"]
    # Not through INSTALLED_APPS, which would make every app register its things again.
    configs = dict(apps.app_configs)
    del configs["import_export"]
    configs["aitools"] = configs.pop("aitools")
    monkeypatch.setattr(apps, "app_configs", configs)
    assert set(found()) == {"E001", "E002", "W006"}
