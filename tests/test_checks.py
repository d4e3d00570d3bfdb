import re
from pathlib import Path

import pytest
from django.core import checks
from django.core.management import call_command

import aitools
from aitools import Tool, register_tools
from aitools.api import call_tool
from aitools.conf import SETTING_NAMES
from aitools.tools.registry import get_registry
from tests.sign_tools import ReadSign

REFERENCE = Path(__file__).parent.parent / "docs" / "settings.md"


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


def test_a_wrong_installation(settings):
    settings.AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"]
    apps = [app for app in settings.INSTALLED_APPS if app not in ("aitools", "import_export")]
    settings.INSTALLED_APPS = [*apps, "aitools"]
    assert set(found()) == {"E001", "E002", "W006"}


def test_the_reference_lists_every_setting_and_check():
    source = "".join(path.read_text() for path in Path(aitools.__file__).parent.rglob("*.py"))
    ids = set(re.findall(r'"(?:aitools(?:_cms)?\.)?([EW]0\d\d)"', source))
    reference = REFERENCE.read_text()
    assert [name for name in SETTING_NAMES if f"`{name}`" not in reference] == []
    assert [check for check in ids if check not in reference] == []


@pytest.mark.django_db
def test_the_migrations_match_the_models():
    call_command("makemigrations", "aitools", "aitools_cms", check=True, dry_run=True, verbosity=0)
