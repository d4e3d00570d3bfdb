from collections import Counter

from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.models import Call, Run
from aitools.runs.job import RunFailed
from aitools.runs.limits import quota_message, tokens_left


class Budget:
    """The steps and tokens of a run, which its sub-agents share."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.steps = (run.agent and run.agent.max_steps) or get_settings().MAX_STEPS
        self.tokens = run.input_tokens + run.output_tokens + tokens_left(run.user)

    def require_step(self) -> None:
        if self.run.input_tokens + self.run.output_tokens >= self.tokens:
            raise RunFailed(quota_message())
        if self.run.steps >= self.steps:
            raise RunFailed(self._account())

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
