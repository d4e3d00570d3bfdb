"""“Show on the page” for the calls of a card."""

from typing import Any

from django.http import HttpResponse

from aitools.chat.page_previews import previews_of
from aitools.chat.review import still_waiting
from aitools.exceptions import Refused
from aitools.models import Call
from aitools.preview.viewer import notice_response, preview_response


def show(request: Any, pk: int) -> HttpResponse:
    """`ticks` has a 1 or a 0 for each box of the card: their names would not fit in an address."""
    own = Call.objects.filter(run=pk, run__conversation__user=request.user, user=request.user)
    tokens = request.GET.get("calls", "").split()
    try:
        calls = still_waiting(own.filter(status=Call.Status.WAITING).order_by("pk"), tokens)
    except Refused as refusal:
        return notice_response(request, str(refusal), 404)
    ticks = iter(request.GET.get("ticks", ""))
    unticked = {
        call.pk: [c["key"] for c in call.preview if c["key"] and next(ticks, "1") == "0"]
        for call in calls
    }
    return preview_response(request, previews_of(calls, unticked))
