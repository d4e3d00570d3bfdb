import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from aitools import Change, Denied, Suggestion, Tool, ToolContext
from aitools.builtin.mcp.catalogue import get_listings
from aitools.builtin.mcp.connection import RemoteTool, call_tool
from aitools.conf import get_settings


class McpTool(Tool):
    name = "mcp_tool"
    description = _("A tool of an MCP server that settings name.")
    permissions = ["aitools.use_outside_tools"]
    atomic = False
    requires = {"mcp": "django-aitools[mcp]"}
    activity_label = _("Calling the MCP server…")
    done_label = _("Called the MCP server")

    def __init__(self, config: dict[str, Any] | None = None) -> None:
        super().__init__(config)
        # Not the server's own hint, which it could use to skip approval.
        self.read_only = self.config["read_only"] is True

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        servers = list(get_settings().MCP_SERVERS)
        return {
            "type": "object",
            "properties": {
                "server": {"type": "string", "enum": servers, "title": _("Server")},
                "tool": {"type": "string", "title": _("The tool's name on the server")},
                "read_only": {
                    "type": "boolean",
                    "default": False,
                    "title": _("It only reads"),
                    "description": _("It then runs without approval."),
                },
            },
            "required": ["server", "tool"],
        }

    @classmethod
    def suggest_records(cls) -> Iterator[Suggestion]:
        if cls.missing_requirements():
            return
        listings = get_listings(get_settings().MCP_SERVERS)
        pairs = [(listing.name, tool) for listing in listings for tool in listing.tools or ()]
        counts = Counter(_plain_name(*pair) for pair in pairs)
        for server, tool in pairs:
            name = _plain_name(server, tool)
            if len(name) > 64 or counts[name] > 1:
                digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()
                name = f"{name[:55]}_{digest[:8]}"
            yield Suggestion(name=name, config={"server": server, "tool": tool})

    def get_prompt(self, context: ToolContext) -> str:
        return self._remote().description or self.config["tool"]

    def get_parameters(self, context: ToolContext) -> dict[str, Any]:
        return self._remote().parameters

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        if self.read_only:
            note = gettext("This is sent to another system. It only reads.")
        else:
            note = gettext("This is sent to another system, and cannot be undone here.")
        return Change(
            label=f"{self.config['server']}: {self.config['tool']}",
            after=arguments or None,
            note=note,
        )

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        server = get_settings().MCP_SERVERS[self.config["server"]]
        result = call_tool(server, self.config["tool"], arguments)
        if not self.read_only:
            context.record(self.preview(arguments, context))
        return result

    def _remote(self) -> RemoteTool:
        [listing] = get_listings([self.config["server"]])
        if listing.tools is None:
            raise Denied(listing.problem or gettext("The MCP server has not answered yet."))
        if self.config["tool"] not in listing.tools:
            raise Denied(gettext("The MCP server has no tool “%s”.") % self.config["tool"])
        return listing.tools[self.config["tool"]]


def _plain_name(server: str, tool: str) -> str:
    """The prefix keeps a server from taking the name of any other class's record."""
    return re.sub(r"[^a-z0-9]+", "_", f"mcp_{server}_{tool}".lower())
