"""The part of a working turn that is not in its rows yet: half an answer, or a tool at work."""

from dataclasses import dataclass
from typing import Any

from aitools.runs.events import TEXT


@dataclass(frozen=True)
class Live:
    text: str = ""
    activity: str = ""


def live_part(events: list[dict[str, Any]]) -> Live:
    """What the last events have begun and not ended."""
    pieces: list[str] = []
    activity = ""
    for event in events:
        if event["type"] == TEXT:
            pieces.append(event["text"])
        else:
            pieces = []
            activity = event.get("activity", "")
    return Live("".join(pieces), activity)
