import json

import pytest
from guardian.shortcuts import assign_perm

from aitools import api
from aitools.models import Agent, ToolRecord
from aitools.testing import calls, say
from tests.cms.site import bodies, version

OPENING = "We open at ten o'clock."


def correction(sentence, corrected):
    return "correct_sentence", {"sentence": sentence, "corrected": corrected}


@pytest.fixture
def correct(call):
    def make(sentence, corrected, **options):
        return call("correct_sentence", sentence=sentence, corrected=corrected, **options)

    return make


@pytest.fixture
def chat(model, editor, agent, approve):
    """chat(message, sentence, corrected) returns the approved call."""

    def ask(message, *texts):
        model.script(calls(correction(*texts)), say("Done."))
        return approve(api.ask(message, user=editor, agent=agent))[-1]

    return ask


def test_only_the_differing_words_are_stored_and_it_can_be_undone(correct, shop, take_back):
    [before] = bodies(shop, "published")
    correct(OPENING, "We open at nine o'clock.")
    made = correct("See the map of the harbour.", "See the plan of the harbour.")
    assert bodies(shop) == [before.replace("ten", "nine").replace(">map", ">plan")]
    assert take_back(made) is None
    assert bodies(shop) == [before.replace("ten", "nine")]


def test_a_deleted_sentence_leaves_no_space_behind(correct, shop):
    correct("Dogs are welcome.", "")
    assert bodies(shop)[0].endswith("</a>.</p>")


def test_a_title_is_told_from_the_same_word_in_the_text(chat, build):
    page = build.page("Delivery", "<h2>Delivery</h2><p>Delivery is free.</p>")
    chat("rename delivery to Shipping", "Delivery", "Shipping")
    assert version(page).content.title == "Shipping"
    assert bodies(page) == ["<h2>Delivery</h2><p>Delivery is free.</p>"]


def test_a_heading_is_told_from_the_same_words_before_it(chat, build):
    page = build.page("Shop", "<p>Gifts are wrapped.</p><h2>Gifts</h2>")
    chat("heading gifts: Presents", "Gifts", "Presents")
    assert bodies(page) == ["<p>Gifts are wrapped.</p><h2>Presents</h2>"]


def test_of_two_places_the_one_that_was_shown_is_changed(chat, correct, build, model):
    page = build.page("Ferry", "<p>Call us.</p>")
    chunk = build.chunk("Footer", "<p>Call us.</p>")
    refused = correct("Call us.", "Write.", expect="failed").result
    assert [each["kind"] for each in refused["candidates"]] == ["page", "chunk"]
    chat("footer: write, not call", "Call us.", "Write to us.")
    assert '(also in ["Ferry (English)"])' in model.requests[0]["messages"][-1]["content"]
    assert (bodies(chunk), version(page)) == (["<p>Write to us.</p>"], None)


def test_a_link_follows_the_number_that_it_shows(correct, build):
    page = build.page("Ferry", '<p>Call <a href="tel:0301234567">030 1234567</a>.</p>')
    correct("Call 030 1234567.", "Call 030 7654321.")
    assert bodies(page) == ['<p>Call <a href="tel:0307654321">030 7654321</a>.</p>']


@pytest.mark.parametrize(
    ("sentence", "corrected", "told"),
    [
        ("Dogs are", "Cats are", "Call edit_resource"),
        ("Cats purr.", "Cats nap.", "Call get_resources"),
        (OPENING, OPENING, "Nothing would change"),
    ],
)
def test_a_refusal_says_what_to_do(correct, shop, sentence, corrected, told):
    assert told in correct(sentence, corrected, expect="failed").result["error"]
    assert version(shop) is None


def test_it_needs_the_right_to_change_that_content(correct, shop, make_user):
    user = make_user("other", "cms.view_page", "djangocms_alias.change_aliascontent")
    assert correct(OPENING, "Closed.", user=user, expect=None).status != "succeeded"
    assert version(shop) is None


def test_edit_resource_needs_no_resource_for_a_text_in_one_place(call, shop, build):
    call("edit_resource", find="Dogs", replace="Cats")
    assert "Cats are welcome" in bodies(shop)[0]
    build.page("Pets", "<p>Cats nap.</p>")
    refused = call("edit_resource", find="Cats", replace="Owls", expect="failed").result
    assert [each["title"] for each in refused["candidates"]] == ["Shop", "Pets"]
    assert "with resource" in call("edit_resource", title="X", expect="failed").result["error"]


def test_an_edit_of_the_wrong_page_names_the_right_one(call, shop, about):
    arguments = {"resource": "About us", "find": "Dogs", "replace": "Cats"}
    refused = call("edit_resource", **arguments, expect="failed").result
    assert "Call it again" in refused["error"]
    assert [each["title"] for each in refused["found_in"]] == ["Shop"]


def test_leaving_out_the_resource_does_not_get_past_a_rule(editor, shop):
    agent = Agent.objects.create(name="Narrow")
    record = ToolRecord.objects.get(name="edit_resource")
    agent.attachments.create(tool=record, rules={"resource": {"allowed": ["News"]}})
    assign_perm("aitools.use_agent", editor, agent)
    arguments = {"find": "Dogs", "replace": "Cats"}
    assert api.call_tool("edit_resource", arguments, user=editor, agent=agent).status == "failed"
    assert version(shop) is None


def test_a_forced_choice_is_among_the_sentences_that_were_shown(
    model, configure, settings, editor, agent, shop, approve
):
    def choices(request):
        steps = request["response_format"]["json_schema"]["schema"]["anyOf"]
        tools = {name: spec for step in steps for name, spec in step["properties"].items()}
        return (
            tools.get("correct_sentence", {}).get("properties", {}).get("sentence", {}).get("enum")
        )

    provider = settings.AITOOLS["PROVIDERS"]["default"] | {"API": "chat", "FORCE_CHOICE": True}
    configure(PROVIDERS={"default": provider})
    step = json.dumps(dict([correction("Dogs are welcome.", "Cats are welcome.")]))
    model.script(say(step), say('{"answer": "Done."}'), say('{"answer": "Which?"}'))
    run = api.ask("cats, not dogs", user=editor, agent=agent)
    approve(run)
    api.ask("no, owls", user=editor, conversation=run.conversation)
    assert "Cats are welcome." in bodies(shop)[0]
    assert list(map(choices, model.requests)) == [
        ["Dogs are welcome."],
        None,
        ["Cats are welcome."],
    ]
