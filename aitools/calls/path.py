"""Takes a call from its name and raw arguments to its log row."""

import time
from contextlib import nullcontext
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils.translation import gettext as _

from aitools.calls import conflicts, outcomes, rows
from aitools.calls.access import Offer, authorize, offers
from aitools.calls.arguments import parse_arguments, validate_arguments
from aitools.calls.caller import Caller
from aitools.calls.invoke import clear_caches_on_commit, preview_tool, run_tool
from aitools.exceptions import Denied, ToolError
from aitools.models import Call, ToolRecord
from aitools.tools.base import Delegation
from aitools.tools.context import ToolContext

MAX_NAMES_LISTED = 100


def propose(call: Call, arguments: str, caller: Caller, *, approved: bool = False) -> Call:
    """Run a new call (`caller.new_call`), or store it as waiting with its preview.

    `approved` is for trusted code that stands for the user's yes.
    """
    try:
        offer, context = _admit(call, arguments, caller)
        asks = offer.asks(call.arguments, context)
        if not approved and (asks or (caller.rehearses and call.is_write)):
            _hold(call, offer, context)
            return call
        if asks or call.is_write:
            call.decision = Call.Decision.APPROVED if asks else Call.Decision.EXEMPT
    except Exception as error:
        _fail(call, error, was="")
    else:
        _execute(call, offer, context)
    return call


def read_unasked(call: Call, arguments: str, caller: Caller) -> None:
    """Run a new call for which nobody can be asked. One that writes or would ask is denied."""
    try:
        offer, context = _admit(call, arguments, caller)
        if call.is_write or offer.asks(call.arguments, context):
            raise Denied(_("Only a tool that reads without approval can be fetched as context."))
    except Exception as error:
        _fail(call, error, was="")
    else:
        _execute(call, offer, context)


def join_card(call: Call, arguments: str, caller: Caller) -> bool:
    """Store a call as waiting beside an earlier one, if it asks and can be previewed already.

    Otherwise nothing is stored: it may depend on the earlier write, so it keeps its turn.
    """
    try:
        offer, context = _admit(call, arguments, caller)
        if not offer.asks(call.arguments, context):
            return False
        _hold(call, offer, context)
    except Exception:
        return False
    return True


def perform(call: Call, caller: Caller) -> Call:
    """Run an approved call, on rights that are checked again. It runs at most once."""
    try:
        offer, context = _readmit(call, caller)
        if validate_arguments(offer, call.arguments) != call.arguments:
            raise Denied(_("The rules for its arguments have changed since it was shown."))
        if call.preview:
            keys = {change["key"] for change in call.preview}
            context.selected = frozenset(keys.difference(call.unticked))
    except Exception as error:
        _fail(call, error, was=Call.Status.APPROVED)
    else:
        _execute(call, offer, context)
    return call


def revise(call: Call, arguments: str, caller: Caller) -> None:
    """Give a waiting call other arguments and their preview. ToolError leaves its row alone."""
    offer, context = _readmit(call, caller)
    call.arguments = validate_arguments(offer, parse_arguments(arguments))
    call.corrected = True
    _hold(call, offer, context)


def _admit(call: Call, arguments: str, caller: Caller) -> tuple[Offer, ToolContext]:
    context = caller.fresh_context()
    record = rows.find_record(call.tool_name)
    if record is None:
        names = [offer.record.name for offer in offers(context, caller.chosen)]
        raise ToolError(_("There is no tool of that name."), tools=names[:MAX_NAMES_LISTED])
    call.record_id, call.tool_class = record.pk, record.tool_class
    offer = authorize(record, context, caller.chosen)
    call.is_write = not offer.tool.read_only
    # In two steps, so that the log also has arguments that turn out invalid.
    call.arguments = parse_arguments(arguments)
    call.arguments = validate_arguments(offer, call.arguments)
    return offer, context


def _readmit(call: Call, caller: Caller) -> tuple[Offer, ToolContext]:
    context = caller.fresh_context()
    record = ToolRecord.objects.filter(pk=call.record_id or 0, tool_class=call.tool_class).first()
    if record is None:
        raise Denied(_("The tool has been deleted."))
    return authorize(record, context, caller.chosen), context


def _hold(call: Call, offer: Offer, context: ToolContext) -> None:
    preview = preview_tool(offer.tool, call.arguments, context)
    call.preview = [change.as_json() for change in preview]
    call.targets = list(dict.fromkeys(change.target for change in preview if change.target))
    call.status = Call.Status.WAITING
    outcomes.store(call, was=Call.Status.WAITING)


def _execute(call: Call, offer: Offer, context: ToolContext) -> None:
    """A database write shares a transaction with its log row; anything else runs outside one."""
    tool, started = offer.tool, time.monotonic()
    atomic = call.is_write and tool.atomic
    pk, was = call.pk, call.status
    try:
        with transaction.atomic() if atomic else nullcontext():
            # The claim: of two workers one gets past it, and a crash leaves a row that says so.
            if pk or call.is_write:
                call.status = Call.Status.STARTED
                outcomes.store(call, was=was)
                if not atomic:
                    pk, was = call.pk, call.status
            if call.preview:
                _require_as_previewed(call, offer, context)
            result = run_tool(tool, call.arguments, context)
            _set_success(call, result, context)
            call.duration_ms = _elapsed_ms(started)
            outcomes.store(call, was=Call.Status.STARTED)
            if call.is_write:
                clear_caches_on_commit(tool, context.changes)
    except Exception as error:
        call.pk, call.changes, call.duration_ms = pk, [], _elapsed_ms(started)
        if not atomic and context.changes:
            # What it did before it failed is done, so it is logged and its caches are cleared.
            outcomes.set_changes(call, context)
            clear_caches_on_commit(tool, context.changes)
        _fail(call, error, was=was)


def _require_as_previewed(call: Call, offer: Offer, context: ToolContext) -> None:
    selected, context.selected = context.selected, None
    try:
        fresh = preview_tool(offer.tool, call.arguments, context)
    except Denied:
        raise
    except ToolError as error:
        # It previewed well before, so it is the target that has changed.
        conflict = conflicts.stale(call.preview[0]["label"])
        conflict.details = {"cause": str(error)}
        raise conflict from error
    context.selected = selected
    conflicts.require_same(call, fresh)


def _set_success(call: Call, result: Any, context: ToolContext) -> None:
    outcomes.set_changes(call, context)
    if not isinstance(result, Delegation):
        outcomes.set_result(call, Call.Status.SUCCEEDED, result)
    elif call.message_id and context.run and context.run.uses_model:
        call.status, call.result_json = Call.Status.DELEGATED, result.as_json()
    else:
        raise ToolError(_("A sub-agent can only be called by another agent."))


def _fail(call: Call, error: Exception, *, was: str) -> None:
    # With the database gone, an approved call stays approved and is taken up again later.
    lost_database = isinstance(error, OperationalError | InterfaceError) and (
        connection.connection is None or not connection.is_usable()
    )
    if isinstance(error, outcomes.Superseded) or lost_database:
        raise error
    outcomes.set_error(call, error)
    outcomes.store(call, was=was)


def _elapsed_ms(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
