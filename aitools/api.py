"""The assistant from Python."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from aitools.calls import path
from aitools.calls.caller import Caller
from aitools.calls.undo import undo_calls
from aitools.models import Agent, Call
from aitools.tools.context import default_site_id


def call_tool(
    name: str,
    arguments: dict[str, Any],
    *,
    user: Any,
    agent: Agent | None = None,
    site_id: int | None = None,
    language: str = "",
) -> Call:
    """Run one tool with every check. The calling code stands for the approval."""
    site_id = site_id or default_site_id()
    caller = Caller(user=user, agent=agent, site_id=site_id, language=language, chosen=[name])
    text = json.dumps(arguments, cls=DjangoJSONEncoder, ensure_ascii=False)
    return path.propose(caller.new_call(name), text, caller, approved=True)


def undo(call: Call, *, user: Any) -> Call:
    """Take a call back. Returns the log row of the undo, whose status tells how that went."""
    return undo_calls([call], user)[-1]
