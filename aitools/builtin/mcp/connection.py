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
from aitools.builtin.mcp.schemas import in_current_dialect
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
                parameters = in_current_dialect(tool.input_schema)
                tools[tool.name] = RemoteTool(storable(description), parameters)
            if not (cursor := page.next_cursor) or len(tools) >= MAX_TOOLS:
                return tools

    return _exchange(server, ask)


def call_tool(server: dict[str, Any], name: str, arguments: dict[str, Any]) -> Any:
    result = _exchange(server, lambda client: client.call_tool(name, arguments))
    texts, data = [_block_text(block) for block in result.content], result.structured_content
    if result.is_error:
        reason = "\n\n".join(texts) or (json.dumps(data, ensure_ascii=False) if data else "")
        raise ToolError(redact(reason) or _("The MCP server reported an error."))
    if data is None:
        return redact("\n\n".join(texts))
    text = redact("\n\n".join(_not_repeating(data, texts)))
    data = json.loads(redact(json.dumps(data)))
    return {"text": text, "data": data} if text else data


def _not_repeating(data: Any, texts: list[str]) -> list[str]:
    """Most servers repeat their structured result as text, for clients that know only text."""
    values = [data]
    if isinstance(data, dict) and list(data) == ["result"]:
        # The Python SDK wraps what is no object, and gives each item of a list its own text.
        values += [data["result"], *(data["result"] if isinstance(data["result"], list) else ())]
    known = {json.dumps(value, sort_keys=True) for value in values}

    def is_repeated(text: str) -> bool:
        try:
            return (
                json.dumps(text) in known or json.dumps(json.loads(text), sort_keys=True) in known
            )
        except (ValueError, RecursionError):
            return False

    return [text for text in texts if text.strip() and not is_repeated(text)]


def _block_text(block: Any) -> str:
    content = getattr(block, "resource", block)
    if hasattr(content, "text"):
        return content.text
    return str(getattr(content, "uri", f"[{block.type} left out]"))


@async_to_sync
async def _exchange(server: dict[str, Any], ask: Callable[[Any], Awaitable[Any]]) -> Any:
    from mcp import Client, MCPError

    seconds, answers, asked = get_settings().TOOL_TIMEOUT, [], False
    statuses: set[int] = set()
    try:
        async with asyncio.timeout(seconds), AsyncExitStack() as stack:
            transport = await _transport(server, stack, statuses)
            client = await stack.enter_async_context(Client(transport, validate_tool_results=False))
            asked = True
            answers.append(await ask(client))
    except Exception as error:
        if answers:  # Only hanging up failed, and the work is done.
            return answers[0]
        if statuses & {401, 403}:
            message = _(
                "The MCP server refused the key. An administrator must check its HEADERS in "
                "MCP_SERVERS."
            )
            raise ToolError(message) from None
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


async def _transport(server: dict[str, Any], stack: AsyncExitStack, statuses: set[int]) -> Any:
    """Notes the HTTP status of each request in `statuses`, since the SDK's errors do not tell."""
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    async def note_status(response: httpx2.Response) -> None:
        if response.request.method == "POST":  # A server may forbid the optional GET and DELETE.
            statuses.add(response.status_code)

    if url := server.get("URL"):
        hooks = {"response": [note_status]}
        http = httpx2.AsyncClient(headers=server.get("HEADERS"), timeout=None, event_hooks=hooks)
        return streamable_http_client(url, http_client=await stack.enter_async_context(http))
    command, *arguments = map(str, server["COMMAND"])
    # The process gets ENV and a few harmless variables, never this one's whole environment.
    parameters = StdioServerParameters(command=command, args=arguments, env=server.get("ENV"))
    # Celery replaces sys.stderr with an object that a process cannot inherit.
    return stdio_client(parameters, errlog=sys.__stderr__ or sys.stderr)
