"""An MCP server made with the official SDK. As a script it speaks stdio."""

import asyncio
import os

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations


def make_server():
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool(name="Add-Up", annotations=ToolAnnotations(read_only_hint=True))
    def add(a: int, b: int) -> int:
        """Adds two numbers."""
        return a + b

    @server.tool(structured_output=False)
    def variable(name: str) -> str:
        return os.environ.get(name, "not set")

    @server.tool()
    def stock() -> CallToolResult:
        texts = ["Two are reserved.", '{"left": 3}']
        content = [TextContent(type="text", text=text) for text in texts]
        return CallToolResult(content=content, structured_content={"left": 3})

    @server.tool()
    def colours() -> list[str]:
        return ["red", "7"]

    @server.tool()
    def refuse() -> str:
        raise ToolError("Out of stock")

    @server.tool()
    async def hang() -> None:
        await asyncio.sleep(60)

    return server


if __name__ == "__main__":
    make_server().run()
