"""Talks to a server through the official SDK, which is imported late as it takes a second.

Each request has a connection of its own, so no state passes from one user's call to another's.
"""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.conf import get_settings
from aitools.text import redact, storable

MAX_TOOLS = 1000
MAX_DESCRIPTION = 4000
_KEYS = {"URL": str, "HEADERS": dict, "COMMAND": list, "ENV": dict}


@dataclass(frozen=True)
class RemoteTool:
    description: str
    parameters: dict[str, Any]


def settings_mistakes() -> list[str]:
    """What is wrong with MCP_SERVERS."""
    servers = get_settings().MCP_SERVERS.items()
    return [f"“{name}” {mistake}" for name, server in servers if (mistake := _mistake(server))]


def _mistake(server: Any) -> str:
    if not isinstance(server, dict) or bool(server.get("URL")) == bool(server.get("COMMAND")):
        return "needs either a URL or a COMMAND."
    for key, value in server.items():
        if key not in _KEYS:
            return f"has the unknown key {key}. These exist: {', '.join(_KEYS)}."
        if not isinstance(value, _KEYS[key]):
            return f"needs a {_KEYS[key].__name__} as its {key}."
    return ""


def list_tools(server: dict[str, Any]) -> dict[str, RemoteTool]:
    async def ask(client: Any) -> dict[str, RemoteTool]:
        tools: dict[str, RemoteTool] = {}
        cursor = None
        while True:
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools[: MAX_TOOLS - len(tools)]:
                description = redact(tool.description or "")[:MAX_DESCRIPTION]
                tools[tool.name] = RemoteTool(storable(description), tool.input_schema)
            if not (cursor := page.next_cursor) or len(tools) >= MAX_TOOLS:
                return tools

    return _exchange(server, ask)


def call_tool(server: dict[str, Any], name: str, arguments: dict[str, Any]) -> Any:
    result = _exchange(server, lambda client: client.call_tool(name, arguments))
    text = redact("\n\n".join(map(_block_text, result.content)))
    if result.is_error:
        raise ToolError(text or _("The MCP server reported an error."))
    if result.structured_content is not None:
        return json.loads(redact(json.dumps(result.structured_content)))
    return text


def _block_text(block: Any) -> str:
    content = getattr(block, "resource", block)
    if hasattr(content, "text"):
        return content.text
    return str(getattr(content, "uri", f"[{block.type} left out]"))


@async_to_sync
async def _exchange(server: dict[str, Any], ask: Callable[[Any], Awaitable[Any]]) -> Any:
    from mcp import Client, MCPError

    seconds, answers, asked = get_settings().TOOL_TIMEOUT, [], False
    try:
        async with asyncio.timeout(seconds), AsyncExitStack() as stack:
            transport = await _transport(server, stack)
            client = await stack.enter_async_context(Client(transport, validate_tool_results=False))
            asked = True
            answers.append(await ask(client))
    except Exception as error:
        if answers:  # Only hanging up failed, and the work is done.
            return answers[0]
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        # Any other error's text may quote the address, and a key in it.
        reason = redact(str(cause))[:500] if isinstance(cause, MCPError) else type(cause).__name__
        if asked:
            message = _("The MCP server failed (%s). Check whether it acted before trying again.")
        else:
            message = _("The MCP server cannot be reached (%s).")
        raise ToolError(message % reason) from None
    return answers[0]


async def _transport(server: dict[str, Any], stack: AsyncExitStack) -> Any:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if url := server.get("URL"):
        http = httpx2.AsyncClient(headers=server.get("HEADERS"), timeout=None)
        return streamable_http_client(url, http_client=await stack.enter_async_context(http))
    command, *arguments = map(str, server["COMMAND"])
    # The process gets ENV and a few harmless variables, never this one's whole environment.
    parameters = StdioServerParameters(command=command, args=arguments, env=server.get("ENV"))
    # Celery replaces sys.stderr with an object that a process cannot inherit.
    return stdio_client(parameters, errlog=sys.__stderr__ or sys.stderr)
