"""Reads the requests, and splits them into a half to tune on and a half to report."""

import random
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

SEED = 16
HALVES = ("tuning", "held_out")


@dataclass(frozen=True)
class Task:
    kind: str
    prompt: str
    changes: list[dict[str, str]] = field(default_factory=list)
    """`at` ("*" is wherever `old` stands) and `field`, with `old` and `new`, or with `append`."""
    creates: dict[str, str] | None = None
    publishes: list[str] = field(default_factory=list)
    answer: str = ""
    """A regular expression for whole words of the answer: a number comes with its unit."""
    source: str = ""
    """The answer may hold no number that is neither here nor in the request."""
    impossible: bool = False


def read_tasks(half: str) -> list[Task]:
    text = Path(__file__).with_name("requests.toml").read_text(encoding="utf-8")
    tasks = [Task(**values) for values in tomllib.loads(text)["tasks"]]
    random.Random(SEED).shuffle(tasks)
    return tasks[HALVES.index(half) :: 2]
