"""The least that a loop on the `openai` package's typed methods can do. It checks nothing."""

import json
from functools import cache
from typing import Any

import openai

from aitools.testing.scripted_server import ScriptedServer
from benchmarks.loop.contenders import Turn
from benchmarks.loop.workloads import DESCRIPTION, PARAMETERS, QUESTION, SYSTEM, Workload, look_up


@cache
def _client(url: str) -> Any:
    return openai.OpenAI(base_url=url, api_key=ScriptedServer.api_key)


def prepare(url: str, workload: Workload) -> Turn:
    function = {"description": DESCRIPTION, "parameters": PARAMETERS}
    tools = [{"type": "function", "function": {"name": n, **function}} for n in workload.tool_names]
    messages = [
        {"role": "system", "content": SYSTEM},
        *workload.history(),
        {"role": "user", "content": QUESTION},
    ]

    def turn() -> str:
        while True:
            text, calls = _step(url, messages, tools)
            if not calls:
                return text
            messages.append({"role": "assistant", "content": None, "tool_calls": calls})
            for call in calls:
                result = look_up(**json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    return turn


def _step(url: str, messages: list[Any], tools: list[Any]) -> tuple[str, list[dict[str, Any]]]:
    text: list[str] = []
    calls: list[dict[str, Any]] = []
    stream = _client(url).chat.completions.create(
        model="scripted", messages=messages, tools=tools, stream=True
    )
    for delta in (choice.delta for chunk in stream for choice in chunk.choices):
        text.append(delta.content or "")
        for piece in delta.tool_calls or ():
            if piece.id:
                function = {"name": piece.function.name, "arguments": ""}
                calls.append({"id": piece.id, "type": "function", "function": function})
            calls[-1]["function"]["arguments"] += piece.function.arguments
    return "".join(text), calls
