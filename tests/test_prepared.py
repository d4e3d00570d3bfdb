from datetime import timedelta

import pytest
from django.utils import timezone

from aitools.models import Conversation, Run
from aitools.prepared import prepared

pytestmark = pytest.mark.django_db


@prepared(Run.conversation, Run.created_at, Run.user_name)
def runs(conversation, since, name):
    return Run.objects.filter(user_name=name, created_at__gt=since, conversation=conversation)


@prepared(Run.id)
def columns(pk):
    return Run.objects.filter(pk=pk).values_list("claim", "page", "rehearsal", "created_at")


def test_it_gives_what_the_orm_gives_for_each_kind_of_column(admin_user):
    conversation = Conversation.objects.create(user=admin_user)
    name, now = "o'%s %% ü", timezone.now()
    run = conversation.runs.create(user_name=name, page={"label": "Ä"}, rehearsal=True)
    conversation.runs.create(user_name=name, created_at=now - timedelta(hours=2))

    [found] = runs(conversation.pk, now - timedelta(hours=1), name)

    assert vars(found) | {"_state": None} == vars(Run.objects.get(pk=run.pk)) | {"_state": None}
    assert [tuple(row) for row in columns(run.pk)] == [(run.claim, run.page, True, run.created_at)]


def test_it_keeps_no_rows():
    run = Run.objects.create()
    assert columns(run.pk)[0][2] is False
    Run.objects.update(rehearsal=True)
    assert columns(run.pk)[0][2] is True
    assert columns(run.pk + 1) == []
