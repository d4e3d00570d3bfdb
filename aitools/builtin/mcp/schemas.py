"""Rewrites a server's JSON Schema in the dialect that arguments are validated in, 2020-12.

Many servers write draft 7 or older, with JavaScript's regular expressions. A rule that cannot be
checked here is left out, since the server checks its own arguments anyway.
"""

import copy
import re
from typing import Any


def in_current_dialect(schema: dict[str, Any]) -> dict[str, Any]:
    from referencing.jsonschema import DRAFT202012

    root = {"type": "object", **copy.deepcopy(schema)}
    parts: list[Any] = [root]
    try:
        for part in parts:
            if isinstance(part, dict):
                _upgrade(part)
                _drop_foreign_patterns(part)
                parts += DRAFT202012.subresources_of(part)
    except (AttributeError, TypeError):
        return schema  # It is no schema in any dialect, which the check of it will say.
    return root


def _upgrade(part: dict[str, Any]) -> None:
    part.pop("$schema", None)
    if "#" in part.get("$id", ""):
        del part["$id"]
    if isinstance(part.get("items"), list):
        if members := part.pop("items"):
            part["prefixItems"] = members
        if "additionalItems" in part:
            part["items"] = part.pop("additionalItems")
    if "$ref" in part:
        part["$ref"] = re.sub(r"/items/(\d+)(?=/|$)", r"/prefixItems/\1", part["$ref"])
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(part.get(flag), bool) and part.pop(flag) and bound in part:
            part[flag] = part.pop(bound)
    if isinstance(part.get("required"), bool):
        del part["required"]
    for name, spec in part.get("properties", {}).items():
        is_required = isinstance(spec, dict) and spec.get("required") is True
        if is_required and name not in part.setdefault("required", []):
            part["required"].append(name)


def _drop_foreign_patterns(part: dict[str, Any]) -> None:
    if not _compiles(part.get("pattern", "")):
        del part["pattern"]
    if not all(map(_compiles, part.get("patternProperties", ()))):
        del part["patternProperties"]
        part["additionalProperties"] = True


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True
