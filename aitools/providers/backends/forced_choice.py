"""Chat Completions in which the server's grammar holds each step to a call or an answer.

Given tools in the usual way, a small model says “I changed it” and calls nothing. Here a step is
one JSON object, {"a_tool": {arguments}} or {"answer": "text"}. The grammar is no part of the
prompt, so it can list the values that make sense just now while the prompt's start stays the same.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from aitools.providers.backends.base import OnText
from aitools.providers.backends.chat import ChatBackend
from aitools.providers.backends.reading import Json
from aitools.providers.errors import ProviderError
from aitools.providers.messages import AssistantMessage, Reply, Request, ToolCall, ToolDefinition
from aitools.providers.schemas import Schema, function_definition

ANSWER = "answer"
_INSTRUCTION = (
    'Reply with one JSON object: {"tool_name": {arguments}} to call a tool, or {"answer": "text"} '
    "to answer the user. The tools, where ? marks an argument that you may leave out:"
)
_NO_MORE_CALLS = "No tool can be called now. Say what is done, and what is not."
_ANSWER_START = re.compile(rf'[^{{]*\{{\s*"{ANSWER}"\s*:\s*"')
# Whole characters only: an escape, or a pair of them, may be cut between two pieces.
_CHARACTERS = re.compile(
    r'(?:[^"\\]|\\["\\/bfnrt]|\\u(?!d[89ab])[\da-f]{4}|\\ud[89ab][\da-f]{2}\\u[\da-f]{4})*+', re.I
)
_LONGEST_START = 100
_DECODER = json.JSONDecoder(strict=False)


class ForcedChoiceBackend(ChatBackend):
    def stream(self, request: Request, on_text: OnText, deadline: float) -> Reply:
        if not request.tools:
            return super().stream(request, on_text, deadline)
        answer = _AnswerStream(on_text)
        reply = super().stream(request, answer.add, deadline)
        if reply.truncated:
            return replace(reply, message=AssistantMessage(text="".join(answer.said)))
        return replace(reply, message=_step_in(reply.message.text))

    def body(self, request: Request) -> Json:
        if not request.tools:
            return super().body(request)
        tools = [function_definition(tool) for tool in request.tools]
        system = "\n".join([f"{request.system}\n", _INSTRUCTION, *map(_signature, tools)])
        body = super().body(replace(request.without_tools(), system=system, messages=[]))
        for message in request.messages:
            if isinstance(message, AssistantMessage):
                body["messages"] += _turns(message)
            else:
                body["messages"].append(self.user_message(message))
        if request.must_answer and isinstance(body["messages"][-1]["content"], str):
            body["messages"][-1]["content"] += f"\n\n{_NO_MORE_CALLS}"
        steps = [*_calls(request), _only(ANSWER, {"type": "string"})]
        named = {"name": "step", "schema": {"type": "object", "anyOf": steps}}
        return body | {"response_format": {"type": "json_schema", "json_schema": named}}


def _calls(request: Request) -> Iterator[Schema]:
    for tool in () if request.must_answer else request.tools:
        given = request.choices.get(tool.name, {})
        for choices in given if isinstance(given, list) else [given]:
            arguments = _arguments(tool, choices)
            left = arguments["properties"].keys()
            if left >= set(arguments.get("required", ())) and (left or not choices):
                yield _only(tool.name, arguments)


def _arguments(tool: ToolDefinition, choices: dict[str, list[Any]]) -> Schema:
    parameters = function_definition(tool)["parameters"]
    properties = {
        name: {"enum": choices[name]} if name in choices else spec
        for name, spec in parameters["properties"].items()
        if choices.get(name) != []
    }
    return {"additionalProperties": False, **parameters, "properties": properties}


def _only(name: str, value: Schema) -> Schema:
    closed = {"required": [name], "additionalProperties": False}
    return {"type": "object", "properties": {name: value}, **closed}


def _signature(tool: Json) -> str:
    return f"- {tool['name']} {_shape(tool['parameters'])}: {tool['description']}"


def _shape(schema: Any) -> str:
    """A schema in few tokens, since the grammar sees to the details. Text needs no mention."""
    if not isinstance(schema, dict):
        return ""
    if "enum" in schema:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "items" in schema:
        return f"[{_shape(schema['items'])}]"
    if "properties" not in schema:
        return "" if schema.get("type", "string") == "string" else str(schema["type"])
    fields = []
    for name, spec in schema["properties"].items():
        mark = "" if name in schema.get("required", ()) else "?"
        about = spec.get("description") if isinstance(spec, dict) else ""
        fields.append(" ".join(filter(None, [name + mark, _shape(spec), about and f"({about})"])))
    return f"{{{', '.join(fields)}}}"


def _turns(message: AssistantMessage) -> Iterator[Json]:
    """An earlier step, written as the model has to write the next."""
    if not message.calls:
        yield {
            "role": "assistant",
            "content": json.dumps({ANSWER: message.text}, ensure_ascii=False),
        }
    for call in message.calls:
        yield {"role": "assistant", "content": f'{{"{call.name}": {call.arguments}}}'}
        yield {"role": "user", "content": f"Result of {call.name}: {call.result}"}


def _step_in(text: str) -> AssistantMessage:
    try:
        # Some servers let a code fence stand around it.
        [(name, value)] = _DECODER.raw_decode(text, text.index("{"))[0].items()
    except (ValueError, RecursionError):
        message = _(
            "The model's server did not hold it to the JSON schema. An administrator must switch "
            "off FORCE_CHOICE for this provider."
        )
        raise ProviderError(message) from None
    if name == ANSWER and isinstance(value, str):
        return AssistantMessage(text=value)
    arguments = json.dumps(value, ensure_ascii=False)
    return AssistantMessage(calls=[ToolCall(id="", name=name, arguments=arguments)])


class _AnswerStream:
    """Passes on the words of an answer as they arrive, and nothing of a call."""

    def __init__(self, on_text: OnText) -> None:
        self.on_text = on_text
        self.said: list[str] = []
        self._held = ""
        self._has_begun = False

    def add(self, piece: str) -> None:
        text = ""
        if self._has_begun or len(self._held) < _LONGEST_START:
            self._held += piece
            if not self._has_begun and (start := _ANSWER_START.match(self._held)):
                self._has_begun, self._held = True, self._held[start.end() :]
            if self._has_begun and (whole := _CHARACTERS.match(self._held)):
                text, self._held = _DECODER.decode(f'"{whole[0]}"'), self._held[whole.end() :]
                self.said.append(text)
        self.on_text(text)
