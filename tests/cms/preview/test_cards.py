"""What each kind of card shows on the page."""

from aitools import api
from aitools.models import Call
from tests.cms.components import landing, post
from tests.cms.site import bodies, states


def edit(find, replace, resource="About us"):
    return "edit_resource", {"resource": resource, "find": find, "replace": replace}


def test_an_edit_is_marked_on_both_sides_in_the_real_template(build, propose, approve, show):
    page = build.page("About us", "<h1>Hello</h1><p>We are 12.</p>", "<p>Other</p>")
    build.chunk("Footer", "<p>Since 1987</p>", static_code="footer")
    run = propose(edit("12", "14"))
    after, before = show(run), show(run, "before")
    assert (before.marked, after.marked) == (["We are 12."], ["We are 14."])
    assert after.text == "About us HelloWe are 14.Other Since 1987"
    assert "cms-toolbar" not in after.html
    assert states(page) == ["published"]
    assert approve(run)[0].status == "succeeded"
    assert "We are 14." in bodies(page)[0]
    assert show(run).response.status_code == 404


def test_the_calls_of_one_card_are_shown_together_by_page(build, about, propose, show):
    build.page("Team", "<p>Ada</p>")
    run = propose(edit("12", "14"), edit("Ada", "Eva", "Team"), edit("people", "joiners"))
    assert show(run, "").page.xpath("//option/text()") == ["About us (English)", "Team (English)"]
    assert show(run).marked == ["We are 14\xa0joiners."]
    assert show(run, page=1).marked == ["Eva"]
    assert show(run, page=2).response.status_code == 404
    assert not any(Call.objects.values_list("changes", flat=True))


def test_a_new_title_reaches_the_menu_and_is_marked(about, propose, show):
    run = propose(("edit_resource", {"resource": "About us", "title": "Tom & <Co>"}))
    assert show(run).page.xpath("string(//nav)").strip() == "Tom & <Co>"
    assert show(run).marked == ["Tom & <Co>"]


def test_a_replacement_follows_its_ticks(build, propose, show):
    build.page("One", "<p>Call 555.</p><p>Fax 555.</p>")
    build.page("Two", "<p>Ring 555.</p>")
    run = propose(("replace_text", {"find": "555", "replace": "777"}))
    assert show(run).marked == ["Call 777.", "Fax 777."]
    some = show(run, ticks="010")
    assert some.marked == ["Fax 777."]
    assert "Call 555." in some.text
    assert show(run, page=1, ticks="011").marked == ["Ring 777."]
    assert show(run, page=1, ticks="110").marked == []


def test_added_moved_and_removed_blocks(build, propose, show):
    build.page("Team", "<p>A</p>", "<p>B</p>", "<p>C</p>")
    new = {"type": "TextPlugin", "fields": {"body": "<p>N</p>"}, "before": "content:2"}
    for tool, arguments, before, after, text in [
        ("add_plugin", new, [], ["N"], "ANBC"),
        ("move_plugin", {"block": "content:3", "before": "content:1"}, ["C"], ["C"], "CAB"),
        ("remove_plugin", {"blocks": ["content:2"]}, ["B"], [], "AC"),
    ]:
        run = propose((tool, {"resource": "Team", **arguments}))
        assert (show(run, "before").marked, show(run).marked) == (before, after)
        assert show(run).page.xpath("string(//main)") == text


def test_pages_and_translations_that_do_not_exist_yet(about, propose, show):
    items = [
        {"title": "Shop", "content": "<p>Buy</p>"},
        {"title": "Chairs", "content": "<p>Sit</p>", "parent": "Shop"},
    ]
    run = propose(("create_resource", {"resources": items}))
    assert show(run).page.xpath("string(//main)") == "Buy"
    assert "Sit" in show(run, page=1).marked
    assert show(run, "before").text == "There is no earlier version to show."
    texts = [{"block": "content:1", "html": "<h1>Über uns</h1><p>Wir sind 12.</p>"}]
    german = {"resource": "About us", "language": "de", "title": "Wir", "texts": texts}
    after = show(propose(("translate_resource", german)))
    assert after.page.get("lang") == "de"
    assert "Wir sind 12." in after.marked


def test_publishing_compares_the_draft_with_the_live_page(build, about, propose, show, set_config):
    build.edit(about, "<h1>About us</h1><p>We are 13.</p>")
    set_config("edit_resource", publish=True)
    for step, text in [
        (("publish_resource", {"resources": ["About us"]}), "We are 13."),
        (edit("13", "14"), "We are 14."),
    ]:
        run = propose(step)
        assert (show(run, "before").marked, show(run).marked) == (["We are 12\xa0people."], [text])
    assert states(about) == ["published", "draft"]


def test_two_edits_that_go_live_at_once(about, propose, show, set_config):
    set_config("edit_resource", publish=True)
    run = propose(edit("12", "14"), edit("people", "joiners"))
    assert show(run).marked == ["We are 14\xa0joiners."]
    assert states(about) == ["published"]


def test_an_alias_is_shown_on_a_page_that_has_it(build, about, propose, show):
    footer = build.chunk("Footer", "<p>Since 1987</p>", static_code="footer")
    inner, outer = build.chunk("Hours", "<p>Until 5</p>"), build.chunk("Box", "<p>Visit</p>")
    build.chunk("Spare", "<p>Unused 5</p>")
    build.place(inner, outer)
    build.place(outer, build.page("Contact", "<p>Write to us</p>"))
    for name, find, around, marked in [
        ("Hours", "5", "Write to us", "Until 6"),
        ("Footer", "1987", "people", "Since 6"),
        ("Spare", "5", "", "Unused 6"),
    ]:
        after = show(propose(("edit_chunk", {"name": name, "find": find, "replace": "6"})))
        assert after.marked == [marked]
        assert around in after.text
    build.edit(footer, "<p>Since 1988</p>")
    run = propose(("publish_chunk", {"names": ["Footer"]}))
    assert (show(run, "before").marked, show(run).marked) == (["Since 1987"], ["Since 1988"])
    new = {"chunks": [{"name": "Offer", "content": "<p>Cheap</p>"}]}
    assert "Cheap" in show(propose(("create_chunk", new))).marked


def test_a_component_of_a_landing_page_is_marked(build, editor, propose, show):
    editor.is_superuser = True
    editor.save()
    landing(build)
    run = propose(
        edit("We plan, build", "We draw, build", "Kitchens"), edit("Free", "Sound", "Kitchens")
    )
    assert [text[:12] for text in show(run).marked] == ["We draw, bui", "Sound advice"]


def test_posts_are_shown_in_the_blogs_template(build, blog, editor, propose, show):
    editor.is_superuser = True
    editor.save()
    post(build, "Oak", "<p>It dries for 2 years.</p>")
    run = propose(edit("2", "3", "Oak"))
    assert show(run, "before").marked == ["It dries for 2 years."]
    assert show(run).marked == ["It dries for 3 years."]
    new = {"kind": "post", "title": "Ash", "content": "<p>It bends.</p>"}
    assert "It bends." in show(propose(("create_resource", {"resources": [new]}))).marked


def test_a_block_that_does_not_render_says_so(about, propose, show, monkeypatch):
    run = propose(edit("12", "14"))
    monkeypatch.setattr("djangocms_text.cms_plugins.TextPlugin.render", lambda *args: 1 / 0)
    assert show(run).marked == ["This block does not render."]


def test_a_page_that_has_changed_since_says_so(build, about, propose, show):
    run = propose(edit("12", "14"))
    build.edit(about, "<p>We were 12.</p>")
    assert "has changed since this was proposed" in show(run).text


def test_only_cards_that_change_content_have_the_button(about, editor, propose, client):
    client.force_login(editor)
    for step, has_button in [
        (edit("12", "14"), True),
        (("unpublish_resource", {"resources": ["About us"]}), False),
    ]:
        run = propose(step)
        shown = client.get("/en/admin/aitools-chat/conversation/", {"id": run.conversation_id})
        assert ("Show on the page" in shown.content.decode()) is has_button
        api.decide(run, user=editor, approve=False)
