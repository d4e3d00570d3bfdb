"""Argument rules of an attachment: {path: {"fixed": value} or {"allowed": [values]}}.

An optional argument with allowed values may be left out, unless its rule has "required": true.
A path such as "resources.template" passes through objects and lists.
"""

import copy
import json
from collections.abc import Iterator, Sequence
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
        elif not is_well_formed(rule):
            errors[path] = _("Give either a fixed value or a list of allowed values.")
        else:
            spec = {**(spec if "fixed" in rule else _item(schema, spec))}
            spec["$defs"] = schema.get("$defs", {})
            for value in [rule["fixed"]] if "fixed" in rule else rule["allowed"]:
                if found := field_errors(spec, value):
                    errors[path] = " ".join(found.values())
    return errors


def restrict(schema: Schema, rules: Rules, required_if_limited: Sequence[str] = ()) -> Schema:
    """The parameters as the model sees them: fixed ones gone, limited ones with their choices."""
    if not rules:
        return schema
    schema = json.loads(plain(schema))
    # Inner ones first, as fixing an object removes its fields.
    for path, rule in sorted(rules.items(), key=lambda item: -item[0].count(".")):
        holder, name = _holder(schema, path)
        required = dict.fromkeys(holder.get("required", ()))
        if "fixed" in rule:
            holder["properties"].pop(name, None)
            required.pop(name, None)
        else:
            _limit(holder["properties"][name], rule["allowed"])
            if rule.get("required") or path in required_if_limited:
                required[name] = None
        holder["required"] = list(required)
    return schema


def _limit(spec: Schema, allowed: list[Any]) -> None:
    """A default that the rule does not allow gives way to one that it does."""
    spec.get("items", spec)["enum"] = allowed
    if is_list := "items" in spec:
        spec["minItems"] = max(spec.get("minItems", 0), 1)
    if spec.get("default") is not None:
        values = spec["default"] if is_list else [spec["default"]]
        if not values or any(value not in allowed for value in values):
            spec["default"] = allowed[: spec.get("maxItems")] if is_list else allowed[0]


def with_defaults(arguments: dict[str, Any], rules: Rules, restricted: Schema) -> dict[str, Any]:
    """Fill in limited arguments that were left out, or the tool would use its own default."""
    limited = [path for path, rule in rules.items() if "allowed" in rule]
    arguments = copy.deepcopy(arguments) if limited else arguments
    for path in limited:
        holder, name = _holder(restricted, path)
        if (default := holder.get("properties", {}).get(name, {}).get("default")) is not None:
            for values in _objects_at(arguments, path.split(".")[:-1]):
                values.setdefault(name, copy.deepcopy(default))
    return arguments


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


def is_well_formed(rule: Any) -> bool:
    if not isinstance(rule, dict):
        return False
    if rule.keys() - {"required"} == {"allowed"}:
        is_list = isinstance(rule["allowed"], list) and bool(rule["allowed"])
        return is_list and isinstance(rule.get("required", False), bool)
    return rule.keys() == {"fixed"}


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
