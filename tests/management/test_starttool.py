"""That the written test passes in a new project is shown in tests/packaging."""

import runpy
import sys

import pytest
from django.apps import AppConfig, apps
from django.core.management import CommandError, call_command

from aitools import Tool, register_tools


@pytest.fixture
def app(tmp_path, monkeypatch):
    (folder := tmp_path / "newshop").mkdir()
    (folder / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    # Not through INSTALLED_APPS, which would make every app register its things again.
    monkeypatch.setitem(apps.app_configs, "newshop", AppConfig.create("newshop"))
    yield folder
    for module in ("newshop", "newshop.ai_tools"):
        sys.modules.pop(module, None)


def tools_in(path):
    names = runpy.run_path(path)
    receivers = [value for value in names.values() if register_tools.disconnect(value)]
    return {tool.name: tool for tool in (receiver(sender=Tool) for receiver in receivers)}


def test_a_second_tool_joins_what_the_app_has(app):
    own = (
        '"""Ours."""\n\nfrom __future__ import annotations\n\nfrom aitools import Tool\n\nX = Tool'
    )
    (app / "ai_tools.py").write_text(own)
    (app / "tests").mkdir()
    for name in ("count_words", "none"):
        call_command("aitools_starttool", "newshop", name)
    tools = tools_in(app / "ai_tools.py")
    assert list(tools) == ["count_words", "none"]
    assert tools["none"]().run({"text": "a b"}, None) == {"words": 2}
    source = (app / "ai_tools.py").read_text()
    assert "X = Tool\n" in source and source.count("import receiver") == 1
    assert (app / "tests" / "test_count_words.py").exists()


@pytest.mark.parametrize(
    ("label", "name", "said"),
    [
        ("nonesuch", "fine", "No installed app"),
        ("newshop", "../Bad name", "lower-case"),
        ("newshop", "admin_model", "already"),
        ("newshop", "tested", "exists already"),
        ("newshop", "taken", "clash"),
    ],
)
def test_nothing_is_overwritten(app, label, name, said):
    (app / "test_tested.py").write_text("# Mine.")
    (app / "ai_tools.py").write_text("class TakenTool: ...")
    with pytest.raises(CommandError, match=said):
        call_command("aitools_starttool", label, name)
    texts = {path.read_text() for path in app.glob("*.py")}
    assert texts == {"", "# Mine.", "class TakenTool: ..."}
