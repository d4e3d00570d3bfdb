import asyncio
import json
from functools import cache
from typing import Any

import agents
import openai

from aitools.testing.scripted_server import ScriptedServer
from benchmarks.loop.contenders import Turn
from benchmarks.loop.workloads import DESCRIPTION, PARAMETERS, QUESTION, SYSTEM, Workload, look_up

# It would send traces to OpenAI.
agents.set_tracing_disabled(True)
_runner = asyncio.Runner()


@cache
def _model(url: str) -> Any:
    client = openai.AsyncOpenAI(base_url=url, api_key=ScriptedServer.api_key)
    return agents.OpenAIChatCompletionsModel("scripted", client)


async def _look_up(context: Any, arguments: str) -> str:
    return look_up(**json.loads(arguments))


def prepare(url: str, workload: Workload) -> Turn:
    tools: list[Any] = [
        agents.FunctionTool(name, DESCRIPTION, PARAMETERS, _look_up, strict_json_schema=False)
        for name in workload.tool_names
    ]
    agent = agents.Agent(name="helper", instructions=SYSTEM, model=_model(url), tools=tools)
    items = [*map(_converted, workload.history()), {"role": "user", "content": QUESTION}]

    async def turn() -> str:
        events = agents.Runner.run_streamed(agent, items, max_turns=16).stream_events()
        pieces = [
            event.data.delta
            async for event in events
            if event.type == "raw_response_event"
            and event.data.type == "response.output_text.delta"
        ]
        return "".join(pieces)

    return lambda: _runner.run(turn())


def _converted(message: dict[str, Any]) -> Any:
    match message:
        case {"tool_call_id": call_id, "content": result}:
            return {"type": "function_call_output", "call_id": call_id, "output": result}
        case {"tool_calls": [{"id": call_id, "function": function}]}:
            return {"type": "function_call", "call_id": call_id, **function}
    return message
