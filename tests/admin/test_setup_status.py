"""The Status page counts a tool as ready only if the chats that should have it do."""

import pytest

from aitools.models import Agent, ToolRecord
from tests.admin.conftest import text_of, url
from tests.admin.test_setup_warnings import CONFIG, agent, ask_helper, ruled  # noqa: F401

pytestmark = pytest.mark.usefixtures("ruled", "ask_helper")


@pytest.mark.parametrize(
    ("lost", "said"),
    [("field", "no longer fit: values.price"), ("agent", "There is no enabled agent “Helper”")],
)
def test_a_tool_that_a_chat_has_lost_is_not_ready(root, lost, said):
    ToolRecord.objects.exclude(name__in=["change_product", "ask_helper"]).delete()
    assert "2 of 2 enabled" in text_of(root.get(url("toolrecord_status")))
    if lost == "field":
        ToolRecord.objects.filter(name="change_product").update(
            config=CONFIG | {"fields": ["name"]}
        )
    else:
        Agent.objects.all().delete()
    page = text_of(root.get(url("toolrecord_status")))
    assert "1 of 2 enabled" in page and said in page


def test_an_example_of_a_deleted_tool_is_named(root):
    Agent.objects.get().examples.create(calls=[{"tool": "deleted", "arguments": {}}])
    assert "Helper › deleted: There is no such tool" in text_of(root.get(url("toolrecord_status")))
