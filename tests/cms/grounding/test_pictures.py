import pytest

from aitools import api
from aitools.calls.visibility import may_see_call
from aitools.chat.steps import ToolLine
from aitools.models import ToolRecord
from aitools.testing import say
from tests.cms.pictures.conftest import editor, folder, make_image  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def looked(model, editor, agent, shop, make_image):
    make_image("harbour.jpg", default_alt_text="Two dogs on a quay")
    make_image("door.jpg")
    agent.attachments.create(tool=ToolRecord.objects.get(name="edit_image"))

    def ask(message):
        model.script(say("Yes."))
        return api.ask(message, user=editor, agent=agent).calls.get()

    return ask


def images(call):
    return [each["image"] for each in call.result.get("pictures", ())]


def test_a_picture_is_found_by_its_file_name_or_by_what_it_shows(looked, model):
    assert images(looked("Door.jpg: A green door")) == ["door.jpg"]
    assert '- {"image": "door.jpg", "alt_text": ""}' in model.requests[0]["messages"][-1]["content"]
    assert ToolLine(looked("the photo with the quay")).subject == "harbour.jpg"
    assert images(looked("dogs on the quay are welcome")) == []


def test_sentences_are_left_out_when_the_alt_text_is_meant(looked):
    assert looked("harbour picture").result["sentences"]
    assert looked("alt text of the harbour picture").result["sentences"] == []


def test_the_library_needs_a_picture_tool_without_rules(looked, agent):
    attached = agent.attachments.filter(tool__name="edit_image")
    attached.update(rules={"image": {"allowed": ["harbour.jpg"]}})
    assert images(looked("door.jpg")) == []
    attached.delete()
    assert images(looked("door.jpg")) == []


def test_the_library_and_its_log_rows_need_the_users_right(looked, editor, make_user):
    call, rights = looked("alt text of door.jpg"), ("aitools.view_call", "cms.view_page")
    assert may_see_call(call, make_user("keeper", *rights, "filer.can_use_directory_listing"))
    assert not may_see_call(call, make_user("auditor", *rights, "filer.view_image"))
    editor.user_permissions.remove(*editor.user_permissions.filter(content_type__model="folder"))
    assert images(looked("door.jpg")) == []
