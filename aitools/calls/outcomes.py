"""Writes how a call ended into its log row."""

import json
import logging
import uuid
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.exceptions import Conflict, Denied, ToolError
from aitools.models import Call
from aitools.signals import call_finished, call_waiting
from aitools.text import redact, storable
from aitools.tools.context import ToolContext

logger = logging.getLogger("aitools")

_SAVED_FIELDS = (
    *("arguments", "preview", "corrected", "decision"),
    *("status", "result_json", "changes", "targets", "duration_ms"),
)


class Superseded(Exception):
    """Another worker, or a stop, moved the call or run on first."""


def set_result(call: Call, status: str, result: Any) -> None:
    text = json.dumps(storable(result), cls=DjangoJSONEncoder, ensure_ascii=False, allow_nan=False)
    text = redact(storable(text))
    limit = get_settings().MAX_RESULT_SIZE
    if len(text) > limit:
        note = f"Cut to {limit} of {len(text)} characters. Ask for less at a time."
        text = json.dumps({"truncated": note, "start": text[:limit]}, ensure_ascii=False)
    call.status, call.result_json = status, text


def set_error(call: Call, error: Exception) -> None:
    status: str = Call.Status.FAILED
    if isinstance(error, ToolError):
        if isinstance(error, Denied | Conflict):
            status = Call.Status.DENIED if isinstance(error, Denied) else Call.Status.CONFLICT
        result = {"error": str(error), **json.loads(json.dumps(error.details, default=str))}
    elif isinstance(error, PermissionDenied):
        status, result = Call.Status.DENIED, {"error": _("The user may not do this.")}
    elif isinstance(error, ValidationError):
        result = {"error": " ".join(error.messages)}
    elif isinstance(error, TimeoutError):
        result = {"error": _("The tool took too long and was stopped.")}
    else:
        result = {"error": report_crash(error, call.tool_name)}
    set_result(call, status, result)


def set_changes(call: Call, context: ToolContext) -> None:
    call.changes = [change.as_json() for change in context.changes]
    targets = [*call.targets, *context.targets, *(change.target for change in context.changes)]
    call.targets = storable(list(dict.fromkeys(filter(None, targets))))


def report_crash(error: Exception, where: str) -> str:
    """Log an unexpected error. The text returned says nothing of it but where to find it."""
    reference = uuid.uuid4().hex[:8]
    logger.error("Error %s in %s", reference, where, exc_info=error)
    message = _("Something went wrong. The server's log has the cause under the reference %s.")
    return message % reference


def store(call: Call, *, was: str) -> None:
    """Save the call, provided that its row is new or still has the status that it `was` in."""
    if call.pk is None:
        call.save(force_insert=True)
    elif not Call.objects.filter(pk=call.pk, status=was).update(
        **{name: getattr(call, name) for name in _SAVED_FIELDS}
    ):
        raise Superseded
    if call.status == Call.Status.WAITING:
        transaction.on_commit(lambda: call_waiting.send_robust(Call, call=call))
    elif call.status not in Call.OPEN:
        transaction.on_commit(lambda: call_finished.send_robust(Call, call=call))


def end(call: Call, status: str, message: str, **details: Any) -> bool:
    """End an open call without running it. False if somebody else has moved it on."""
    was = call.status
    set_result(call, status, {"error": message, **details})
    try:
        store(call, was=was)
    except Superseded:
        return False
    return True
