from functools import cache
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessageChunk, convert_to_messages
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI

from aitools.testing.scripted_server import ScriptedServer
from benchmarks.loop.contenders import Turn
from benchmarks.loop.workloads import DESCRIPTION, PARAMETERS, QUESTION, SYSTEM, Workload, look_up


@cache
def _model(url: str) -> Any:
    key: Any = ScriptedServer.api_key
    return ChatOpenAI(model="scripted", base_url=url, api_key=key, use_responses_api=False)


def prepare(url: str, workload: Workload) -> Turn:
    tools = [
        StructuredTool(name=name, description=DESCRIPTION, args_schema=PARAMETERS, func=look_up)
        for name in workload.tool_names
    ]
    agent: Any = create_agent(_model(url), tools, system_prompt=SYSTEM)
    messages = convert_to_messages([*workload.history(), {"role": "user", "content": QUESTION}])

    def turn() -> str:
        stream = agent.stream({"messages": messages}, stream_mode="messages")
        return "".join(str(item.content) for item, _ in stream if isinstance(item, AIMessageChunk))

    return turn
