from typing import Any

from django.core.management import CommandError, CommandParser

from aitools.builtin.mcp.catalogue import wait_for_servers
from aitools.builtin.mcp.tool import McpTool
from aitools.calls import path
from aitools.calls.approval import decide_calls
from aitools.calls.caller import Caller
from aitools.management.terminal import ApprovingCommand, as_json, find_user, printable
from aitools.models import Agent, Call, ToolRecord


class Command(ApprovingCommand):
    help = "Calls one tool as a user and prints its result. A write shows its difference first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("tool")
        parser.add_argument("arguments", nargs="?", default="{}", help="A JSON object.")
        super().add_arguments(parser)

    def handle(self, *args: Any, tool: str, arguments: str, **options: Any) -> None:
        user = find_user(options["user"])
        agent = Agent.objects.filter(name=options["agent"] or "").first()
        if options["agent"] and not agent:
            raise CommandError(f"There is no agent “{options['agent']}”.")
        remote = ToolRecord.objects.filter(name=tool, tool_class=McpTool.name)
        wait_for_servers(remote.values_list("config__server", flat=True))
        caller = Caller(user=user, agent=agent, chosen=[tool])
        call = path.propose(caller.new_call(tool), arguments, caller)
        if call.status == Call.Status.WAITING:
            for decided in decide_calls([self.ask_about(call, yes=options["yes"])], user):
                if decided.status == Call.Status.APPROVED:
                    path.perform(decided, caller)
            call.refresh_from_db()
        self.stdout.write(printable(as_json(call.result)))
        if call.status != Call.Status.SUCCEEDED:
            raise CommandError(printable(f"{call.get_status_display()}: {call.result['error']}"))
