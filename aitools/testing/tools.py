"""Registers and calls a tool inside one test."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.apps import apps

from aitools.signals import register_tools
from aitools.tools.base import Tool
from aitools.tools.context import ToolContext
from aitools.tools.registry import get_registry

if TYPE_CHECKING:
    from aitools.models import ToolRecord


@contextmanager
def registered(tool_class: type[Tool], **record_fields: Any) -> Iterator["ToolRecord"]:
    """Register the class and give its record, enabled and default unless told otherwise."""

    def receiver(**kwargs: Any) -> type[Tool]:
        return tool_class

    register_tools.connect(receiver)
    get_registry.cache_clear()
    try:
        registry = get_registry()
        if registry.classes.get(tool_class.name) is not tool_class:
            raise ValueError(" ".join(problem.message for problem in registry.problems))
        fields = {"tool_class": tool_class.name, "enabled": True, "is_default": True}
        fields |= record_fields
        records = apps.get_model("aitools", "ToolRecord").objects
        yield records.update_or_create(name=fields.pop("name", tool_class.name), defaults=fields)[0]
    finally:
        register_tools.disconnect(receiver)
        get_registry.cache_clear()


def make_context(user: Any, **fields: Any) -> ToolContext:
    """A context with which to call a tool's methods directly. That skips every check."""
    return ToolContext(user=user, **fields)
