"""Turns what a model wrote into arguments that a tool can rely on."""

import json
import math
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from aitools.calls.access import Offer
from aitools.calls.rules import with_defaults, with_fixed, without_fixed
from aitools.conf import get_settings
from aitools.exceptions import ToolError
from aitools.text import storable
from aitools.tools.schemas import field_errors


def parse_arguments(text: str) -> dict[str, Any]:
    config = get_settings()
    if len(text) > config.MAX_ARGUMENTS_SIZE:
        message = _("The arguments are longer than %d characters. Split the work.")
        raise ToolError(message % config.MAX_ARGUMENTS_SIZE)
    try:
        arguments = json.loads(text.strip() or "{}", parse_float=_number, parse_constant=_number)
        too_deep = _is_deeper(arguments, config.MAX_NESTING)
    except RecursionError:
        too_deep = True
    except ValueError as error:
        raise ToolError(_("The arguments are not valid JSON: %s") % error) from None
    if too_deep:
        raise ToolError(_("The arguments are nested over %d levels deep.") % config.MAX_NESTING)
    if arguments is None:  # What some models write for a tool that takes nothing.
        return {}
    if not isinstance(arguments, dict):
        raise ToolError(_("The arguments must be a JSON object."))
    return storable(arguments)


def validate_arguments(offer: Offer, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments with the attachment's rules applied, or ToolError with each field's error."""
    arguments = without_fixed(arguments, offer.rules)
    if errors := field_errors(_closed(offer.parameters), arguments):
        raise ToolError(_("The arguments are invalid, so nothing was done."), fields=errors)
    return with_fixed(with_defaults(arguments, offer.rules, offer.parameters), offer.rules)


def in_stored_order(arguments: dict[str, Any]) -> dict[str, Any]:
    """The keys as the database will give them back: only SQLite keeps their order."""
    if connection.vendor == "sqlite":
        return arguments
    return json.loads(json.dumps(arguments), object_pairs_hook=_shortest_key_first)


def _shortest_key_first(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return dict(sorted(pairs, key=lambda pair: (len(pair[0].encode()), pair[0].encode())))


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """A misspelled optional argument must not be ignored, unless the schema says that it may."""
    open_ended = {"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"}
    return schema if open_ended & schema.keys() else {**schema, "additionalProperties": False}


def _number(text: str) -> float | int:
    # NaN passes every bound, and 1.0 passes as an integer but would not work as one.
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:20]} is not a finite number")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in items)
