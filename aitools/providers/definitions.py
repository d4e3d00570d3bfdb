"""Tool definitions as JSON that every provider accepts."""

import copy
import json
from typing import Any

from aitools.providers.messages import ToolDefinition

# A long maxLength breaks llama.cpp's grammar, and Gemini refuses the others. Arguments are
# validated against the whole schema when they come back.
_LEFT_OUT = {"$schema", "maxLength", "exclusiveMinimum", "exclusiveMaximum"}
_HOLD_SCHEMAS = {"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"}
_HOLD_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions"}

# Comparing a definition with the last of its name is many times cheaper than writing it again.
_written: dict[str, tuple[ToolDefinition, str]] = {}
_MOST_KEPT = 4096


def function_members(tool: ToolDefinition) -> str:
    """The name, description and parameters as members of a JSON object, without its braces."""
    last = _written.get(tool.name)
    if last and last[0].parameters == tool.parameters and last[0].description == tool.description:
        return last[1]
    # llama.cpp and OpenAI refuse an object that has no "properties".
    parameters = {"type": "object", "properties": {}, **plain_schema(tool.parameters)}
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    # str: a description may be a lazy translation.
    members = json.dumps(function, ensure_ascii=False, separators=(",", ":"), default=str)[1:-1]
    if len(_written) >= _MOST_KEPT:
        _written.clear()
    _written[tool.name] = (copy.deepcopy(tool), members)
    return members


def plain_schema(schema: Any) -> Any:
    if isinstance(schema, list):
        return [plain_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {}
    for keyword, value in schema.items():
        if keyword in _LEFT_OUT or (keyword == "additionalProperties" and value is False):
            continue
        if keyword in _HOLD_NAMED_SCHEMAS:
            value = {name: plain_schema(item) for name, item in value.items()}
        elif keyword in _HOLD_SCHEMAS:
            value = plain_schema(value)
        plain[keyword] = value
    if isinstance(plain.get("type"), list):
        types = plain.pop("type")
        plain.setdefault("anyOf", [_branch(kind, plain) for kind in types])
    return plain


def _branch(kind: str, schema: dict[str, Any]) -> dict[str, Any]:
    """One type of several, which takes the keywords about it along."""
    if kind == "array":
        return {"type": kind, "items": schema.pop("items", {})}
    moved = ("properties", "required") if kind == "object" else ()
    return {"type": kind, **{name: schema.pop(name) for name in moved if name in schema}}
