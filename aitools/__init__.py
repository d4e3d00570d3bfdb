"""What a tool author needs. Safe to import before Django's apps are loaded."""

from aitools.exceptions import Conflict, Denied, ToolError
from aitools.signals import register_tools
from aitools.tools.base import Delegation, Suggestion, Tool
from aitools.tools.change import Change
from aitools.tools.context import ToolContext
from aitools.tools.labels import register_argument_labels

__all__ = [
    "Change",
    "Conflict",
    "Delegation",
    "Denied",
    "Suggestion",
    "Tool",
    "ToolContext",
    "ToolError",
    "register_argument_labels",
    "register_tools",
]
