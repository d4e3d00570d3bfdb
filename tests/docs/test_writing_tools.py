"""Runs the tutorial's code, with the test app in place of its shop."""

import re
import sys
import unittest
from dataclasses import fields
from types import ModuleType

import pytest

from aitools import Change, Tool, register_tools
from aitools.api import call_tool, undo
from aitools.testing import registered
from docs.generate import DOCS
from tests.testapp import models

PAGE = (DOCS / "how-to/writing-tools.md").read_text("utf-8")


def module_from_page(name, monkeypatch):
    blocks = re.findall(rf"```python\n# shop/{name}\.py.*?\n(.*?)```", PAGE, re.DOTALL)
    module = ModuleType(f"shop.{name}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec("\n".join(blocks).replace('"shop.', '"testapp.'), vars(module))
    return module


@pytest.fixture
def shop(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "shop.models", models)
    module = module_from_page("ai_tools", monkeypatch)
    assert register_tools.disconnect(module.tools)
    return module


def test_the_tutorials_own_tests_pass(shop, monkeypatch):
    tests = unittest.defaultTestLoader.loadTestsFromModule(
        module_from_page("test_prices", monkeypatch)
    )
    result = tests.run(unittest.TestResult())
    assert (result.testsRun, result.errors, result.failures) == (3, [], [])


def test_its_errors_help_the_model_and_its_undo_spares_later_edits(shop, superuser):
    models.Product.objects.create(name="Desk lamp", price=30)
    with registered(shop.SetPrice):
        missed = call_tool("set_price", {"product": "lamp", "price": 1}, user=superuser)
        assert missed.result["similar"] == ["Desk lamp"]
        call = call_tool("set_price", {"product": "Desk lamp", "price": 35}, user=superuser)
        models.Product.objects.update(price=40)
        assert undo(call, user=superuser).status == "conflict"


def test_the_reference_names_all_that_a_tool_can_define():
    members = {name for name in vars(Tool) if not name.startswith("_")}
    members -= {"defines", "missing_requirements", "starts_enabled"}
    members |= {field.name for field in fields(Change)}
    reference = (DOCS / "reference/tool-api.md").read_text("utf-8")
    assert [name for name in members if not re.search(rf"`{name}[`(]", reference)] == []
