"""Runs the code of the guides to the content model."""

import re

import pytest
from cms.api import add_plugin

from aitools.cms.api import register_plugin_adapters
from aitools.cms.content import plugin_fields, searching
from aitools.testing import registered
from docs.generate import DOCS
from tests.cms.site import slot


def files_in(page):
    text = (DOCS / "how-to" / page).read_text("utf-8")
    return dict(re.findall(r"```python\n# (\S+\.py)\n(.*?)```", text, re.DOTALL))


def names_in(page, file):
    names = {"__name__": "shop"}
    exec(files_in(page)[file], names)
    return names


def test_the_kind_in_the_guide_is_the_one_that_the_tests_of_every_kind_run():
    shown = files_in("add-a-content-kind.md")
    assert len(shown) == 3
    assert shown == {name: (DOCS.parent / "tests" / name).read_text("utf-8") for name in shown}


@pytest.fixture
def adapter():
    def forget_roles():
        for cached in ("_adapters", "fields_of", "text_fields_of"):
            getattr(plugin_fields, cached).cache_clear()
        searching.tables.cache_clear()

    receiver = names_in("adapt-a-plugin.md", "shop/ai_content.py")["adapters"]
    forget_roles()
    yield
    register_plugin_adapters.disconnect(receiver)
    forget_roles()


def test_the_adapter_decides_which_fields_are_searched(adapter, build, call):
    page = build.page("Offers", publish=False)
    add_plugin(slot(page), "NoticePlugin", "en", headline="Kx12", css_class="Bestseller")
    assert len(call("get_resources", query="bestseller").result["results"]) == 1
    assert call("get_resources", query="Kx12").result["results"] == []


def test_the_tool_that_edits_content(build, call, take_back):
    def title():
        return call("get_resources").result["results"][0]["title"]

    build.page("Oak & ash")
    with registered(names_in("writing-tools.md", "shop/content_tools.py")["SpellOutAnd"]):
        made = call("spell_out_and", resource="Oak & ash")
        assert title() == "Oak and ash"
        assert take_back(made) is None
    assert title() == "Oak & ash"
