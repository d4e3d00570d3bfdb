"""Notices a model that makes a failed call again, unchanged."""

import json

from django.utils.translation import gettext as _

from aitools.exceptions import ToolError
from aitools.models import Call

# A conflict is not among them: the same call then gets a card for what is there now.
_FAILED = (Call.Status.FAILED, Call.Status.DENIED)


class Repeats:
    """The calls that have failed since the last write, which may have removed their cause."""

    def __init__(self) -> None:
        self.errors: dict[tuple[str, str], str] = {}
        self.has_refused = False

    def note(self, request: dict[str, str], call: Call) -> None:
        if call.status in _FAILED:
            self.errors.setdefault(_identity(request), call.result["error"])
        elif call.is_write and call.status == Call.Status.SUCCEEDED:
            self.errors.clear()

    def refusal(self, request: dict[str, str]) -> ToolError | None:
        if not self.errors or (error := self.errors.get(_identity(request))) is None:
            return None
        self.has_refused = True
        return ToolError(_("This very call has just failed, so it was not run again: %s") % error)


def _identity(request: dict[str, str]) -> tuple[str, str]:
    """The order of the arguments and the spaces between them make no other call."""
    try:
        return request["name"], json.dumps(json.loads(request["arguments"]), sort_keys=True)
    except (ValueError, RecursionError):
        return request["name"], request["arguments"]
