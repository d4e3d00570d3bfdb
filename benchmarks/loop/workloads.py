"""What every contender is given, and what the scripted model answers."""

import json
from dataclasses import dataclass
from typing import Any

from aitools.testing.scripted_steps import ChatEvents, Step, calls, raw, say

SYSTEM = "You help the editors of a website."
QUESTION = "Look through the records and sum them up."
WORD = "page "
DESCRIPTION = "Find one record of this kind on the site and return what is stored about it."
PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {
        "id": {"type": "integer", "description": "The number of the record."},
        "words": {"type": "string", "description": "Text that it has to hold."},
        "state": {"type": "string", "enum": ["draft", "live"]},
        "columns": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["id"],
}
# An earlier turn is four messages: a question, a call, its result and an answer.
OLD_QUESTION, OLD_ARGUMENTS = WORD * 20, '{"id": 1}'
OLD_RESULT, OLD_ANSWER = json.dumps({"text": WORD * 60}), WORD * 60

looked_up: list[int] = []


@dataclass(frozen=True)
class Workload:
    title: str
    steps: int = 0
    chunks: int = 200
    tools: int = 13
    earlier_turns: int = 0
    pause: float = 0
    """Seconds before each chunk. Without one, many chunks arrive in one read."""

    @property
    def tool_names(self) -> list[str]:
        return [f"find_{number}" for number in range(self.tools)]

    def script(self) -> list[Step]:
        answers = [calls((self.tool_names[step], {"id": step})) for step in range(self.steps)]
        answers.append(say([WORD] * self.chunks, delay=self.pause))
        if self.pause:
            return list(answers)
        body = {"model": "scripted", "stream_options": {"include_usage": True}}
        streams = [ChatEvents(answer, number, body) for number, answer in enumerate(answers)]
        return [
            raw(*s.opening(), *map(s.text, s.answer.pieces), *s.calls(), *s.ending())
            for s in streams
        ]

    def history(self) -> list[dict[str, Any]]:
        """In the form of Chat Completions."""
        messages: list[dict[str, Any]] = []
        for turn in range(self.earlier_turns):
            function = {"name": self.tool_names[0], "arguments": OLD_ARGUMENTS}
            call = {"id": f"old_{turn}", "type": "function", "function": function}
            messages += [
                {"role": "user", "content": OLD_QUESTION},
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": OLD_RESULT},
                {"role": "assistant", "content": OLD_ANSWER},
            ]
        return messages


WORKLOADS = [
    Workload("10 steps", steps=10),
    Workload("128 tools", steps=10, tools=128),
    Workload("200 messages", earlier_turns=50),
    Workload("5,000 chunks", chunks=5000),
    Workload("paced", steps=10, pause=0.002),
]


def look_up(**arguments: Any) -> str:
    """The work of every tool."""
    looked_up.append(arguments["id"])
    return "found"
