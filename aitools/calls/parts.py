"""Writes a large call in several short transactions, where one long one would lock the site."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connection, transaction
from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.invoke import clear_caches_on_commit
from aitools.exceptions import ToolError
from aitools.models import Call
from aitools.tools.base import Tool
from aitools.tools.change import Change
from aitools.tools.context import ToolContext

MAX_TARGETS_AT_ONCE = 25
PART_SECONDS = 1.0
# A writer that waits for SQLite's lock asks for it again every tenth of a second.
_PAUSE_SECONDS = 0.12


def needs_parts(tool: Tool | type[Tool], changes: list[Change]) -> bool:
    """Other databases lock only the rows that are written, so there a call stays in one piece."""
    written = {(each.target, each.language) for each in changes if each.live is not None}
    is_large = len(written) > MAX_TARGETS_AT_ONCE
    return tool.writes_in_parts and is_large and connection.vendor == "sqlite"


def notice() -> Change:
    note = _(
        "This is written in parts, so that the site stays usable meanwhile. If it fails part-way, "
        "you are told what was written, and can undo that or ask for the rest."
    )
    return Change(label=_("A large change"), note=note)


@contextmanager
def writing_in_parts(call: Call, tool: Tool, context: ToolContext) -> Iterator[None]:
    """A transaction that `context.checkpoint` commits and begins anew about once a second.

    The call's row is committed as started. After an error, `context.changes` holds only what was
    committed, and a ToolError says how much that is.
    """
    committed, progress, began = 0, {}, time.monotonic()

    def checkpoint(done: int, total: int) -> None:
        nonlocal committed, progress, began
        if done == total or time.monotonic() - began < PART_SECONDS:
            return
        outcomes.set_changes(call, context)
        outcomes.set_result(call, Call.Status.STARTED, {"done": done, "total": total})
        outcomes.store(call, was=Call.Status.STARTED)
        clear_caches_on_commit(tool, context.changes[committed:])
        if context.run:
            context.run.keep_alive()
        part.close()
        committed, progress = len(context.changes), call.result
        time.sleep(_PAUSE_SECONDS)
        part.enter_context(transaction.atomic())
        began = time.monotonic()

    context.checkpoint = checkpoint
    try:
        with ExitStack() as part:
            part.enter_context(transaction.atomic())
            yield
    except outcomes.Superseded:
        raise
    except Exception as error:
        del context.changes[committed:]
        if not progress:
            raise
        outcomes.set_error(call, error)
        message = _("It stopped after %(done)d of %(total)d, and those stay written.") % progress
        raise ToolError(f"{message} {call.result['error']}", **progress) from error
