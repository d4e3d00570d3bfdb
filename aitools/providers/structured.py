"""Answers that are asked for as JSON."""

import json
import re
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from aitools.providers.errors import InvalidAnswer
from aitools.providers.messages import Reply, Request

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def with_schema_in_prompt(request: Request) -> Request:
    """The same request, for a server that cannot hold the model to its schema."""
    schema = json.dumps(request.answer_schema, ensure_ascii=False, default=str)
    instruction = f"Answer with nothing but JSON that is valid against this JSON Schema: {schema}"
    return replace(request, system=f"{request.system}\n\n{instruction}".strip(), answer_schema=None)


def parse_answer(reply: Reply, schema: dict[str, Any]) -> Any:
    """The reply's JSON, checked against the whole schema. Raises InvalidAnswer."""
    # Late, to keep it out of the start of every management command.
    from jsonschema import Draft202012Validator
    from referencing import Registry

    if reply.truncated:
        raise InvalidAnswer(
            _("The answer reached its token limit, so it is incomplete. Ask for less at a time.")
        )
    invalid = _("The model's answer does not have the form that was asked for (%s). Try again.")
    text = reply.message.text.strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        # int() refuses NaN and Infinity, which only Python's JSON allows.
        value = json.loads(text, parse_constant=int)
        # An empty registry, or a remote $ref would be fetched.
        error = next(Draft202012Validator(schema, registry=Registry()).iter_errors(value), None)
    except (ValueError, RecursionError):
        raise InvalidAnswer(invalid % "JSON") from None
    if error:
        raise InvalidAnswer(invalid % f"{error.json_path[:200]}: {error.validator}")
    return value
