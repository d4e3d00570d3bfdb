"""Django lists everything that a deletion takes along, to whoever may delete."""

import uuid

import pytest
from django.apps import apps
from django.db import models
from django.urls import reverse

from aitools.models import Agent, Call, Conversation, Run
from aitools.models.conversations import Message, Upload
from aitools.models.evaluation import Trial
from aitools.models.memory import Note
from aitools.models.prompts import SavedPrompt
from aitools.models.tokens import AccessToken

PRIVATE = "confidential"


def make(model, **fields):
    """With every free text private."""
    texts = {
        field.name: PRIVATE[: field.max_length]
        for field in model._meta.fields
        if isinstance(field, models.CharField | models.TextField) and not field.choices
    }
    return model.objects.create(**texts | fields)


@pytest.fixture
def owner(make_user):
    user, agent = make_user("owner"), Agent.objects.create(name="Helper")
    chat = make(Conversation, id=uuid.uuid4(), user=user, agent=agent)
    run = Run.objects.create(conversation=chat, user=user, agent=agent, user_name="owner")
    message = make(Message, conversation=chat, run=run)
    make(Upload, message=message)
    make(Call, user=user, agent=agent, run=run, message=message, arguments={"text": PRIVATE})
    make(Trial, user=user, run=run, test=agent.tests.create(prompt="Try."))
    make(AccessToken, user=user, agent=agent)
    make(Note, user=user)
    make(SavedPrompt, user=user)
    return user


def test_the_fixture_has_a_row_of_everything_with_text_that_goes_with_a_user(owner):
    for model in apps.get_app_config("aitools").get_models():
        fields = model._meta.fields
        goes_along = any(
            f.related_model is type(owner) and f.remote_field.on_delete is models.CASCADE
            for f in fields
        )
        if goes_along and any(isinstance(f, models.CharField | models.TextField) for f in fields):
            assert model.objects.exists(), model


@pytest.mark.parametrize("in_bulk", [False, True])
@pytest.mark.parametrize("kind", ["user", "agent"])
def test_nothing_private_is_listed(root, owner, kind, in_bulk):
    name, pk = (
        ("auth_user", owner.pk) if kind == "user" else ("aitools_agent", Agent.objects.get().pk)
    )
    if in_bulk:
        action = {"action": "delete_selected", "_selected_action": pk}
        page = root.post(reverse(f"admin:{name}_changelist"), action)
    else:
        page = root.get(reverse(f"admin:{name}_delete", args=[pk]))
    assert "Are you sure" in page.text and "MCP token" in page.text
    assert PRIVATE not in page.text
