"""Collects the classes that receivers of `register_tools` return."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from django.apps import apps
from django.utils.module_loading import module_has_submodule

from aitools.signals import register_tools
from aitools.tools.base import Tool
from aitools.tools.schemas import schema_problem

NAME_PATTERN = r"\A[a-z][a-z0-9_]{0,63}\Z"

logger = logging.getLogger("aitools")


@dataclass(frozen=True)
class Problem:
    """Something that kept a tool from being registered. `id` is that of its system check."""

    id: str
    message: str
    hint: str


@dataclass
class Registry:
    classes: dict[str, type[Tool]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def add(self, tool_class: Any) -> None:
        if problem := _class_problem(tool_class):
            self.problems.append(problem)
        elif (first := self.classes.setdefault(tool_class.name, tool_class)) is not tool_class:
            message = f"{_path(tool_class)} has the name {first.name!r}, as {_path(first)} has."
            self.problems.append(Problem("W002", message, "Give one of them another name."))

    def add_failure(self, source: str, error: BaseException) -> None:
        # Only the kind of error: its text could hold a secret, and this is shown in the admin.
        message = f"{source} raised {type(error).__name__}, so its tools are missing."
        self.problems.append(Problem("W001", message, "The traceback is in the server's log."))


@cache
def get_registry() -> Registry:
    registry = Registry()
    for app in apps.get_app_configs():
        if module_has_submodule(app.module, "ai_tools"):
            try:
                import_module(f"{app.name}.ai_tools")
            except Exception as error:
                logger.exception("Could not import %s.ai_tools", app.name)
                registry.add_failure(f"{app.name}.ai_tools", error)
    responses = register_tools.send_robust(sender=Tool)
    # Ours first, so that a clash of names never swaps the class behind a built-in's record.
    for receiver, response in sorted(responses, key=lambda pair: not is_ours(pair[0])):
        if isinstance(response, Exception):
            registry.add_failure(_path(receiver), response)
            continue
        several = isinstance(response, Iterable) and not isinstance(response, str)
        try:
            for tool_class in response if several else filter(None, [response]):
                registry.add(tool_class)
        except Exception as error:
            logger.exception("Could not register the tools of %s", _path(receiver))
            registry.add_failure(_path(receiver), error)
    return registry


def is_ours(code: Any) -> bool:
    return getattr(code, "__module__", "").startswith("aitools.")


def _path(code: Any) -> str:
    return f"{code.__module__}.{getattr(code, '__qualname__', type(code).__name__)}"


def _class_problem(tool_class: Any) -> Problem | None:
    if not (isinstance(tool_class, type) and issubclass(tool_class, Tool)):
        hint = "Return the class itself, or a list of classes."
        return Problem("W003", f"{tool_class!r} is not a subclass of Tool.", hint)
    path = _path(tool_class)
    if not re.match(NAME_PATTERN, tool_class.name):
        hint = "Use up to 64 lower-case letters, digits and _, starting with a letter."
        return Problem("W003", f"{path} has the invalid name {tool_class.name!r}.", hint)
    if not tool_class.defines("run"):
        return Problem("W003", f"{path} has no run method.", "Add run(self, arguments, context).")
    for attribute in ("permissions", "groups"):
        if isinstance(value := getattr(tool_class, attribute), str):
            message = f"{path}.{attribute} is a string, and would be read letter by letter."
            return Problem("W003", message, f"Write it as a list: [{value!r}].")
    for attribute in ("parameters", "config_schema"):
        schema = getattr(tool_class, attribute)
        if not isinstance(schema, property) and (problem := schema_problem(schema)):
            message = f"{path}.{attribute} is not a valid schema: {problem}."
            return Problem("W004", message, "See the JSON Schema 2020-12 specification.")
    return None
