"""The one place where a model's reply is counted, for the usage page and for quotas."""

from typing import Any

from aitools.models import Run
from aitools.providers import Reply


def totals_with(run: Run, reply: Reply) -> dict[str, Any]:
    """The run's counts after this reply, by field."""
    added = {
        "steps": 1,
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "cached_tokens": reply.cached_tokens,
        "reasoning_tokens": reply.reasoning_tokens,
        "cost": reply.cost or 0,
        "priced_tokens": 0 if reply.cost is None else reply.input_tokens + reply.output_tokens,
    }
    return {name: getattr(run, name) + amount for name, amount in added.items()}


def count_usage(run: Run, reply: Reply) -> None:
    """For a request that one of the run's tools has made itself. It uses up no step."""
    totals = totals_with(run, reply) | {"steps": run.steps}
    Run.objects.filter(pk=run.pk).update(**totals)
    vars(run).update(totals)
