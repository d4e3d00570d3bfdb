from collections import Counter

from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.models import Call, Run
from aitools.providers import Provider
from aitools.runs.job import RunFailed
from aitools.runs.limits import Allowance


class Budget:
    """The steps, tokens and money of a run, which its sub-agents share."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.steps = (run.agent and run.agent.max_steps) or get_settings().MAX_STEPS
        # What the user had left before this run used anything.
        self.allowance = Allowance.of(run.user).less(-run.tokens, -run.cost)

    def require_step(self, provider: Provider, model: str) -> None:
        left = self.allowance.less(self.run.tokens, self.run.cost)
        if refusal := left.refusal(provider, model):
            raise RunFailed(refusal)
        if self.run.steps >= self.steps:
            raise RunFailed(self._account())

    def is_last_step(self, depth: int) -> bool:
        """A sub-agent, which is `depth` levels down, leaves one to each agent above it."""
        return self.steps - self.run.steps <= depth + 1

    def _account(self) -> str:
        done: Counter[str] = Counter()
        not_done: Counter[str] = Counter()
        for name, status in self.run.calls.order_by("pk").values_list("tool_name", "status"):
            (done if status == Call.Status.SUCCEEDED else not_done)[name] += 1
        message = _(
            "The assistant used all its %(steps)d steps before it had finished. Done: %(done)s. "
            "Not done: %(not_done)s. Write again to let it go on."
        )
        return message % {
            "steps": self.steps,
            "done": ", ".join(_tally(done)) or _("nothing"),
            "not_done": ", ".join([*_tally(not_done), _("whatever else the request needs")]),
        }


def _tally(names: Counter[str]) -> list[str]:
    return [f"{name} × {count}" for name, count in names.most_common(10)]
