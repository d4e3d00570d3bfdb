"""What a user can do to a run. Whoever gets a queued run from here must dispatch it."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from aitools.calls import outcomes, path, second_person
from aitools.calls.approval import Decision, decide_calls
from aitools.exceptions import Refused, ToolError
from aitools.models import Agent, Call, Conversation, Message, Run, Upload
from aitools.runs.admission import admit, make_way
from aitools.runs.ending import end_run, lock
from aitools.runs.events import unfinished_text
from aitools.runs.execution import caller_of_call, execute_run
from aitools.runs.limits import require_free_slot, require_size
from aitools.runs.prompt import describe_situation
from aitools.text import storable
from aitools.tools.context import active_language, default_site_id

TITLE_LENGTH = 60


def start_run(
    text: str,
    *,
    user: Any,
    agent: Agent | None = None,
    conversation: Conversation | None = None,
    page: dict[str, Any] | None = None,
    uploads: Sequence[Upload] = (),
    site_id: int | None = None,
    source: str = Call.Source.CHAT,
    tool_names: list[str] | None = None,
    rehearsal: bool = False,
    request_key: str = "",
) -> Run:
    """Store a message and its run. Calls that still wait in the conversation are rejected."""
    require_size(text)
    text = storable(text.strip())
    if not (text or uploads):
        raise Refused(_("Write a message first."))
    run = _new_run(user, agent, source, site_id, tool_names=tool_names, rehearsal=rehearsal)
    run.page, run.request_key = storable(page or {}), request_key
    admit(run)
    with transaction.atomic():
        _enter(run, conversation, title=text or uploads[0].name)
        context = describe_situation(run.page, run.locale)
        message = run.add_message(role=Message.Role.USER, text=text, context=context)
        for upload in uploads:
            upload.message = message
        Upload.objects.bulk_create(uploads)
    return run


def start_calls(
    calls: Sequence[tuple[str, dict[str, Any]]],
    *,
    user: Any,
    agent: Agent | None = None,
    conversation: Conversation | None = None,
    site_id: int | None = None,
    source: str = Call.Source.CHAT,
    tool_names: list[str] | None = None,
    title: str = "",
) -> Run:
    """Make calls with no model, here and now. Those that need approval wait on one card."""
    run = _new_run(user, agent, source, site_id, tool_names=tool_names, uses_model=False)
    admit(run)
    requests = [
        {"id": "", "name": storable(name), "arguments": storable(_as_json(arguments))}
        for name, arguments in calls
    ]
    with transaction.atomic():
        _enter(run, conversation, title=storable(title) or requests[0]["name"])
        run.add_message(role=Message.Role.ASSISTANT, requests=requests)
    execute_run(run.pk)
    run.refresh_from_db()
    return run


def decide_run(run: Run, *, user: Any, decisions: Iterable[Decision]) -> Run:
    """Record a yes or no for waiting calls. One that was decided already is left as it is."""
    _require_owner(run, user)
    if run.rehearsal:
        raise Refused(_("A test prompt stops at its preview."))
    decisions = list(decisions)
    _refuse_lone_approval(run, decisions)
    row = Run.objects.filter(pk=run.pk)
    with transaction.atomic():
        # Locked, so that a job cannot begin to wait for what is being decided.
        if lock(row.filter(status__in=Run.OPEN)):
            own = set(run.calls.values_list("pk", flat=True))
            if decide_calls((item for item in decisions if item.call_id in own), user):
                row.filter(status=Run.Status.WAITING).update(
                    status=Run.Status.QUEUED, heartbeat_at=timezone.now(), recoveries=0
                )
    run.refresh_from_db()
    return run


def correct_call(call: Call, arguments: dict[str, Any], *, user: Any) -> None:
    """Give a waiting call other arguments. They are validated and previewed again."""
    if call.run is None or call.status != Call.Status.WAITING:
        raise Refused(_("This no longer waits for approval."))
    _require_owner(call.run, user)
    try:
        path.revise(call, _as_json(arguments), caller_of_call(call))
    except ToolError as error:
        fields = (f"{name}: {text}" for name, text in error.details.get("fields", {}).items())
        raise Refused(" ".join([str(error), *fields])) from None
    except outcomes.Superseded:
        raise Refused(_("This no longer waits for approval.")) from None


def cancel_run(run: Run, *, user: Any) -> None:
    """Stop at once. A call that is under way ends as it would have, and no other begins."""
    _require_owner(run, user)
    with transaction.atomic():
        if not lock(Run.objects.filter(pk=run.pk, status__in=Run.OPEN)):
            return
        run.refresh_from_db()
        if text := unfinished_text(run):
            run.add_message(role=Message.Role.ASSISTANT, text=text)
        end_run(run, Run.Status.CANCELLED)


def retry_run(run: Run, *, user: Any) -> Run:
    """Ask the model again in a new run. It sees the calls already made, but not its answer."""
    _require_owner(run, user)
    conversation = run.conversation
    if not (conversation and run.uses_model) or run.status in Run.OPEN:
        raise Refused(_("There is nothing to try again."))
    if run.agent_name and not run.agent:
        raise Refused(_("The agent has been deleted."))
    kept = {name: getattr(run, name) for name in ("page", "tool_names", "rehearsal")}
    again = _new_run(user, run.agent, run.source, run.site_id, **kept)
    admit(again)
    with transaction.atomic():
        _enter(again, conversation, title="")
        if conversation.runs.filter(pk__gt=run.pk, pk__lt=again.pk).exists():
            raise Refused(_("Only the last answer can be tried again."))
    return again


def _new_run(
    user: Any, agent: Agent | None, source: str, site_id: int | None, **fields: Any
) -> Run:
    if not getattr(user, "pk", None):
        raise Refused(_("You may not use the assistant."))
    return Run(
        user_id=user.pk,
        user_name=user.get_username(),
        agent=agent,
        agent_name=agent.name if agent else "",
        source=source,
        site_id=site_id or default_site_id(),
        locale=active_language(),
        **fields,
    )


def _enter(run: Run, conversation: Conversation | None, *, title: str) -> None:
    if conversation:
        make_way(conversation, run)
    else:
        title = Truncator(" ".join(title[:500].split())).chars(TITLE_LENGTH)[:100]
        user: Any = run.user
        conversation = Conversation.objects.create(user=user, agent=run.agent, title=title)
    run.conversation = conversation
    run.save(force_insert=True)
    require_free_slot(run)


def _refuse_lone_approval(run: Run, decisions: list[Decision]) -> None:
    """The path would deny the call. Refused here, it goes on waiting and can be handed over."""
    approved = [decision.call_id for decision in decisions if decision.approve]
    if approved and second_person.is_required():
        waiting = run.calls.filter(pk__in=approved, status=Call.Status.WAITING)
        if any(map(second_person.reaches_visitors, waiting)):
            raise Refused(second_person.refusal())


def _require_owner(run: Run, user: Any) -> None:
    if run.user_id is None or run.user_id != getattr(user, "pk", None):
        raise Refused(_("Only the user who asked can do that."))


def _as_json(arguments: dict[str, Any]) -> str:
    return json.dumps(arguments, cls=DjangoJSONEncoder, ensure_ascii=False)
