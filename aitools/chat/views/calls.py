"""One call: its input and result, and correcting it before it is approved."""

import json
from typing import Any

from django.shortcuts import get_object_or_404

from aitools.chat.arguments import corrected, fields_of
from aitools.chat.review import still_waiting, token_of, with_diffs
from aitools.chat.views.endpoint import Answer, render
from aitools.models import Call
from aitools.runs.lifecycle import correct_call


def _own_call(request: Any, pk: int) -> Call:
    return get_object_or_404(Call, pk=pk, run__conversation__user=request.user)


def show(request: Any, pk: int) -> Answer:
    call = _own_call(request, pk)
    html = render(
        "call",
        call=call,
        changes=with_diffs(call.get_changes() or call.get_preview()),
        fields=list(fields_of(call.arguments)),
        result=json.dumps(call.result, ensure_ascii=False, indent=2),
    )
    return {"html": html}


def form(request: Any, pk: int) -> Answer:
    call = _own_call(request, pk)
    fields = list(fields_of(call.arguments))
    return {"html": render("correction", call=call, token=token_of(call), fields=fields)}


def correct(request: Any, pk: int) -> Answer:
    [call] = still_waiting([_own_call(request, pk)], [request.POST.get("call", "")])
    correct_call(call, corrected(call.arguments, request.POST), user=request.user)
    return {}
