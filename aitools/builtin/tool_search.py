"""Finds deferred tools. The loop sends the definitions that a result names from then on."""

from typing import Any

from django.dispatch import receiver
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from aitools import Tool, ToolContext, register_tools
from aitools.builtin.keywords import bm25_scores
from aitools.providers import ToolDefinition

# The whole description follows with the definition.
DESCRIPTION_LENGTH = 200


class SearchTools(Tool):
    name = "search_tools"
    description = _("Lets the model find deferred tools by keywords.")
    prompt = (
        "Find more tools. Many are not listed until you search for them, so search before you say "
        "that you cannot do something. Then call the tool that you found."
    )
    parameters = {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "English keywords, or a tool's name"}
        },
        "required": ["query"],
    }
    config_schema = {
        "type": "object",
        "properties": {
            "limit": {
                "type": "integer",
                "title": _("Tools per search"),
                "minimum": 1,
                "maximum": 20,
                "default": 5,
            }
        },
    }
    read_only = True
    needs_model = True
    finds_tools = True
    requires = {"bm25s": "django-aitools[search]"}
    activity_label = _("Looking for a tool…")
    done_label = _("Looked for a tool")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        query, tools = arguments["query"], context.deferred_tools
        scores = bm25_scores(query, [_searchable(tool) for tool in tools])
        named = set(query.replace(",", " ").split())
        ranked = sorted(
            (pair for pair in zip(tools, scores, strict=True) if pair[1] or pair[0].name in named),
            key=lambda pair: (pair[0].name not in named, -pair[1]),
        )
        found = [
            {
                "name": tool.name,
                "description": Truncator(tool.description).chars(DESCRIPTION_LENGTH),
            }
            for tool, score in ranked[: self.config["limit"]]
        ]
        if tools and not found:
            note = (
                "No tool has these words. This finds tools, not facts. If what you were shown "
                "tells enough, answer from that. Else try other words."
            )
            return {"tools": [], "note": note}
        return {"tools": found}


def _searchable(tool: ToolDefinition) -> str:
    # The name counts twice: it says most about what a tool is for.
    words = [tool.name, tool.name, tool.description]
    for name, schema in tool.parameters.get("properties", {}).items():
        words += [name, str(schema.get("description", "")) if isinstance(schema, dict) else ""]
    return " ".join(words)


@receiver(register_tools)
def tool_search(sender: Any, **kwargs: Any) -> type[Tool]:
    return SearchTools
