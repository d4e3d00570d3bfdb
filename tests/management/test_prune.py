from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from aitools.api import ask
from aitools.models import Call, Conversation, EventBatch, Run
from aitools.testing import calls, say
from tests.sign_tools import READ, paint


@pytest.fixture(autouse=True)
def old_chats(painter, model):
    """A pinned one and one that waits, both 100 days old, and one of today."""
    model.script(calls(READ), say("Hi."), calls(paint("9", "8")), calls(READ), say("Hi."))
    ask("Pinned", user=painter)
    ask("Waiting", user=painter)
    long_ago = timezone.now() - timedelta(days=100)
    Conversation.objects.update(updated_at=long_ago)
    Conversation.objects.filter(title="Pinned").update(pinned=True)
    Run.objects.update(created_at=long_ago, heartbeat_at=long_ago)
    Call.objects.update(created_at=long_ago)
    ask("Today", user=painter)


def prune(*arguments):
    call_command("aitools_prune", *arguments, stdout=StringIO())
    return [model.objects.count() for model in (Conversation, Call, Run, EventBatch)]


def test_by_default_the_log_outlives_old_chats():
    assert prune("--dry-run") == [3, 3, 3, 3]
    assert prune() == [2, 3, 3, 1]
    assert Call.objects.get(is_write=True).status == "cancelled"


def test_the_log_goes_too_but_for_kept_chats(configure):
    configure(KEEP_LOG=30)
    assert prune() == [2, 2, 2, 1]


def test_none_keeps_for_ever(configure):
    configure(KEEP_CONVERSATIONS=None)
    assert prune()[:3] == [3, 3, 3]
