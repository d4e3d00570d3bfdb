import re

import pytest
from django.test import Client
from django.utils.translation import override
from lxml import html

from aitools.chat.review import token_of


class Seen:
    def __init__(self, response):
        self.response, self.html = response, response.content.decode()
        self.page = html.fromstring(self.html)
        self.text = re.sub(r"\s+", " ", self.page.body.text_content()).strip()
        self.marked = [
            e.text_content().strip() for e in self.page.xpath("//*[@data-aitools-changed]")
        ]


@pytest.fixture
def propose(propose, model):
    """Most cards here are never decided, so the model's last word must not wait for them."""

    def ask(*steps):
        model._steps.clear()
        return propose(*steps)

    return ask


@pytest.fixture
def show(editor):
    """show(run, "after") is a frame of the run's card, and show(run, "") its viewer."""
    client = Client()
    client.force_login(editor)

    def get(run, side="after", client=client, **query):
        calls = " ".join(map(token_of, run.calls.order_by("pk")))
        query = {"calls": calls, **({"side": side} if side else {}), **query}
        with override("en"):
            return Seen(client.get(f"/en/admin/aitools-chat/turns/{run.pk}/preview/", query))

    return get
