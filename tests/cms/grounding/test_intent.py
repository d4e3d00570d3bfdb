import json

import pytest
from django.utils.translation import override
from guardian.shortcuts import assign_perm

from aitools import api
from aitools.models import ToolRecord
from aitools.testing import say

ANSWER = say('{"answer": "Yes."}')
RULED = {"correct_sentence", "create_resource", "publish_resource", "replace_text"}


@pytest.fixture(autouse=True)
def forced(model, configure, settings, agent, shop):
    provider = settings.AITOOLS["PROVIDERS"]["default"] | {"API": "chat", "FORCE_CHOICE": True}
    configure(PROVIDERS={"default": provider})
    for name in ("create_resource", "edit_resource", "publish_resource", "replace_text"):
        agent.attachments.create(tool=ToolRecord.objects.get(name=name))


@pytest.fixture
def allowed(model, editor, agent):
    """allowed(message, *calls) gives the arguments, by tool, that the step after these may use."""

    def ask(message, *steps, **options):
        model.script(*(say(json.dumps(step)) for step in steps), ANSWER)
        api.ask(message, user=editor, agent=agent, **options)
        choices = model.requests[-1]["response_format"]["json_schema"]["schema"]["anyOf"]
        tools = dict(item for step in choices for item in step["properties"].items())
        return {name: set(spec.get("properties", ())) for name, spec in tools.items()}

    return ask


def test_only_the_writes_that_a_message_asks_for_can_be_chosen(allowed):
    wanted = {
        "dogs must stay outside": {"correct_sentence"},
        "add a line on dogs to the shop page": {"correct_sentence"},
        "a mistake in the post on dogs": {"correct_sentence"},
        "we need a short page about dogs": {"correct_sentence", "create_resource"},
        "neue Unterseite: Dogs": {"correct_sentence", "create_resource"},
        "Shop veröffentlichen": {"correct_sentence", "publish_resource"},
        "cats for dogs on all our pages": {"replace_text"},
        "überall Cats statt Dogs": {"replace_text"},
        "zebras": set(),
    }
    assert {message: allowed(message).keys() & RULED for message in wanted} == wanted


def test_an_edit_comes_before_its_publication(allowed, call):
    assert "publish_resource" not in allowed("no dogs, and put it live")
    call("edit_resource", find="ten", replace="nine")
    assert "publish_resource" in allowed("no dogs, and put it live")


def test_a_number_in_several_places_may_be_replaced_unless_one_is_named(allowed, build):
    build.page("Ferry", "<p>Our phone is 030 123 456.</p>")
    build.chunk("Footer", "<p>Phone 030 123 456</p>")
    assert {"replace_text", "correct_sentence"} <= allowed("phone is 030 999 000").keys()
    assert "replace_text" not in allowed("footer phone is 030 999 000")


def test_a_replacement_is_narrowed_only_as_the_message_says(allowed):
    assert not allowed("cats for dogs everywhere")["replace_text"] & {"parent", "language"}
    narrowed = allowed("cats for dogs everywhere below Shop, in English")["replace_text"]
    assert {"parent", "language"} <= narrowed


def test_find_and_replace_come_back_after_a_call_and_a_search_is_made_once(allowed):
    first = allowed("dogs must stay outside")
    assert ("append" in first["edit_resource"], "find" in first["edit_resource"]) == (True, False)
    second = allowed("dogs must stay outside", {"find_sentences": {"query": "map"}})
    assert "find" in second["edit_resource"]
    assert ("find_sentences" in first, "find_sentences" in second) == (True, False)


def test_a_question_allows_no_write(allowed):
    tools = allowed("are dogs welcome everywhere on a new page that is live")
    assert not tools.keys() & {*RULED, "edit_resource"}
    assert "get_resource_detail" in tools


def test_a_question_with_its_sentences_starts_with_no_search(allowed):
    ToolRecord.objects.filter(name="publish_resource").update(deferred=True)
    searches = {"search_tools", "get_resources"}
    ToolRecord.objects.filter(name__in=searches).update(enabled=True, is_default=True)
    assert not allowed("are dogs welcome").keys() & searches
    assert allowed("which pages on dogs are drafts").keys() >= searches
    assert allowed("are zebras kept").keys() >= searches


def test_a_phone_number_is_replaced_without_the_words_around_it(allowed, model, build):
    build.page("Ferry", "<p>Phone: 030 123 456</p>")
    allowed("phone is 030 999 000 everywhere")
    steps = model.requests[-1]["response_format"]["json_schema"]["schema"]["anyOf"]
    [arguments] = filter(None, (step["properties"].get("replace_text") for step in steps))
    terms = [arguments["properties"][name]["enum"] for name in ("find", "replace")]
    assert terms == [["030 123 456"], ["030 999 000"]]


def test_a_new_number_leaves_the_rest_of_its_sentence_alone(allowed, model):
    allowed("opening is at 9")
    steps = model.requests[-1]["response_format"]["json_schema"]["schema"]["anyOf"]
    *__, arguments = filter(None, (step["properties"].get("correct_sentence") for step in steps))
    assert arguments["properties"] == {
        "sentence": {"enum": ["We open at ten o'clock."]},
        "corrected": {"enum": ["We open at 9 o'clock."]},
    }


def test_a_new_number_is_not_appended_unless_the_message_says_add(allowed):
    assert "append" not in allowed("opening is at 9")["edit_resource"]
    assert "append" in allowed("add that the shop opens at 9")["edit_resource"]


def test_an_image_can_be_changed_only_if_one_was_found(allowed, agent, editor):
    agent.attachments.create(tool=ToolRecord.objects.get(name="edit_image"))
    for right in ("filer.can_use_directory_listing", "filer.change_file"):
        assign_perm(right, editor)
    assert "edit_image" not in allowed("dogs must stay outside")
    assert "edit_image" in allowed("zebras")


def test_a_new_heading_cannot_become_the_title(allowed):
    assert "edit_resource" not in allowed("shop heading: Welcome")
    assert "edit_resource" in allowed("add a heading to the shop: Welcome")


def test_nothing_is_ruled_out_for_a_short_reply(allowed, model, editor, agent):
    model.script(ANSWER)
    conversation = api.ask("publish it", user=editor, agent=agent).conversation
    assert allowed("the shop one", conversation=conversation).keys() >= RULED


def test_nothing_is_ruled_out_in_a_language_whose_words_are_unknown(allowed):
    with override("es"):
        assert allowed("publicar Shop en todas partes").keys() >= RULED


def test_nothing_is_ruled_out_for_an_agent_that_cannot_correct_a_sentence(allowed, agent):
    agent.attachments.filter(tool__name="correct_sentence").delete()
    tools = allowed("dogs must stay outside")
    assert "replace_text" in tools
    assert "find" in tools["edit_resource"]
