"""Calls into a tool's own code."""

import asyncio
import copy
import inspect
from collections.abc import Awaitable
from typing import Any

from asgiref.sync import async_to_sync
from django.db import transaction

from aitools.conf import get_settings
from aitools.tools.base import Tool
from aitools.tools.change import Change
from aitools.tools.context import ToolContext


def run_tool(tool: Tool, arguments: dict[str, Any], context: ToolContext) -> Any:
    # A copy, so that the log shows what was approved whatever the tool does to its dict.
    result = tool.run(copy.deepcopy(arguments), context)
    return async_to_sync(_within_time)(result) if inspect.isawaitable(result) else result


async def _within_time(work: Awaitable[Any]) -> Any:
    return await asyncio.wait_for(work, get_settings().TOOL_TIMEOUT)


def preview_tool(tool: Tool, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
    """The preview as it is stored, so that a fresh one compares equal to a loaded one."""
    preview = tool.preview(copy.deepcopy(arguments), context)
    changes = [preview] if isinstance(preview, Change) else preview or []
    return [Change(**change.as_json()) for change in changes]


def clear_caches_on_commit(tool: Tool, changes: list[Change]) -> None:
    if tool.defines("clear_caches") and tool.config["clear_cache"]:
        # Robust: the write stands, so a cache that is down must not make it look failed.
        transaction.on_commit(lambda: tool.clear_caches(changes), robust=True)
