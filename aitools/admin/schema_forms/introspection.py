"""Reads a schema for the one shape that a form should ask for."""

from collections.abc import Iterator
from typing import Any

from aitools.tools.labels import argument_label

Schema = dict[str, Any]
# Recursive schemas, such as a category with children, are followed this far.
MAX_DEPTH = 3


def shape_of(spec: Any, root: Schema, hops: int = 0) -> Schema:
    """The schema with its $ref followed and its "or null" dropped, as pydantic writes them."""
    if not isinstance(spec, dict) or hops > MAX_DEPTH:
        return {}
    if "$ref" in spec:
        target: Any = root
        for step in spec["$ref"].split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        return shape_of(target, root, hops + 1) | _without(spec, "$ref")
    for keyword in ("anyOf", "oneOf", "allOf"):
        options = [option for option in spec.get(keyword, ()) if option != {"type": "null"}]
        if len(options) == 1 and choices_of(spec) is None:
            return shape_of(options[0], root, hops + 1) | _without(spec, keyword)
    if isinstance(spec.get("type"), list):
        types = [name for name in spec["type"] if name != "null"]
        # A name or an id: text serves for both.
        only = types[0] if len(types) == 1 else "string" if "string" in types else None
        return spec | {"type": only}
    return spec


def _without(spec: Schema, keyword: str) -> Schema:
    return {key: value for key, value in spec.items() if key != keyword}


def choices_of(spec: Schema) -> list[tuple[Any, Any]] | None:
    """(value, label) of each choice, or None if the schema does not list its values."""
    options = spec.get("oneOf")
    if options is not None and all(isinstance(o, dict) and "const" in o for o in options):
        return [(option["const"], option.get("title", option["const"])) for option in options]
    if "enum" in spec:
        return [(value, value) for value in spec["enum"] if value is not None]
    return None


def properties_of(spec: Schema, root: Schema) -> dict[str, Schema]:
    return {name: shape_of(item, root) for name, item in spec.get("properties", {}).items()}


def label_of(name: str, spec: Schema) -> Any:
    return spec.get("title") or argument_label(name)


def paths_of(spec: Schema, root: Schema, depth: int = 0) -> Iterator[tuple[str, Schema]]:
    """The dotted path of each argument, also inside objects and lists of objects."""
    for name, item in properties_of(spec, root).items():
        yield name, item
        inner = shape_of(item.get("items"), root) if item.get("type") == "array" else item
        if depth < MAX_DEPTH:
            yield from ((f"{name}.{path}", s) for path, s in paths_of(inner, root, depth + 1))
