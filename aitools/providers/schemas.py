"""JSON Schemas in the subset that every provider accepts.

One schema that a provider refuses fails the whole request. So what is sent may allow more than
the original does: whatever comes back is validated against the original.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from aitools.providers.messages import ToolDefinition

Schema = dict[str, Any]

# A long maxLength breaks llama.cpp's grammar, and Gemini refuses the others.
_LEFT_OUT = {"$schema", "maxLength", "exclusiveMinimum", "exclusiveMaximum"}
_COMBINERS = ("allOf", "anyOf", "oneOf")
_HOLD_SCHEMAS = {"items", "prefixItems", "additionalProperties", "not", *_COMBINERS}
_HOLD_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions"}
# OpenAI and Anthropic refuse these at the top of a tool's parameters.
_NOT_AT_THE_TOP = {"$ref", "enum", "const", "not", *_COMBINERS}
# OpenAI refuses a pattern that looks ahead or behind.
_LOOKAROUND = re.compile(r"\(\?<?[=!]")
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def function_definition(tool: ToolDefinition) -> dict[str, Any]:
    """The name, description and parameters that a model is given."""
    parameters = _rewrite(_one_object(tool.parameters, tool.parameters, set()), _portable)
    return {"name": tool.name, "description": str(tool.description), "parameters": parameters}


def can_be_enforced(schema: Schema) -> bool:
    """Whether services can hold a model to it: an object that names all its fields and types."""
    return schema.get("type") == "object" and all(map(_is_definite, _parts(schema)))


def closed_schema(schema: Schema) -> Schema:
    """The schema of an answer, with objects that allow only the properties which they name."""

    def close(part: Schema) -> Schema:
        return {**part, "additionalProperties": False} if part.get("type") == "object" else part

    return _rewrite(_rewrite(schema, _portable), close)


def openai_format(schema: Schema) -> dict[str, Any]:
    """OpenAI's strict mode takes no optional property."""
    strict = all(
        p.get("properties", {}).keys() == set(p.get("required", ())) for p in _parts(schema)
    )
    return {"name": "answer", "schema": closed_schema(schema), "strict": strict}


def _is_definite(part: Schema) -> bool:
    if part.get("type") == "object":
        return "properties" in part and not part.get("additionalProperties")
    return bool(part.keys() & {"type", "anyOf", "$ref"})


def _parts(schema: Schema) -> list[Schema]:
    """The schema and all those within it, as they are sent."""
    parts = []

    def note(part: Schema) -> Schema:
        parts.append(part)
        return part

    _rewrite(_rewrite(schema, _portable), note)
    return parts


def _rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """A copy in which each schema has been changed, the innermost first."""
    if isinstance(schema, list):
        return [_rewrite(item, change) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword in copy.keys() & _HOLD_NAMED_SCHEMAS:
        copy[keyword] = {name: _rewrite(item, change) for name, item in copy[keyword].items()}
    for keyword in copy.keys() & _HOLD_SCHEMAS:
        copy[keyword] = _rewrite(copy[keyword], change)
    return change(copy)


def _portable(schema: Schema) -> Schema:
    schema = {keyword: value for keyword, value in schema.items() if keyword not in _LEFT_OUT}
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    if _LOOKAROUND.search(schema.get("pattern", "")):
        del schema["pattern"]
    if "enum" in schema:
        schema = _typed_enum(schema)
    if isinstance(schema.get("type"), list):
        types = schema.pop("type")
        schema.setdefault("anyOf", [_branch(kind, schema) for kind in types])
    return _with_items(schema)


def _with_items(schema: Schema) -> Schema:
    """OpenAI refuses an array that does not describe its items."""
    is_bare = schema.get("type") == "array" and not isinstance(schema.get("items"), dict)
    return {**schema, "items": {}} if is_bare else schema


def _typed_enum(schema: Schema) -> Schema:
    """Gemini wants one type for each enum, and no empty string or null in it."""
    values = list(schema.pop("enum"))
    if None in values:
        values = [value for value in values if value != ""]  # null says "nothing" as well.
    kinds: dict[str, list[Any]] = {}
    for value in values:
        kind = "array" if isinstance(value, list) else "object" if isinstance(value, dict) else ""
        kinds.setdefault(kind or _JSON_TYPES.get(type(value), "string"), []).append(value)
    if "number" in kinds:
        kinds["number"] = kinds.pop("integer", []) + kinds["number"]
    branches = [
        {"type": kind} if kind == "null" or "" in listed else {"type": kind, "enum": listed}
        for kind, listed in kinds.items()
    ]
    if "" in values:
        choices = json.dumps(values, ensure_ascii=False, default=str)
        schema["description"] = f"{schema.get('description', '')} One of {choices}.".strip()
    if len(branches) > 1:
        schema.pop("type", None)
        return {"anyOf": [_with_items(branch) for branch in branches], **schema}
    return schema | branches[0] if branches else schema


def _branch(kind: str, schema: Schema) -> Schema:
    """One type of several, which takes the keywords about it along."""
    moved = {"array": ("items",), "object": ("properties", "required")}.get(kind, ())
    return _with_items(
        {"type": kind, **{name: schema.pop(name) for name in moved if name in schema}}
    )


def _one_object(schema: Any, root: Schema, followed: set[str]) -> Schema:
    """One object with the properties of all alternatives, requiring what each of them requires."""
    schema = schema if isinstance(schema, dict) else {}
    merged = {keyword: value for keyword, value in schema.items() if keyword not in _NOT_AT_THE_TOP}
    # llama.cpp and OpenAI refuse an object that has no "properties".
    merged = {"type": "object", "properties": {}, **merged}
    if not schema.keys() & _NOT_AT_THE_TOP:
        return merged
    groups = [[part] for part in schema.get("allOf", ())]
    groups += [schema[keyword] for keyword in ("anyOf", "oneOf") if schema.get(keyword)]
    # Each is followed once, which ends circles and keeps the cost linear.
    if (reference := schema.get("$ref")) and reference not in followed:
        followed.add(reference)
        groups.append([_referred_to(reference, root)])
    required = list(merged.get("required", ()))
    variants: dict[str, list[Any]] = {}
    for group in groups:
        options = [_one_object(option, root, followed) for option in group]
        demands = [option.get("required", ()) for option in options]
        required += [name for name in demands[0] if all(name in other for other in demands)]
        for name, spec in (pair for option in options for pair in option["properties"].items()):
            if spec not in variants.setdefault(name, []):
                variants[name].append(spec)
    merged["properties"] = merged["properties"] | {
        name: specs[0] if len(specs) == 1 else {"anyOf": specs}
        for name, specs in variants.items()
        if name not in merged["properties"]
    }
    return merged | {"required": list(dict.fromkeys(required))} if required else merged


def _referred_to(reference: str, root: Schema) -> Any:
    target: Any = root
    for name in reference.split("/")[1:]:
        name = name.replace("~1", "/").replace("~0", "~")
        target = target.get(name) if isinstance(target, dict) else None
    return target
