"""A card flags a link that came from neither the user nor the site."""

import pytest

from aitools import api
from aitools.models import ToolRecord
from aitools.testing import calls


@pytest.fixture
def note_on(editor, about, model):
    def propose(html, message="Add a link."):
        ToolRecord.objects.filter(name="edit_resource").update(is_default=True)
        model.script(calls(("edit_resource", {"resource": "About us", "append": html})))
        return api.ask(message, user=editor).calls.get(status="waiting").preview[0]["note"]

    return propose


def link(address):
    return f'<p><a href="{address}">More</a></p>'


@pytest.mark.parametrize(
    ("html", "message", "flagged"),
    [
        (link("https://wood.example/oak"), "Add a link.", "https://wood.example/oak"),
        (link("https://w&#111;od.example/"), "Add a link.", "https://wood.example/"),
        (link("https://wood.example/"), "Link to plywood.example", "https://wood.example/"),
        (link("https://wood.example/?a=1"), "Link to wood.example", "https://wood.example/?a=1"),
        (link("/en/no-such-page/"), "Add a link.", "/en/no-such-page/"),
        (link("mailto:a@wood.example"), "Add a link.", "mailto:a@wood.example"),
        ('<p><img src="https://x.example/a.png"></p>', "A picture.", "https://x.example/a.png"),
        ("<p>See https://wood.example/oak.</p>", "Add a link.", "https://wood.example/oak"),
    ],
)
def test_a_made_up_address_is_flagged(note_on, html, message, flagged):
    assert note_on(html, message).endswith(f"neither you nor the site: {flagged}")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("https://www.wood.example/", "Link to Wood.example, please."),
        ("https://wood.example/?a=1&amp;b=2", "Link to (https://wood.example/?a=1&b=2)."),
        ("mailto:a@wood.example", "Add a@wood.example"),
        ("/en/about-us/", "Add a link."),
    ],
)
def test_an_address_of_the_user_or_of_a_page_is_not(note_on, address, message):
    assert note_on(link(address), message) == ""


def test_a_link_that_another_page_has_is_known_only_as_a_whole(note_on, build):
    build.page("Partners", link("https://wood.example/oak?a=1&amp;b=2"))
    assert note_on(link("https://wood.example/oak?a=1&amp;b=2")) == ""
    assert "neither you nor the site" in note_on(link("https://wood.example/oak"))


def test_a_flagged_card_can_be_approved(propose, approve, about):
    run = propose(("edit_resource", {"resource": "About us", "append": link("https://x.example")}))
    assert [each.status for each in approve(run)] == ["succeeded"]


def test_a_colleagues_link_is_not_flagged_for_publishing(propose, build, about):
    build.edit(about, "".join(link(f"https://wood.example/{number}") for number in range(30)))
    run = propose(("publish_resource", {"resources": ["About us"]}))
    assert "neither" not in str(run.calls.get().preview)
