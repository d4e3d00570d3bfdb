"""A program that uses the names in public_names.toml keeps working. Adding to them is free."""

import inspect
import re
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
from django.core.management import load_command_class
from django.urls import resolve, reverse

from aitools import Tool
from aitools.conf import SETTING_NAMES
from aitools.testing import ScriptedServer
from aitools.tools.registry import get_registry

PUBLIC = tomllib.loads(Path(__file__).with_name("public_names.toml").read_text("utf-8"))


def assert_accepts(function, released):
    """It takes the released arguments by name and in their order, and needs no further one."""
    signature = inspect.signature(function)
    now = [each for each in signature.parameters.values() if each.name != "self"]
    positional = [each.name for each in now if each.kind <= each.POSITIONAL_OR_KEYWORD]
    by_position = [name.rstrip("=") for name in released.partition("*")[0].split(", ") if name]
    assert positional[: len(by_position)] == by_position

    names = released.split(", ") if released else []
    kinds = {each.kind for each in now}
    for name in names:
        if name.startswith("**"):
            assert inspect.Parameter.VAR_KEYWORD in kinds
        elif name.startswith("*"):
            assert name == "*" or inspect.Parameter.VAR_POSITIONAL in kinds
        else:
            assert name.rstrip("=") in signature.parameters
    fixed = [each for each in now if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    assert {each.name for each in fixed if each.default is each.empty} <= set(names)


@pytest.mark.parametrize("entry", PUBLIC["python"], ids=lambda entry: entry.partition("(")[0])
def test_python_names(entry):
    name, arguments = re.fullmatch(r"([\w.]+)(?:\((.*)\))?", entry).groups()
    found = resolve_name(name)
    if arguments is not None:
        assert_accepts(found, arguments)


@pytest.mark.parametrize("module", ["", ".api", ".cms.api", ".providers", ".testing", ".toolkit"])
def test_all_that_a_public_module_exports_is_listed(module):
    exported = {f"aitools{module}.{name}" for name in resolve_name(f"aitools{module}").__all__}
    assert exported - {entry.partition("(")[0] for entry in PUBLIC["python"]} == set()


def test_attributes():
    with ScriptedServer() as server:
        instances = {"ScriptedServer": server, "Tool": Tool()}
        for owner, name in (entry.split(".") for entry in PUBLIC["attributes"]):
            assert hasattr(instances[owner], name), name


def test_routes():
    for path in PUBLIC["routes"]:
        # The admin and the CMS each end in a pattern that takes any path.
        assert resolve(path).route == path.lstrip("/")
    assert all(map(reverse, PUBLIC["route_names"]))


def test_settings():
    assert set(PUBLIC["settings"]) <= SETTING_NAMES


@pytest.mark.parametrize("name", PUBLIC["commands"])
def test_commands(name):
    actions = load_command_class("aitools", name).create_parser("manage.py", name)._actions
    arguments = {each for action in actions for each in action.option_strings or [action.dest]}
    assert set(PUBLIC["commands"][name]) <= arguments


def arguments_of(schema, prefix=""):
    schema = schema.get("items", schema)
    for name, part in schema.get("properties", {}).items():
        yield prefix + name + ("" if name in schema.get("required", ()) else "=")
        yield from arguments_of(part, f"{prefix}{name}.")


@pytest.mark.parametrize("name", PUBLIC["tools"])
def test_tools(name, db):
    tool_class, released = get_registry().classes[name], set(PUBLIC["tools"][name])
    now = set(arguments_of(tool_class().parameters))
    assert {each for each in released if not {each, f"{each}="} & now} == set()
    # Inside an argument that is new and optional, something may be required.
    known = {"", *(each.rstrip("=") for each in released)}
    required = {each for each in now if not each.endswith("=") and each.rpartition(".")[0] in known}
    assert required <= released
    options = tool_class.get_config_schema({}).get("properties", {})
    assert set(PUBLIC["tool_options"].get(name, ())) <= options.keys()
