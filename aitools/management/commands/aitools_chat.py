from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.api import Refused, ask
from aitools.management.terminal import ApprovingCommand, find_user, printable
from aitools.models import Call, Conversation, Run
from aitools.runs.execution import execute_run
from aitools.runs.lifecycle import decide_run
from aitools.signals import call_finished


class Command(ApprovingCommand):
    help = "Chats with the assistant as a user. Each write shows its difference and asks first."
    conversation: Conversation | None = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("message", nargs="?", help="Send this one message, and end.")
        super().add_arguments(parser)

    def handle(self, *args: Any, message: str | None, **options: Any) -> None:
        self.user, self.options = find_user(options["user"]), options
        call_finished.connect(self._show_call)
        try:
            if message is not None:
                if problem := self._turn(message):
                    raise CommandError(problem)
                return
            while (line := self.read("> ")) is not None:
                if line and (problem := self._turn(line)):
                    self.stderr.write(problem)
        finally:
            call_finished.disconnect(self._show_call)

    def _turn(self, text: str) -> str:
        """Returns what went wrong, if anything."""
        agent = self.options["agent"]
        try:
            run = ask(text, user=self.user, agent=agent, conversation=self.conversation)
        except Refused as refusal:
            return str(refusal)
        self.conversation = run.conversation
        while run.status == Run.Status.WAITING:
            waiting = run.calls.filter(status=Call.Status.WAITING).order_by("pk")
            decisions = [self.ask_about(call, yes=self.options["yes"]) for call in waiting]
            try:
                execute_run(decide_run(run, user=self.user, decisions=decisions).pk)
            except Refused as refusal:
                return str(refusal)
            run.refresh_from_db()
        for notice in run.notices:
            self.stderr.write(printable(notice))
        if answer := run.text:
            self.stdout.write(printable(answer))
        for number, source in enumerate(run.sources, 1):
            self.stdout.write(printable(f"[{number}] {source['url']}"))
        self._show_changes(run)
        return printable(run.error)

    def _show_call(self, call: Call, **kwargs: Any) -> None:
        self.stderr.write(printable(f"· {call.tool_name}: {call.get_status_display()}"), str)

    def _show_changes(self, run: Run) -> None:
        """From the log, whatever the model claims."""
        writes = run.calls.filter(is_write=True, status=Call.Status.SUCCEEDED).order_by("pk")
        labels = [
            label
            for call in writes
            for label in [change["label"] for change in call.changes] or [call.tool_name]
        ]
        changed = _("Changed: %s") % "; ".join(labels) if labels else _("Nothing was changed.")
        self.stdout.write(printable(changed))
