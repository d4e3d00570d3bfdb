import pytest

from aitools import api
from aitools.testing import calls, say
from tests.handovers.site import Person
from tests.sign_tools import paint


@pytest.fixture
def asker(painter):
    painter.email = "painter@example.com"
    painter.save()
    return Person(painter)


@pytest.fixture
def reviewer(make_user):
    rights = ("aitools.use_chat", "testapp.change_brand")
    return Person(make_user("checker", *rights, email="checker@example.com"))


@pytest.fixture
def card(painter, model):
    """A run that waits with a change to the sign."""
    model.script(calls(paint("9", "8")), say("It is with your colleague."))
    return api.ask("A private remark.", user=painter)


@pytest.fixture
def handover(card, asker, reviewer):
    return asker.hand_over(card, "card", reviewer.user, note="Is 8 right?")
