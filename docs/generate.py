"""Writes the tables between `<!-- make docs: NAME -->` and `<!-- end -->` from the code."""

import ast
import inspect
import json
import os
import re
import tomllib
from argparse import Action
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import partial
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

import django
from django.core.checks.registry import registry as check_registry
from django.core.management import BaseCommand, get_commands, load_command_class
from django.utils import translation

from aitools import Tool, conf
from aitools.tools.registry import get_registry, is_ours

DOCS = Path(__file__).parent
MARKED = re.compile(r"(<!-- make docs: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The first pattern that a tool's name matches gives its page.
TOOL_PAGES = {
    r"template|categor": "templates.md",
    r"change_set|change_item": "change-sets.md",
    r"audit": "audits.md",
    r"sentence": "grounding.md",
    r"plugin|translate": "plugins.md",
    r"image": "pictures.md",
    r"attachment": "attachments.md",
    r"file": "files.md",
    r"mcp": "mcp.md",
    r"similarity": "similarity.md",
    r"admin_model": "any-model.md",
    r"remember|memory|forget|plan": "memory.md",
    r"search_tools": "tool-search.md",
    r"ask_agent": "sub-agents.md",
    r"weather|url|http|provider_web": "web.md",
    r"": "content-tools.md",
}
# Whether these write, and what they need, depends on the record.
CONFIGURED = {
    "admin_model": "What the model's admin asks for",
    "http_request": "To write, `aitools.use_outside_tools`",
    "mcp_tool": "`aitools.use_outside_tools`",
}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def link_to(name: str) -> str:
    """The path of the page with this file name, as a page of the reference writes it."""
    [page] = DOCS.glob(f"*/{name}")
    return name if page.parent.name == "reference" else f"../{page.parent.name}/{name}"


def settings_table(group: type) -> str:
    [definition] = ast.parse(inspect.getsource(group)).body
    meanings = {
        ast.unparse(setting.target): " ".join(ast.literal_eval(following.value).split())
        for setting, following in pairwise(ast.iter_child_nodes(definition))
        if isinstance(setting, ast.AnnAssign) and isinstance(following, ast.Expr)
    }
    rows = [(f"`{each.name}`", _default(each.name), meanings[each.name]) for each in fields(group)]
    text = table(["Key", "Default", "Meaning"], rows)
    return re.sub(r"(?<=]\()[\w-]+\.md", lambda found: link_to(found[0]), text)


def _default(name: str) -> str:
    value = getattr(conf.Settings(), name)
    if name == "PROVIDERS":
        return "from `OPENAI_*`"
    if type(value) in (int, float):
        return f"{value:,}"
    return f"`{json.dumps(value) if isinstance(value, str | list) else value}`"


def checks_table() -> str:
    docstrings = [check.__doc__ or "" for check in check_registry.get_checks(True)]
    causes = dict(re.findall(r"(aitools\w*\.[EW]\d+): (.+)", "\n".join(docstrings)))
    source = "".join(path.read_text("utf-8") for path in (DOCS.parent / "aitools").rglob("*.py"))
    if missing := set(re.findall(r'id="(aitools\w*\.[EW]\d+)"', source)) - causes.keys():
        raise LookupError(f"Write 'id: cause' in the docstring of the check for {missing}.")
    return table(["Id", "Cause"], [(f"`{name}`", causes[name]) for name in sorted(causes)])


def commands_table() -> str:
    apps = {name: app for name, app in get_commands().items() if app.startswith("aitools")}
    common = {each.dest for each in BaseCommand().create_parser("", "")._actions}
    rows = []
    for name in sorted(apps):
        command = load_command_class(apps[name], name)
        own = [each for each in command.create_parser("", name)._actions if each.dest not in common]
        rows.append((f"`{name}`", command.help, "<br>".join(map(_argument, own))))
    return table(["Command", "What it does", "Arguments"], rows)


def _argument(action: Action) -> str:
    name = action.option_strings[0] if action.option_strings else action.dest.upper()
    is_optional = action.nargs in ("?", "*") or (action.option_strings and not action.required)
    choices = f"One of {', '.join(action.choices)}." if action.choices else ""
    parts = [f"`[{name}]`" if is_optional else f"`{name}`", choices, action.help]
    return " ".join(filter(None, parts))


def public_names_table() -> str:
    entries = tomllib.loads((DOCS.parent / "tests/public_names.toml").read_text("utf-8"))["python"]
    by_module = defaultdict(set)
    for entry in entries:
        owner, _, name = entry.partition("(")[0].rpartition(".")
        if inspect.ismodule(resolve_name(owner)):
            by_module[owner].add(f"`{name}`")
    rows = [(f"`{module}`", ", ".join(sorted(by_module[module]))) for module in sorted(by_module)]
    return table(["Module", "Names"], rows)


def tools_table(*, of_cms: bool) -> str:
    classes = [
        each
        for each in get_registry().classes.values()
        if is_ours(each) and each.__module__.startswith("aitools.cms.") == of_cms
    ]
    rows = sorted((_tool_row(each()) for each in classes), key=lambda row: row[0].split("(")[::-1])
    return table(["Tool", "What it does", "Kind", "Starts", "Groups", "Needs"], rows)


def _tool_row(tool: Tool) -> list[str]:
    page = next(page for pattern, page in TOOL_PAGES.items() if re.search(pattern, tool.name))
    kind = "reads" if tool.read_only else "writes"
    needs = [f"`{permission}`" for permission in tool.permissions]
    if tool.name in CONFIGURED:
        kind, needs = "as configured", [CONFIGURED[tool.name]]
    elif not needs and tool.defines("has_permission"):
        needs.append("own rule")
    extras = sorted(set(re.findall(r"\[\w+]", " ".join(tool.requires.values()))))
    return [
        f"[`{tool.name}`]({link_to(page)})",
        str(tool.description),
        kind,
        "on" if getattr(tool, "starts_enabled", False) else "off",
        ", ".join(tool.groups),
        ", ".join([*needs, *(f"`{extra}`" for extra in extras)]),
    ]


TABLES: dict[str, Callable[[], str]] = {
    "general": partial(settings_table, conf.General),
    "limits": partial(settings_table, conf.Limits),
    "reach": partial(settings_table, conf.Reach),
    "checks": checks_table,
    "commands": commands_table,
    "public_names": public_names_table,
    "cms_tools": partial(tools_table, of_cms=True),
    "other_tools": partial(tools_table, of_cms=False),
}


def generated_pages() -> dict[Path, str]:
    """Each page that has such tables, as it should be."""
    texts = {page: page.read_text("utf-8") for page in DOCS.rglob("*.md")}
    with translation.override("en"):
        return {
            page: MARKED.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}", text)
            for page, text in texts.items()
            if MARKED.search(text)
        }


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for page, text in generated_pages().items():
        page.write_text(text, "utf-8")
