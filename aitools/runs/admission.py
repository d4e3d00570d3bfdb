"""Whether a new run may begin. A refusal comes before anything is stored."""

from django.utils import timezone
from django.utils.translation import gettext as _

from aitools.calls.access import load_user, may_chat, may_use_agent
from aitools.conf import get_settings
from aitools.exceptions import Refused
from aitools.models import Call, Conversation, Run
from aitools.runs.ending import end_run, give_up_started_calls, lock, reject_waiting_calls
from aitools.runs.limits import require_pace, require_quota
from aitools.runs.recovery import is_stale
from aitools.runs.runners import threads


def admit(run: Run) -> None:
    user = run.user = load_user(run.user_id)
    if not may_chat(user):
        raise Refused(_("You may not use the assistant."))
    if run.agent and not may_use_agent(user, run.agent, run.site_id):
        raise Refused(_("You may not use the agent “%s”.") % run.agent)
    # Test prompts come in batches.
    if not run.rehearsal:
        require_pace(user)
    if not run.uses_model:
        return
    require_quota(user)
    if run.source == Call.Source.CHAT and get_settings().RUNNER == "thread" and threads.is_full():
        raise Refused(_("The assistant is busy with other chats. Try again in a moment."))


def make_way(conversation: Conversation, run: Run) -> None:
    """End the conversation's open run, unless it is at work. Call it first in a transaction."""
    # The update holds the row, so that of two tabs only one gets past this.
    own = Conversation.objects.filter(pk=conversation.pk, user=run.user)
    if not own.update(updated_at=timezone.now(), agent=run.agent):
        raise Refused(_("This conversation is not yours, or has been deleted."))
    conversation.agent = run.agent
    open_runs = conversation.runs.filter(status__in=Run.OPEN)
    if not lock(open_runs):
        return
    for earlier in open_runs:
        if earlier.status in Run.WORKING and not is_stale(earlier):
            raise Refused(_("The assistant is still at work on your last message."))
        give_up_started_calls(earlier)
        reject_waiting_calls(earlier)
        end_run(earlier, Run.Status.CANCELLED)
