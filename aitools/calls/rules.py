"""Argument rules of an attachment: {path: {"fixed": value} or {"allowed": [values]}}.

A path such as "resources.template" passes through objects and lists.
"""

import copy
import json
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from aitools.tools.schemas import field_errors, plain

Schema = dict[str, Any]
Rules = dict[str, dict[str, Any]]


def rule_errors(schema: Schema, rules: Rules) -> dict[str, str]:
    """Why rules do not fit a tool's parameters, by path."""
    errors = {}
    for path, rule in rules.items():
        holder, name = _holder(schema, path)
        if (spec := holder.get("properties", {}).get(name)) is None:
            errors[path] = _("The tool has no such argument.")
        elif not _is_well_formed(rule):
            errors[path] = _("Give either a fixed value or a list of allowed values.")
        else:
            spec = {**(spec if "fixed" in rule else _item(schema, spec))}
            spec["$defs"] = schema.get("$defs", {})
            for value in [rule["fixed"]] if "fixed" in rule else rule["allowed"]:
                if found := field_errors(spec, value):
                    errors[path] = " ".join(found.values())
    return errors


def restrict(schema: Schema, rules: Rules) -> Schema:
    """The parameters as the model sees them: fixed ones gone, limited ones with their choices."""
    if not rules:
        return schema
    schema = json.loads(plain(schema))
    # Inner ones first, as fixing an object removes its fields.
    for path, rule in sorted(rules.items(), key=lambda item: -item[0].count(".")):
        holder, name = _holder(schema, path)
        required = [other for other in holder.get("required", ()) if other != name]
        if "fixed" in rule:
            holder["properties"].pop(name, None)
        else:
            spec = holder["properties"][name]
            if "items" in spec:
                spec["minItems"] = max(spec.get("minItems", 0), 1)
            spec.get("items", spec)["enum"] = rule["allowed"]
            # Left out, it would fall back to a default that the rule may not allow.
            required.append(name)
        holder["required"] = required
    return schema


def with_fixed(arguments: dict[str, Any], rules: Rules) -> dict[str, Any]:
    """The arguments with each fixed value in place, whatever the model sent."""
    return _edit_fixed(arguments, rules, keep=True)


def without_fixed(arguments: dict[str, Any], rules: Rules) -> dict[str, Any]:
    return _edit_fixed(arguments, rules, keep=False)


def _edit_fixed(arguments: dict[str, Any], rules: Rules, *, keep: bool) -> dict[str, Any]:
    fixed = {path: rule["fixed"] for path, rule in rules.items() if "fixed" in rule}
    arguments = copy.deepcopy(arguments) if fixed else arguments
    for path, value in fixed.items():
        *parents, name = path.split(".")
        for holder in _objects_at(arguments, parents):
            holder.pop(name, None)
            if keep:
                holder[name] = copy.deepcopy(value)
    return arguments


def _objects_at(value: Any, path: list[str]) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _objects_at(item, path)
    elif isinstance(value, dict):
        yield from _objects_at(value.get(path[0]), path[1:]) if path else [value]


def _is_well_formed(rule: Any) -> bool:
    if not isinstance(rule, dict) or len(rule) != 1:
        return False
    return "fixed" in rule or (isinstance(rule.get("allowed"), list) and bool(rule["allowed"]))


def _holder(schema: Schema, path: str) -> tuple[Schema, str]:
    """The object schema that holds the path's last name."""
    *parents, name = path.split(".")
    holder = schema
    for parent in parents:
        holder = _item(schema, holder.get("properties", {}).get(parent, {}))
    return holder, name


def _item(root: Schema, spec: Schema) -> Schema:
    """The schema of a list's items, or of the value itself, through a reference into $defs."""
    spec = spec.get("items", spec)
    return root.get("$defs", {}).get(spec.get("$ref", "").removeprefix("#/$defs/"), spec)
