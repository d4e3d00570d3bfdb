"""What the holder of a token can list and call. It knows nothing of the protocol."""

import json
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from aitools.calls import path
from aitools.calls.access import Offer, offers
from aitools.calls.arguments import parse_arguments, validate_arguments
from aitools.calls.caller import Caller
from aitools.exceptions import Refused, ToolError
from aitools.models import Call, Conversation
from aitools.models.tokens import AccessToken
from aitools.providers import ToolDefinition
from aitools.runs.lifecycle import start_calls
from aitools.runs.recovery import recover_run
from aitools.text import storable
from aitools.tools.context import ToolContext
from aitools.tools.schemas import field_errors

# Each is a chat in the user's widget, which a client must not be able to flood.
MAX_WAITING = 20

# No record can have a hyphen in its name.
CALL_STATUS = ToolDefinition(
    name="call-status",
    description="Get the outcome of a call that was waiting for the user's approval.",
    parameters={
        "type": "object",
        "properties": {"call": {"type": "integer", "minimum": 1, "maximum": 2**53}},
        "required": ["call"],
        "additionalProperties": False,
    },
)


@dataclass(frozen=True)
class Answer:
    value: Any
    is_error: bool = False


class Service:
    def __init__(self, token: AccessToken, site_id: int | None) -> None:
        self.token = token
        self.caller = Caller(
            user=token.user, agent=token.agent, source=Call.Source.MCP, site_id=site_id
        )
        self.own_calls = Call.objects.filter(user=token.user, source=Call.Source.MCP)

    def list_tools(self) -> list[tuple[ToolDefinition, bool]]:
        """Each with whether it only reads. Deferred ones too: a client has its own tool search."""
        offered = [o for o in offers(self.caller.fresh_context()) if not o.tool.needs_model]
        return [*((o.definition, o.tool.read_only) for o in offered), (CALL_STATUS, True)]

    def call_tool(self, name: str, arguments: dict[str, Any]) -> Answer:
        try:
            if name == CALL_STATUS.name:
                return _answer(self._find_call(arguments))
            name, text = storable(name), json.dumps(arguments, ensure_ascii=False)
            if self._is_for_the_widget(name, text):
                return _answer(self._call_in_a_chat(name, arguments))
            path.read_unasked(call := self.caller.new_call(name), text, self.caller)
            return _answer(call)
        except (Refused, ToolError) as error:
            return Answer({"error": str(error), **getattr(error, "details", {})}, is_error=True)

    def _is_for_the_widget(self, name: str, text: str) -> bool:
        """True for a call to approve, and for any write, which the user may want to undo."""
        context = self.caller.fresh_context()
        offer = next((each for each in offers(context) if each.record.name == name), None)
        try:
            return offer is not None and _concerns_the_user(offer, text, context)
        except Exception:
            # The call will fail in the same way, and the path logs and explains that.
            return False

    def _call_in_a_chat(self, name: str, arguments: dict[str, Any]) -> Call:
        if self.own_calls.filter(status=Call.Status.WAITING).count() >= MAX_WAITING:
            message = _("%d calls are waiting for approval. Ask the user to decide those first.")
            raise Refused(message % MAX_WAITING)
        run = start_calls(
            [(name, arguments)],
            user=self.token.user,
            agent=self.token.agent,
            source=Call.Source.MCP,
            site_id=self.caller.site_id,
            title=f"{self.token.name} (MCP): {name}",
        )
        if (call := run.calls.first()) is None:
            raise Refused(run.error)
        if call.status not in (*Call.OPEN, Call.Status.SUCCEEDED) and not call.changes:
            # There is nothing to approve or undo. The log keeps the call.
            Conversation.objects.filter(runs=run).delete()
        return call

    def _find_call(self, arguments: dict[str, Any]) -> Call:
        if errors := field_errors(CALL_STATUS.parameters, arguments):
            raise ToolError(_("The arguments are invalid, so nothing was done."), fields=errors)
        found = self.own_calls.filter(agent=self.token.agent, pk=arguments["call"])
        if (call := found.first()) is None:
            raise ToolError(_("There is no such call."))
        if call.run and call.status in Call.OPEN:
            recover_run(call.run)
            call.refresh_from_db()
        return call


def _concerns_the_user(offer: Offer, text: str, context: ToolContext) -> bool:
    arguments = validate_arguments(offer, parse_arguments(text))
    return not offer.tool.read_only or offer.asks(arguments, context)


def _answer(call: Call) -> Answer:
    if call.status == Call.Status.SUCCEEDED:
        return Answer(call.result)
    if call.status not in Call.OPEN:
        return Answer({**call.result, "status": call.status}, is_error=True)
    if call.status == Call.Status.WAITING:
        state, advice = "waiting", "Nothing is done until the user approves it in the site's chat."
    else:
        state, advice = "running", "The user has approved it."
    advice += f" Do not repeat the call. {CALL_STATUS.name} gives its outcome."
    return Answer({"status": state, "call": call.pk, "next": advice})
