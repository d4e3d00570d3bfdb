"""The assistant from Python. Everything here works in the calling thread.

A message or decision that is not accepted raises `Refused`, and nothing is stored.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.utils.translation import gettext as _

from aitools.calls import path
from aitools.calls.access import offers
from aitools.calls.approval import Decision
from aitools.calls.caller import Caller
from aitools.calls.records import find_agent
from aitools.calls.undo import undo_calls
from aitools.exceptions import Refused
from aitools.models import Agent, Call, Conversation, Run
from aitools.providers import Image
from aitools.runs.completion import Completion, run_completion
from aitools.runs.execution import execute_run
from aitools.runs.house_style import style_guide
from aitools.runs.lifecycle import decide_run, start_run
from aitools.tools.context import ToolContext, default_site_id

__all__ = ["Refused", "ask", "call_tool", "complete", "decide", "style_guide", "undo"]


def ask(
    text: str,
    *,
    user: Any,
    agent: Agent | str | None = None,
    conversation: Conversation | None = None,
    tools: Iterable[str] | Callable[[list[str]], Iterable[str]] | None = None,
    site_id: int | None = None,
    rehearsal: bool = False,
) -> Run:
    """Send a message, and return when its run has ended or waits for approval.

    A conversation keeps its agent unless another is named. `tools` replaces the offered names for
    this run. In a `rehearsal` every write stops at its preview and cannot be approved.
    """
    agent = _current(agent) or (conversation.agent if conversation else None)
    site_id = site_id or default_site_id()
    if callable(tools):
        context = ToolContext(user=user, agent=agent, site_id=site_id)
        tools = tools([offer.record.name for offer in offers(context)])
    run = start_run(
        text,
        user=user,
        agent=agent,
        conversation=conversation,
        site_id=site_id,
        source=Call.Source.API,
        tool_names=None if tools is None else list(tools),
        rehearsal=rehearsal,
    )
    return _executed(run)


def decide(
    run: Run,
    *,
    user: Any,
    approve: bool,
    calls: Iterable[Call | int] | None = None,
    reason: str = "",
) -> Run:
    """Approve or reject the run's waiting calls, or those given. The model reads a `reason`."""
    chosen = run.calls.filter(status=Call.Status.WAITING) if calls is None else calls
    ids = [call.pk if isinstance(call, Call) else call for call in chosen]
    decisions = [Decision(call_id, approve, reason) for call_id in ids]
    return _executed(decide_run(run, user=user, decisions=decisions))


def call_tool(
    name: str,
    arguments: dict[str, Any],
    *,
    user: Any,
    agent: Agent | str | None = None,
    site_id: int | None = None,
    language: str = "",
) -> Call:
    """Run one tool with every check. The calling code stands for the approval."""
    caller = Caller(
        user=user,
        agent=_current(agent),
        site_id=site_id or default_site_id(),
        language=language,
        chosen=[name],
    )
    text = json.dumps(arguments, cls=DjangoJSONEncoder, ensure_ascii=False)
    return path.propose(caller.new_call(name), text, caller, approved=True)


def complete(
    text: str,
    *,
    user: Any,
    schema: dict[str, Any] | None = None,
    instructions: str = "",
    images: Iterable[Image] = (),
    language: str = "",
    agent: Agent | str | None = None,
    provider: str = "",
    purpose: str = "complete",
    site_id: int | None = None,
    agent_prompt: bool = True,
) -> Any:
    """Make one request with no tools. Returns the answer's text, or its JSON with a `schema`.

    It carries the house style of `language`. A model that fails raises `ProviderError`.
    """
    completion = Completion(
        text=text,
        schema=schema,
        instructions=instructions,
        images=list(images),
        language=language,
        provider=provider,
        purpose=purpose,
        agent_prompt=agent_prompt,
    )
    caller = Caller(
        user=user,
        agent=_current(agent),
        site_id=site_id or default_site_id(),
        source=Call.Source.COMPLETE,
    )
    return run_completion(completion, caller)


def undo(call: Call, *, user: Any, shared: bool = False) -> Call:
    """Take a call back. Returns the log row of the undo, whose status tells how that went.

    With `shared`, the calling code vouches that a colleague's call is this user's business too.
    The user still needs the rights to make the change.
    """
    return undo_calls([call], user, shared=shared)[-1]


def _current(agent: Agent | str | None) -> Agent | None:
    """Loaded afresh, as the caller's copy may have been disabled since."""
    if agent is None:
        return None
    if isinstance(agent, Agent):
        found = find_agent(agent.pk)
    else:
        found = Agent.objects.filter(name=agent).first()
    if found is None:
        raise Refused(_("There is no agent “%s”.") % agent)
    return found


def _executed(run: Run) -> Run:
    execute_run(run.pk)
    run.refresh_from_db()
    return run
