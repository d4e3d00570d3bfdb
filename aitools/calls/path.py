"""Takes a call from its name and raw arguments to its log row."""

import time
from contextlib import nullcontext
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils.translation import gettext as _

from aitools.calls import conflicts, outcomes, parts, records, second_person
from aitools.calls.access import Offer, authorize, offers
from aitools.calls.addresses import with_unknown_flagged
from aitools.calls.arguments import in_stored_order, parse_arguments, validate_arguments
from aitools.calls.caller import Caller
from aitools.calls.invoke import clear_caches_on_commit, preview_tool, run_tool
from aitools.exceptions import Denied, ToolError
from aitools.models import Call, ToolRecord
from aitools.tools.base import Delegation, Tool
from aitools.tools.context import ToolContext
from aitools.tools.locks import lock_targets

MAX_NAMES_LISTED = 100


def propose(call: Call, arguments: str, caller: Caller, *, approved: bool = False) -> Call:
    """Run a new call (`caller.new_call`), or store it as waiting with its preview.

    `approved` is for trusted code that stands for the user's yes.
    """
    try:
        offer, context = _admit(call, arguments, caller)
        asks = offer.asks(call.arguments, context)
        is_held = asks or (caller.rehearses and call.is_write)
        if not approved and (is_held or _needs_second_person(call, offer, context, caller)):
            context.may_guess = True
            _hold(call, offer, context)
            return call
        if asks or call.is_write:
            call.decision = Call.Decision.APPROVED if asks else Call.Decision.EXEMPT
    except Exception as error:
        _fail(call, error, was="")
    else:
        _execute(call, offer, context, caller)
    return call


def refuse(call: Call, error: ToolError) -> None:
    """Log a new call that is not even tried."""
    _fail(call, error, was="")


def read_unasked(call: Call, arguments: str, caller: Caller) -> None:
    """Run a new call for which nobody can be asked. One that writes or would ask is denied."""
    try:
        offer, context = _admit(call, arguments, caller)
        if call.is_write or offer.asks(call.arguments, context):
            raise Denied(_("Only a tool that reads without approval can be fetched as context."))
    except Exception as error:
        _fail(call, error, was="")
    else:
        _execute(call, offer, context, caller)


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


def preview(call: Call, arguments: str, caller: Caller) -> None:
    """Give a new call its preview without storing it, or raise what it would fail with."""
    offer, context = _admit(call, arguments, caller)
    context.may_guess = True
    _set_preview(call, offer, context)


def perform(call: Call, caller: Caller) -> Call:
    """Run an approved call, on rights that are checked again. It runs at most once."""
    try:
        offer, context = readmit(call, caller)
        if validate_arguments(offer, call.arguments) != call.arguments:
            raise Denied(_("The rules for its arguments have changed since it was shown."))
        context.approved, context.may_guess = call, bool(call.preview)
        if call.preview:
            keys = {change["key"] for change in call.preview}
            context.selected = frozenset(keys.difference(call.unticked))
    except Exception as error:
        _fail(call, error, was=Call.Status.APPROVED)
    else:
        _execute(call, offer, context, caller)
    return call


def revise(call: Call, arguments: str, caller: Caller) -> None:
    """Give a waiting call other arguments and their preview. ToolError leaves its row alone."""
    offer, context = readmit(call, caller)
    call.arguments = validate_arguments(offer, parse_arguments(arguments))
    call.corrected = context.may_guess = True
    _hold(call, offer, context)


def _admit(call: Call, arguments: str, caller: Caller) -> tuple[Offer, ToolContext]:
    context = caller.fresh_context()
    record = records.find_record(call.tool_name)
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


def readmit(call: Call, caller: Caller) -> tuple[Offer, ToolContext]:
    """The tool of a stored call, if the caller may still use it."""
    context = caller.fresh_context()
    record = ToolRecord.objects.filter(pk=call.record_id or 0, tool_class=call.tool_class).first()
    if record is None:
        raise Denied(_("The tool has been deleted."))
    return authorize(record, context, caller.chosen), context


def _needs_second_person(call: Call, offer: Offer, context: ToolContext, caller: Caller) -> bool:
    if not second_person.is_missing_for(call, offer.tool, caller, context):
        return False
    return offer.tool.reaches_visitors(preview_tool(offer.tool, call.arguments, context))


def _hold(call: Call, offer: Offer, context: ToolContext) -> None:
    _set_preview(call, offer, context)
    call.status = Call.Status.WAITING
    outcomes.store(call, was=Call.Status.WAITING)


def _set_preview(call: Call, offer: Offer, context: ToolContext) -> None:
    # The card is later compared with a preview of the stored arguments.
    call.arguments = in_stored_order(call.arguments)
    preview = preview_tool(offer.tool, call.arguments, context)
    # A corrected call is the user's own.
    if call.is_write and context.run and context.run.uses_model and not call.corrected:
        preview = with_unknown_flagged(preview, offer.tool, context)
    if parts.needs_parts(offer.tool, preview):
        preview.append(parts.notice())
    call.preview = [change.as_json() for change in preview]
    call.targets = list(dict.fromkeys(change.target for change in preview if change.target))


def _execute(call: Call, offer: Offer, context: ToolContext, caller: Caller) -> None:
    """A database write shares a transaction with its log row; anything else runs outside one."""
    tool, started = offer.tool, time.monotonic()
    in_parts = parts.needs_parts(tool, call.get_preview())
    atomic = call.is_write and tool.atomic and not in_parts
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
                lock_targets(call.targets)
                _require_as_previewed(call, offer, context)
            if is_alone := second_person.is_missing_for(call, tool, caller, context):
                _require_unseen(call, tool, context)
            with parts.writing_in_parts(call, tool, context) if in_parts else nullcontext():
                _set_success(call, run_tool(tool, call.arguments, context), context)
                if is_alone:
                    second_person.require_nothing_went_live(tool, context)
                call.duration_ms = _elapsed_ms(started)
                outcomes.store(call, was=Call.Status.STARTED)
                if call.is_write:
                    clear_caches_on_commit(tool, context.changes)
                if call.is_write and context.run:
                    context.run.keep_alive()
    except Exception as error:
        call.pk, call.changes, call.duration_ms = pk, [], _elapsed_ms(started)
        if not atomic and context.changes:
            # What it did before it failed is done, so it is logged and its caches are cleared.
            outcomes.set_changes(call, context)
            clear_caches_on_commit(tool, context.changes)
        _fail(call, error, was=was)


def _require_unseen(call: Call, tool: Tool, context: ToolContext) -> None:
    changes = call.get_preview()
    if not changes:
        changes = preview_tool(tool, call.arguments, context)
        # As after a card: the tool may write from the plan that it has just made.
        lock_targets(change.target for change in changes if change.target)
    second_person.require_unseen(tool, changes)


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
