"""The pages outside the manual, whose links Sphinx does not check."""

import re
import sys
from pathlib import Path

import pytest
from django.utils.text import slugify

from aitools import register_tools
from aitools.api import call_tool
from aitools.testing import registered
from tests.testapp import models

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"


def links_in(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    return re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)


@pytest.mark.parametrize("page", [README, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for name, anchor in links_in(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in map(slugify, headings), f"{name}#{anchor}"


def test_the_readmes_tool_works(make_user, monkeypatch):
    monkeypatch.setitem(sys.modules, "shop.models", models)
    code = re.search(r"```python\n(# shop/.*?)```", README.read_text("utf-8"), re.DOTALL)[1]
    names = {"__name__": "shop.ai_tools"}
    exec(code.replace('"shop.', '"testapp.'), names)
    assert register_tools.disconnect(names["tools"])
    for name in ("Desk lamp", "Chair"):
        models.Product.objects.create(name=name, price=30)

    with registered(names["CountProducts"]):
        user = make_user("ann", "testapp.view_product")
        assert call_tool("count_products", {"word": "lamp"}, user=user).result == 1
