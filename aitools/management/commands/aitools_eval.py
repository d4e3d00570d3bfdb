from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.evaluation.expectations import describe_call
from aitools.evaluation.trials import run_test
from aitools.exceptions import Refused
from aitools.management.terminal import find_user, printable
from aitools.models import Agent
from aitools.models.evaluation import PromptTest, Trial


class Command(BaseCommand):
    help = "Runs the test prompts of agents. Every write stops at its preview."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agents", nargs="*", help="By default, every enabled agent.")
        parser.add_argument("--user", required=True, help="Run them with this user's rights.")

    def handle(self, *args: Any, agents: list[str], user: str, **options: Any) -> None:
        staff_user, tests = find_user(user), _tests_of(agents)
        failed = 0
        for test in tests:
            try:
                trial = run_test(test, staff_user)
            except Refused as refusal:
                raise CommandError(f"{test.agent}: {refusal}") from refusal
            failed += bool(trial.faults)
            self.report(trial, in_full=bool(trial.faults) or options["verbosity"] > 1)
        counts = {"passed": len(tests) - failed, "total": len(tests)}
        summary = _("%(passed)d of %(total)d passed.") % counts
        if failed:
            raise CommandError(summary)
        self.stdout.write(summary)

    def report(self, trial: Trial, *, in_full: bool) -> None:
        verdict = self.style.ERROR(_("failed")) if trial.faults else self.style.SUCCESS(_("passed"))
        self.stdout.write(f"{verdict}  {printable(f'{trial.test.agent}: {trial.test}')}")
        if in_full and trial.run:
            calls = trial.run.calls.order_by("pk")
            lines = [f"→ {describe_call(call.tool_name, call.arguments)}" for call in calls]
            lines += [f"“{trial.answer}”"] if trial.answer else []
            for line in [*lines, *(trial.faults or ())]:
                self.stdout.write(f"        {printable(line)}")
        self.stdout.flush()


def _tests_of(names: list[str]) -> list[PromptTest]:
    agents = Agent.objects.filter(name__in=names) if names else Agent.objects.filter(enabled=True)
    if unknown := set(names) - {agent.name for agent in agents}:
        raise CommandError(_("There is no agent “%s”.") % min(unknown))
    if not (tests := list(PromptTest.objects.filter(agent__in=agents).select_related("agent"))):
        raise CommandError(_("There are no test prompts. Add some on an agent's page."))
    return tests
