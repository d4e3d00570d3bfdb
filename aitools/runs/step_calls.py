"""Makes the calls of one step, in the model's order."""

from collections.abc import Callable, Mapping, Sequence

from django.utils.translation import gettext as _

from aitools.calls import path
from aitools.calls.access import Offer
from aitools.calls.caller import Caller
from aitools.models import Call, Message
from aitools.runs.job import Job
from aitools.runs.repeats import Repeats


class Waiting(Exception):
    """The run cannot go on until this call is decided."""

    def __init__(self, call: Call) -> None:
        self.call = call


class StepCalls:
    def __init__(
        self,
        job: Job,
        caller: Caller,
        offers: Mapping[str, Offer],
        delegate: Callable[[Call], None] | None = None,
    ) -> None:
        self.job, self.caller, self.offers, self.delegate = job, caller, offers, delegate
        self.repeats = Repeats()

    def finish(self, message: Message, known: Sequence[Call] = ()) -> list[Call]:
        """All of the step's calls, ended. `known` are those that have a row already."""
        calls = {call.position: call for call in known}
        for position in range(len(message.requests)):
            call = calls.get(position)
            if call is None or call.status == Call.Status.APPROVED:
                call = calls[position] = self._advance(call, message, position)
            if call.status == Call.Status.WAITING:
                self._fill_card(message, calls)
                raise Waiting(call)
            if call.status == Call.Status.DELEGATED and self.delegate:
                self.delegate(call)
                self.job.feed.stored()
            self.repeats.note(message.requests[position], call)
        return [calls[position] for position in range(len(message.requests))]

    def _advance(self, call: Call | None, message: Message, position: int) -> Call:
        self.job.require_alive()
        request = message.requests[position]
        call = call or self._new_call(message, position)
        self.job.feed.call_started(activity_of(self.offers.get(call.tool_name)))
        if call.pk:
            path.perform(call, self.caller)
            # A large write that the user approved must not use up the time for the answer.
            self.job.deadline += call.duration_ms / 1000
        elif refusal := self.repeats.refusal(request):
            path.refuse(call, refusal)
        else:
            path.propose(call, request["arguments"], self.caller)
        if call.status != Call.Status.DELEGATED:
            self.job.feed.stored()
        return call

    def _fill_card(self, message: Message, calls: dict[int, Call]) -> None:
        """Show the step's later writes along with the one that waits. Reads keep their turn."""
        for position, request in enumerate(message.requests):
            if position not in calls:
                self.job.require_alive()
                path.join_card(self._new_call(message, position), request["arguments"], self.caller)

    def _new_call(self, message: Message, position: int) -> Call:
        name = message.requests[position]["name"]
        return self.caller.new_call(name, message=message, position=position)


def activity_of(offer: Offer | None) -> str:
    return str(offer.tool.activity_label if offer else "") or _("Working…")
