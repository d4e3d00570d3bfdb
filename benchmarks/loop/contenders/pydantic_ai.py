import asyncio
from functools import cache
from typing import Any

from pydantic_ai import Agent, Tool, messages
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from aitools.testing.scripted_server import ScriptedServer
from benchmarks.loop.contenders import Turn
from benchmarks.loop.workloads import DESCRIPTION, PARAMETERS, QUESTION, SYSTEM, Workload, look_up

_runner = asyncio.Runner()


@cache
def _model(url: str) -> Any:
    provider = OpenAIProvider(base_url=url, api_key=ScriptedServer.api_key)
    return OpenAIChatModel("scripted", provider=provider)


async def _look_up(**arguments: Any) -> str:
    return look_up(**arguments)


def prepare(url: str, workload: Workload) -> Turn:
    tools = [Tool.from_schema(_look_up, n, DESCRIPTION, PARAMETERS) for n in workload.tool_names]
    agent = Agent(_model(url), instructions=SYSTEM, tools=tools)
    history = [_converted(message, workload.tool_names[0]) for message in workload.history()]

    async def turn() -> str:
        text = []
        async with agent.run_stream_events(QUESTION, message_history=history) as events:
            async for event in events:
                match event:
                    case (
                        messages.PartStartEvent(part=messages.TextPart(content=piece))
                        | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=piece))
                    ):
                        text.append(piece)
        return "".join(text)

    return lambda: _runner.run(turn())


def _converted(message: dict[str, Any], tool: str) -> Any:
    match message:
        case {"role": "user", "content": text}:
            return messages.ModelRequest([messages.UserPromptPart(text)])
        case {"tool_call_id": call_id, "content": result}:
            return messages.ModelRequest([messages.ToolReturnPart(tool, result, call_id)])
        case {"tool_calls": [{"id": call_id, "function": {"arguments": arguments}}]}:
            return messages.ModelResponse([messages.ToolCallPart(tool, arguments, call_id)])
    return messages.ModelResponse([messages.TextPart(message["content"])])
