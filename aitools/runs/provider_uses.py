"""Logs what a provider does with its own tools during one step."""

import time
from collections.abc import Mapping

from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.access import Offer
from aitools.calls.caller import Caller
from aitools.models import Call, Message
from aitools.providers import ProviderToolUse
from aitools.runs.job import Job
from aitools.runs.step_calls import activity_of
from aitools.text import storable


class ProviderUses:
    """Each use is stored as it ends: its data has left, whatever becomes of the answer."""

    def __init__(self, job: Job, caller: Caller, offers: Mapping[str, Offer]) -> None:
        self.job, self.caller, self.offers = job, caller, offers
        self._begun: dict[str, tuple[ProviderToolUse, float]] = {}
        self._calls: list[Call] = []

    def note(self, use: ProviderToolUse) -> None:
        if not use.has_ended:
            self._begun[use.id] = use, time.monotonic()
            self.job.feed.call_started(activity_of(self.offers.get(use.kind)))
        elif use.error:
            error = _("It failed at the provider: %s") % use.error
            self._store(use, Call.Status.FAILED, {"error": error})
        else:
            pages = [page.as_json() for page in use.pages]
            self._store(use, Call.Status.SUCCEEDED, {"pages": pages})

    def give_up(self) -> None:
        """The answer broke off, so nobody knows whether the uses that had begun were made."""
        error = _("The answer ended before the provider had reported the outcome.")
        for use, _started in list(self._begun.values()):
            self._store(use, Call.Status.UNKNOWN, {"error": error})

    def attach_to(self, message: Message) -> None:
        # The first positions are those of the calls that the message asks us to make.
        for position, call in enumerate(self._calls, len(message.requests)):
            call.message, call.position = message, position
        Call.objects.bulk_update(self._calls, ["message", "position"])

    def _store(self, use: ProviderToolUse, status: str, result: object) -> None:
        # Some services search without having been asked to. That is logged too.
        offer = self.offers.get(use.kind)
        call = self.caller.new_call(offer.record.name if offer else use.kind)
        call.source, call.arguments = Call.Source.PROVIDER, storable(use.arguments)
        if offer:
            call.record_id, call.tool_class = offer.record.pk, offer.record.tool_class
        if begun := self._begun.pop(use.id, None):
            call.duration_ms = round((time.monotonic() - begun[1]) * 1000)
        outcomes.set_result(call, status, result)
        outcomes.store(call, was="")
        self._calls.append(call)
