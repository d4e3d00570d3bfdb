"""Answers one HTTP request with the official SDK.

The SDK's server is an ASGI application that lives as long as its process. Here each request gets
a stateless one of its own, which works under WSGI too and leaves nothing to share between workers.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import httpx2
from asgiref.sync import async_to_sync, sync_to_async
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from aitools.calls.outcomes import report_crash
from aitools.mcp_server.service import Service
from aitools.models.tokens import AccessToken
from aitools.tools.schemas import plain

T = TypeVar("T")


@async_to_sync
async def exchange(
    token: AccessToken, site_id: int | None, headers: Mapping[str, str], body: bytes
) -> httpx2.Response:
    server = _server(Service(token, site_id))
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    transport = httpx2.ASGITransport(manager.handle_request)
    passed_on = [
        (name.encode("latin-1"), value.encode("latin-1"))
        for name, value in headers.items()
        if name.lower().startswith(("mcp-", "accept", "content-type"))
    ]
    request = httpx2.Request("POST", "http://in-process/", headers=passed_on, content=body)
    async with manager.run():
        response = await transport.handle_async_request(request)
        await response.aread()
    return response


def _server(service: Service) -> Server:
    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await _in_django(_tools, service))

    async def call_tool(context: Any, parameters: Any) -> types.CallToolResult:
        answer = await _in_django(service.call_tool, parameters.name, parameters.arguments or {})
        value = answer.value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return types.CallToolResult(
            content=[types.TextContent(text=text)],
            structured_content=value if isinstance(value, dict) else None,
            is_error=answer.is_error,
        )

    agent = service.token.agent
    return Server(
        "django-aitools",
        title=agent.name,
        instructions=agent.description or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # Arguments are read from the body alone, so no list is needed to compare headers with.
        get_tool_input_schema=lambda name: None,
    )


def _tools(service: Service) -> list[types.Tool]:
    return [
        types.Tool(
            name=definition.name,
            description=definition.description,
            input_schema=json.loads(plain(definition.parameters)),
            annotations=types.ToolAnnotations(read_only_hint=read_only),
        )
        for definition, read_only in service.list_tools()
    ]


async def _in_django(work: Callable[..., T], *arguments: Any) -> T:
    """Do the work in the request's own thread, and keep an error's text from the client."""
    try:
        return await sync_to_async(work)(*arguments)
    except Exception as error:
        raise MCPError(types.INTERNAL_ERROR, report_crash(error, "the MCP server")) from None
