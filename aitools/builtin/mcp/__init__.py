"""The tools of the MCP servers that settings name."""

from typing import Any

from django.dispatch import receiver

from aitools import Tool, register_tools
from aitools.builtin.mcp.tool import McpTool


@receiver(register_tools)
def mcp_tools(sender: Any, **kwargs: Any) -> type[Tool]:
    return McpTool
