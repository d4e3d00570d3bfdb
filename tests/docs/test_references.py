"""The references of tools and of permissions say what the code does."""

import re
from pathlib import Path

from django.contrib.auth.models import Permission

from aitools.tools.registry import get_registry, is_ours

DOCS = Path(__file__).parents[2] / "docs"
PERMISSION = r"`(\w+\.\w+)`"
# Whether these write, and which permissions they need, depends on the record.
CONFIGURED = {"admin_model", "http_request", "mcp_tool"}


def facts_of(tool_class):
    tool = tool_class()
    kind = "reads" if tool.read_only else "writes"
    extras = {re.search(r"\[(.+)]", requirement)[1] for requirement in tool.requires.values()}
    return {
        "kind": "as configured" if tool.name in CONFIGURED else kind,
        "starts": "on" if getattr(tool, "starts_enabled", False) else "off",
        "groups": ", ".join(tool.groups),
        "permissions": set() if tool.name in CONFIGURED else set(tool.permissions),
        "extras": extras,
    }


def test_the_table_of_tools_is_true(db):
    page = (DOCS / "tools.md").read_text("utf-8")
    rows = re.findall(r"^\| \[`(\w+)`]\(([\w.-]+)\S*\) \|(.*)\|$", page, re.MULTILINE)
    stated = {}
    for name, link, cells in rows:
        _purpose, kind, starts, groups, needs = map(str.strip, cells.split("|"))
        stated[name] = {
            "kind": kind,
            "starts": starts,
            "groups": groups,
            "permissions": set() if name in CONFIGURED else set(re.findall(PERMISSION, needs)),
            "extras": set(re.findall(r"`\[(\w+)]`", needs)),
        }
        assert (DOCS / link).exists()
    ours = {name: c for name, c in get_registry().classes.items() if is_ours(c)}
    assert stated == {name: facts_of(tool_class) for name, tool_class in ours.items()}


def test_every_permission_is_in_the_reference(db):
    page = (DOCS / "permissions.md").read_text("utf-8")
    named = set(re.findall(r"`(?:aitools\w*\.)?(\w+)`", page))
    # `…_quota` stands for all four.
    for model in re.findall(r"`…_(\w+)`", page):
        named |= {f"{action}_{model}" for action in ("view", "add", "change", "delete")}
    ours = Permission.objects.filter(content_type__app_label__startswith="aitools")
    # guardian's tables have permissions that nothing asks for.
    ours = ours.exclude(content_type__model__endswith="grant")
    assert set(ours.values_list("codename", flat=True)) - named == set()
