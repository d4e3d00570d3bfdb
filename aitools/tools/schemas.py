"""Checks JSON Schemas, and values against them."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.utils.translation import gettext as _

MAX_REPORTED_ERRORS = 10


def plain(schema: dict[str, Any]) -> str:
    """The schema as JSON, with lazy translations resolved."""
    return json.dumps(schema, cls=DjangoJSONEncoder)


def schema_problem(schema: Any) -> str:
    """Why this cannot describe a tool's arguments or config; else empty."""
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return 'it must be a dict with "type": "object"'
    return json_schema_problem(schema)


def json_schema_problem(schema: dict[str, Any]) -> str:
    """Why this is no JSON Schema that can be used on its own; else empty."""
    try:
        return _problem(plain(schema))
    except TypeError as error:
        return str(error)


@lru_cache(maxsize=2048)
def _problem(text: str) -> str:
    # Checking a schema costs fifty times as much as using it, hence the cache. jsonschema is
    # imported late to keep it out of the start of every management command.
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    schema = json.loads(text)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return f"{error.json_path}: {error.message}"
    root = DRAFT202012.create_resource(schema)
    resolver = Registry().resolver_with_root(root)
    resources = [root]
    for resource in resources:
        resources += resource.subresources()
        if isinstance(resource.contents, dict) and "$ref" in resource.contents:
            try:
                resolver.lookup(resource.contents["$ref"])
            except Unresolvable:
                return f"$ref {resource.contents['$ref']} is not defined in the schema itself"
    return ""


def field_errors(schema: dict[str, Any], value: Any) -> dict[str, str]:
    """What is wrong with a value, by the dotted path of the field. Never quotes a value back."""
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry

    # An empty registry, or a remote $ref would be fetched.
    validator = Validator(schema, registry=Registry(), format_checker=Validator.FORMAT_CHECKER)
    found = (pair for error in validator.iter_errors(value) for pair in _describe(error))
    return dict(islice(found, MAX_REPORTED_ERRORS))


def _describe(error: Any) -> Iterator[tuple[str, str]]:
    def path(*more: str) -> str:
        return ".".join(str(part)[:64] for part in (*error.absolute_path, *more))

    rule, limit = error.validator, error.validator_value
    if rule == "required":
        missing = (name for name in limit if name not in error.instance)
        yield from ((path(name), _("This is required.")) for name in missing)
    elif rule == "additionalProperties":
        known = error.schema.get("properties", {})
        message = _("There is no such field. Use: %s.") % (", ".join(known) or "-")
        yield from ((path(name), message) for name in error.instance if name not in known)
    elif rule == "type":
        yield path(), _("This must be of type %s.") % json.dumps(limit)
    elif rule == "enum":
        yield path(), _("This must be one of %s.") % _brief(limit)
    elif rule == "oneOf" and all(isinstance(item, dict) and "const" in item for item in limit):
        yield path(), _("This must be one of %s.") % _brief([item["const"] for item in limit])
    else:
        yield path(), _("This must satisfy %s.") % _brief({rule: limit})


def _brief(value: Any) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False)[:500]
