"""Examples and test prompts know a tool by its name, so they must follow it to a new one."""

from collections import defaultdict
from typing import Any

from aitools.models import Example
from aitools.models.evaluation import PromptTest

_CALL_LISTS: dict[Any, str] = {Example: "calls", PromptTest: "expected_calls"}


def agents_naming() -> dict[str, set[str]]:
    """For each tool's name, the agents whose examples or test prompts use it."""
    agents = defaultdict(set)
    for model, field in _CALL_LISTS.items():
        for agent, calls in model.objects.values_list("agent__name", field):
            for call in calls:
                agents[call["tool"]].add(agent)
    return agents


def follow_renames(names: dict[str, str]) -> None:
    """`names` has each new name under the old one."""
    for model, field in _CALL_LISTS.items():
        for pk, old in model.objects.values_list("pk", field):
            new = [call | {"tool": names.get(call["tool"], call["tool"])} for call in old]
            if new != old:
                model.objects.filter(pk=pk).update(**{field: new})
