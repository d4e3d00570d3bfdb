import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from aitools import ToolContext, api
from aitools.chat.steps import ToolLine
from aitools.cms.content.documents import Document
from aitools.cms.grounding import candidates
from aitools.cms.grounding.find import FindSentences
from aitools.cms.grounding.sentences import sentences_of
from aitools.models import ToolRecord
from aitools.testing import fail, say
from tests.builtin.similarity.conftest import local_model  # noqa: F401

# ruff: noqa: F811

OPENING = "We open at ten o'clock."


@pytest.fixture
def found(editor):
    def find(query, user=editor, **page):
        result = FindSentences().run({"query": query}, ToolContext(user=user, page=page))
        return [each["text"] for each in result["sentences"]]

    return find


@pytest.fixture
def told(model, editor, agent):
    def ask(message):
        model.script(say("Yes."))
        api.ask(message, user=editor, agent=agent)
        return model.requests[-1]["messages"][-1]["content"]

    return ask


def test_a_text_is_cut_where_a_person_would_cut_it(build):
    page = build.page(
        "Fair",
        "<h2>Come. Stay.</h2><p>It starts on 3. May with Dr. Oak. Bring 2.5 kg!<br>Or not</p>"
        "<table><tbody><tr><td>Ticket</td><td>€4</td></tr></tbody></table>",
    )
    assert [(each.role, each.text) for each in sentences_of(Document.load(page, "en"))] == [
        ("title", "Fair"),
        ("heading", "Come. Stay."),
        ("text", "It starts on 3. May with Dr. Oak."),
        ("text", "Bring 2.5 kg!"),
        ("text", "Or not"),
        ("text", "Ticket €4"),
    ]


@pytest.mark.parametrize("message", ["we open at nine now", "opening is at 9", "shop oepn at 9"])
def test_news_and_slips_find_the_sentence(found, shop, about, message):
    assert found(message)[0] == OPENING


def test_a_message_about_nothing_on_the_site_finds_nothing(told, shop):
    assert "No sentence of the site was found" in told("zebras")


def test_the_language_of_the_message_comes_first(found, build):
    page = build.page("Bus", "<p>The bus stops at the gate.</p>")
    build.translation(page, "de", "Bus", "<p>Der Bus hält am Tor.</p>")
    assert found("the bus is late")[0] == "The bus stops at the gate."
    assert found("der bus kommt spät")[0] == "Der Bus hält am Tor."
    assert found("bus, in german")[0] == "Der Bus hält am Tor."


def test_a_named_page_the_open_page_and_the_selection_are_favoured(found, build):
    build.page("Ferry", "<p>A ticket costs €4.</p>")
    museum = build.page("Museum", "<p>A ticket costs €9. Hats stay outside.</p>")
    here = {"target": f"cms.page:{museum.pk}", "language": "en"}
    assert found("ticket is 5")[0] == "A ticket costs €4."
    assert found("musuem ticket is 5")[0] == found("ticket is 5", **here)[0] == "A ticket costs €9."
    assert found("shorter", **here, selection="Hats stay")[0] == "Hats stay outside."


def test_a_new_number_does_not_lead_to_where_it_happens_to_stand(found, about, build):
    build.page("Fair", "<p>It starts on 15 May.</p>")
    assert found("15 people")[0] == "We are 12 people."


def test_a_named_part_of_a_named_page_beats_the_words_of_the_new_text(found, build):
    build.page("Ferry", "<h2>Across the lake</h2><p>Boats leave hourly.</p>")
    build.page("Museum", "<h2>Old boats</h2>")
    heading = found("ferry headline: Boats for all")
    assert (heading[0], "Boats leave hourly." in heading) == ("Across the lake", False)
    assert found("the ferry should be called Boats") == ["Ferry"]


def test_the_first_and_the_last_of_a_page_are_told_apart(found, build):
    build.page("Ferry", "<h2>Times</h2><h2>Fares</h2><h2>Ferry rules</h2>")
    assert found("ferry, top heading: When") == ["Times"]
    assert found("ferry times, heading at the bottom: Rules") == ["Ferry rules"]


def test_an_errand_is_about_no_sentence_unless_it_quotes_one(found, build):
    build.page("Ferry", "<p>Book a cabin today.</p><p>Tickets are sold on board.</p>")
    assert found("please print some tickets") == []
    assert found("book a cabin -> book a berth")[0] == "Book a cabin today."


def test_the_likeliest_sentence_stands_next_to_the_message(told, build):
    build.page("Ferry", "<p>A ticket for a day and a night is €6.</p><p>A day ticket costs €4.</p>")
    lines = told("night and day ticket 7").splitlines()
    assert [line[-4:-2] for line in lines if line.startswith("- ")] == ["€4", "€6"]


def test_the_model_gets_the_sentences_and_the_prefix_stays(told, model, shop, build):
    chunk = build.chunk("Banner", "<p>Free coffee on Mondays.</p>")
    assert f'In "Shop" (page:{shop.pk}, en):\n- "{OPENING}"' in told("we open at nine now")
    first = model.requests[-1]
    assert f'(chunk:{chunk.pk}, en):\n- "Free coffee on Mondays."' in told("coffee on Fridays")
    second = model.requests[-1]
    assert (first["tools"], first["messages"][:-1]) == (second["tools"], second["messages"][:-1])


def test_the_call_is_logged_and_the_panel_names_the_pages(model, editor, agent, shop):
    model.script(say("Yes."))
    call = api.ask("are dogs welcome", user=editor, agent=agent).calls.get()
    assert (call.source, call.targets) == ("context", [f"cms.page:{shop.pk}"])
    assert (ToolLine(call).label, ToolLine(call).subject) == ("Looked at the site", "Shop")


def test_it_finds_only_what_the_user_may_see(found, make_user, build):
    build.page("Shop", "<p>Dogs are welcome.</p>")
    build.chunk("Banner", "<p>Dogs get a biscuit.</p>")
    assert len(found("dogs")) == 2
    assert found("dogs", user=make_user("reader", "cms.view_page")) == ["Dogs are welcome."]


@pytest.mark.parametrize("tool", ["find_sentences", "get_resource_detail"])
def test_it_keeps_out_of_excluded_pages(told, shop, set_config, tool):
    set_config(tool, exclude=[shop.pk])
    assert "Dogs are" not in told("are dogs welcome")


def test_a_rule_and_a_kill_switch_apply(told, agent, shop):
    agent.attachments.filter(as_context=True).update(rules={"language": {"fixed": "de"}})
    assert "No sentence" in told("are dogs welcome")
    ToolRecord.objects.filter(name="find_sentences").update(enabled=False)
    assert "entence" not in told("are dogs welcome")


def test_a_large_site_costs_no_more_queries_and_is_not_read_whole(found, build, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_DOCUMENTS", 1)
    build.page("Ferry", "<p>Bicycles travel free.</p>")
    counts = []
    for number in range(3):
        build.page(f"Filler {number}", "<p>Nothing here.</p>")
        with CaptureQueriesContext(connection) as queries:
            assert found("bicycels cost 2")[0] == "Bicycles travel free."
        counts.append(len(queries))
    assert counts[1] == counts[2]
    # Only a site that is read whole forgives a slip in a word's first letters.
    assert found("bciycles") == []


def test_similarity_finds_other_words_and_keeps_to_exclude(
    found, told, build, local_model, set_config
):
    page = build.page("Visit", "<p>Dogs are welcome. The cafe sells cake.</p>")
    assert found("can I bring my puppy")[0] == "Dogs are welcome."
    set_config("find_sentences", exclude=[page.pk])
    assert "Dogs" not in told("can I bring my puppy")


def test_the_words_decide_when_the_embedding_model_is_missing(found, shop, configure, model):
    configure(EMBEDDINGS={"MODEL": "none", "PROVIDER": "default"})
    model.script(fail(400, "No such model"))
    assert found("dogs") == ["Dogs are welcome."]
