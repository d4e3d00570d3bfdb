"""What is written is what the card showed, no write breaks a page, and an undo harms nobody."""

import pytest
from cms.api import add_plugin, create_page_content
from cms.models import CMSPlugin, Page, PagePermission
from cms.signals import urls_need_reloading
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from djangocms_text.models import Text
from djangocms_versioning.signals import pre_version_operation

from aitools import api
from aitools.calls.approval import Decision
from aitools.cms.compat.versions import VERSIONED_ADDRESSES
from aitools.runs.lifecycle import correct_call, decide_run
from tests.cms import components
from tests.cms.plugins.trees import layout
from tests.cms.site import bodies, slot, states, texts, version, visit
from tests.pluginapp.models import Notice

PAGE = {"resource": "Page"}
FOUR = ["<p>One</p>", "<p>Two</p>", "<p>Three</p>", "<p>Four</p>"]


@pytest.fixture
def editor(make_user):
    return make_user("editor", is_superuser=True)


def open_gaps(page, state):
    """Positions 1, 3, 4, 5, as after a block was deleted while an Add form was open."""
    later = CMSPlugin.objects.filter(placeholder=slot(page, state), position__gt=1)
    for plugin in later.order_by("-position"):
        later.filter(pk=plugin.pk).update(position=F("position") + 1)


class TestWhatIsWritten:
    @pytest.mark.parametrize("state", ["published", "draft"])
    def test_gaps_in_positions_do_not_shift_an_address(self, state, build, call, propose, approve):
        page = build.page("Page", *FOUR, publish=state == "published")
        open_gaps(page, state)
        run = propose(("remove_plugin", {**PAGE, "blocks": ["content:2"]}))
        assert "Two" in run.calls.get().preview[0]["before"]
        approve(run)
        open_gaps(page, "draft")
        call("move_plugin", **PAGE, block="content:3", before="content:2")
        call("replace_text", find="Three", replace="3")
        assert layout(page) == ["One", "Four", "3"]

    def test_a_twin_that_takes_a_blocks_place_is_a_conflict(self, build, propose, approve):
        page = build.page("Page", "<p>Same</p>", "<p>Same</p>", publish=False)
        run = propose(("remove_plugin", {**PAGE, "blocks": ["content:1"]}))
        slot(page).move_plugin(texts(page)[1], 1)
        assert approve(run)[0].status == "conflict"

    def test_a_draft_that_a_colleague_only_opens_is_no_conflict(self, build, propose, approve):
        page = components.landing(build, "Page")
        run = propose(("edit_resource", {**PAGE, "find": "Get a quote", "replace": "Ask"}))
        build.edit(page)
        assert approve(run)[0].status == "succeeded"

    def test_nesting_is_part_of_what_is_published(self, build, propose, approve):
        page = build.page("Page", publish=False)
        row = add_plugin(slot(page), "RowPlugin", "en")
        column = add_plugin(slot(page), "ColumnPlugin", "en", target=row)
        text = add_plugin(slot(page), "TextPlugin", "en", target=column, body="Hi")
        build.publish(page)
        build.edit(page, title="Page")
        add_plugin(slot(page), "TextPlugin", "en", body="New")
        run = propose(("publish_resource", {"resources": ["Page"]}))
        text, row = texts(page)[0], slot(page).get_plugins().first()
        CMSPlugin.objects.filter(pk=text.pk).update(parent=row)
        assert approve(run)[0].status == "conflict"
        again = propose(("publish_resource", {"resources": ["Page"]})).calls.get(status="waiting")
        [moved] = [each for each in again.get_preview() if "Moved" in each.label]
        assert ("Column" in moved.before, "Row" in moved.after) == (True, True)

    def test_an_edit_between_the_check_and_the_publish_is_a_conflict(self, build, propose, approve):
        page = build.page("Page", "<p>Shown</p>", publish=False)
        run = propose(("publish_resource", {"resources": ["Page"]}))

        def edit(**kwargs):
            Text.objects.update(body="<p>Unseen</p>")

        pre_version_operation.connect(edit)
        try:
            assert approve(run)[0].status == "conflict"
        finally:
            pre_version_operation.disconnect(edit)
        assert states(page) == ["draft"]

    def test_a_translation_of_a_text_that_has_changed_is_a_conflict(self, build, propose, approve):
        page = build.page("Page", "<p>Open at 9</p>")
        text = {"block": "content:1", "html": "<p>Ab 9 Uhr</p>"}
        run = propose(
            ("translate_resource", {**PAGE, "language": "de", "title": "Seite", "texts": [text]})
        )
        build.edit(page, "<p>Open at 10</p>")
        assert (approve(run)[0].status, states(page, "de")) == ("conflict", [])

    def test_a_stored_frame_stays_or_its_loss_is_shown_and_undone(self, build, call, take_back):
        page, frame = build.page("Page", "x", "y"), '<iframe src="/map"></iframe>'
        for text, words in zip(texts(page, "published"), ["Teh map", "Other"], strict=True):
            Text.objects.filter(pk=text.pk).update(body=f"<p>{words}</p>{frame}")
        call("edit_resource", **PAGE, find="Teh", replace="The")
        assert bodies(page) == [f"<p>The map</p>{frame}", f"<p>Other</p>{frame}"]
        bold = call("edit_resource", **PAGE, find="map", replace="<b>map</b>")
        [change] = bold.get_changes()
        assert frame in change.before and frame not in change.after and "<iframe>" in change.note
        assert take_back(bold) is None
        assert bodies(page)[0] == f"<p>The map</p>{frame}"

    def test_a_stored_frame_lets_no_new_markup_past_the_sanitiser(self, build, call):
        page, old = build.page("Page", "x"), '<p><a href="/a/">A</a></p><iframe></iframe>'
        Text.objects.update(body=old)
        call("edit_resource", **PAGE, content=old.replace("/a/", "javascript:alert(1)"))
        assert "javascript" not in bodies(page)[0]

    def test_a_match_stays_unticked_after_a_correction(self, build, editor, propose, approve):
        page = build.page("Page", "<p>Acme Ltd, Acme, Acme</p>")
        run = propose(("replace_text", {"find": "Acme", "replace": "Acme Ltd"}))
        key = run.calls.get().preview[0]["key"]
        correct_call(run.calls.get(), {"find": "Acme", "replace": "Apex"}, user=editor)
        decide_run(run, user=editor, decisions=[Decision(run.calls.get().pk, True, unticked=[key])])
        approve(run)
        assert bodies(page) == ["<p>Apex Ltd, Acme, Apex</p>"]

    def test_a_match_that_is_added_later_is_not_called_unticked(self, build, propose, approve):
        build.page("Page", "<p>cat</p>")
        run = propose(("replace_text", {"find": "cat", "replace": "dog"}))
        later = build.page("Later", "<p>cat</p>")
        result = approve(run)[0].result
        assert (result["added_since_the_card"], "unticked" in result) == (1, False)
        assert states(later) == ["published"]

    def test_unpublishing_an_apphook_reloads_the_addresses(self, blog, about, call):
        heard = []

        def listen(**kwargs):
            heard.append(True)

        urls_need_reloading.connect(listen)
        call("unpublish_resource", resources=["About us"])
        assert heard == []
        call("unpublish_resource", resources=["Blog"])
        urls_need_reloading.disconnect(listen)
        assert heard == [True]

    def test_a_move_names_the_real_addresses_in_each_language(self, build, call):
        shop = build.translation(build.page("Shop"), "de", "Laden")
        page = build.translation(build.page("Page"), "de", "Seite")
        build.edit(page, title="Renamed")
        if hasattr(version(page).content, "slug"):
            build.edit(page, slug="renamed")
        change, redirects = call("move_resource", resource=page.pk, parent=shop.pk).get_changes()
        assert redirects.label.endswith("Redirects")
        assert "English: /en/shop/page/, number 1 in its menu" in change.after
        assert "German: /de/laden/seite/" in change.after
        assert all(isinstance(visit(path), str) for path in ("/en/shop/page/", "/de/laden/seite/"))

    @pytest.mark.parametrize("names", [["Child"], ["Child", "Page"]])
    def test_a_child_gets_no_warning_if_its_parent_goes_live_too(self, names, build, propose):
        build.page("Child", parent=build.page("Page", publish=False), publish=False)
        card = propose(("publish_resource", {"resources": names})).calls.get().preview
        assert ("page above" in str(card)) == (names == ["Child"] and VERSIONED_ADDRESSES)


class TestNoWriteBreaksAPage:
    def test_a_write_that_does_not_render_is_rolled_back(self, build, call):
        page = build.page("Page", "<p>Intro</p>")
        fields = {"headline": "Party", "guests": 0}
        refused = call("add_plugin", **PAGE, type="Notice", fields=fields, expect="failed").result
        assert refused["failed"] == [
            {"block": "content:2", "type": "NoticePlugin", "error": "ZeroDivisionError"}
        ]
        assert (states(page), Notice.objects.count()) == (["published"], 0)

    def test_a_broken_draft_can_be_edited_and_mended_but_not_published(self, build, call):
        page = build.page("Page", "<p>Intro</p>", publish=False)
        row = add_plugin(slot(page), "RowPlugin", "en")
        add_plugin(slot(page), "NoticePlugin", "en", target=row, headline="Party", guests=0)
        call("edit_resource", **PAGE, find="Intro", replace="Hello")
        refusal = call("publish_resource", resources=["Page"], expect="failed").result["error"]
        assert "Notice “Party” (content:3) does not render" in refusal
        call("change_plugin", **PAGE, block="content:3", fields={"guests": 4})
        call("publish_resource", resources=["Page"])
        assert "Hello" in visit("/en/page/")

    def test_a_chunk_cannot_be_placed_inside_itself(self, build, call):
        first, second, third = (build.chunk(name, "<p>Hi</p>") for name in "ABC")
        build.place(second, first)
        call("add_plugin", chunk="B", type="Alias", fields={"alias": "C"})
        for name in "AC":
            refused = call(
                "add_plugin", chunk="C", type="Alias", fields={"alias": name}, expect="failed"
            )
            assert "inside itself" in refused.result["error"]
        assert states(third) == ["published"]

    def test_a_type_that_is_not_installed_is_named_and_stops_nothing_else(self, build, call):
        live, draft = (
            build.page("Live", "<p>cat</p>"),
            build.page("Page", "<p>cat</p>", publish=False),
        )
        for holder in (slot(live, "published"), slot(draft)):
            CMSPlugin.objects.create(
                placeholder=holder, plugin_type="GonePlugin", language="en", position=2
            )
        [read] = call("get_resource_detail", resources=["Live"]).result["results"]
        assert "not installed" in read["blocks"][1]["note"]
        result = call("replace_text", find="cat", replace="dog").result
        assert (bodies(draft), result["skipped"][0]["in"]) == (["<p>dog</p>"], "Live (English)")
        assert "GonePlugin (not installed)" in result["not_searched"]

    def test_a_slug_is_transliterated_and_never_another_views(self, call):
        made = call("create_resource", resources=[{"title": "Контакты"}, {"title": "Admin"}])
        assert [each["path"] for each in made.result["created"]] == ["/kontakty/", "/admin-2/"]
        refused = call("edit_resource", resource="Admin", slug="admin", expect="failed")
        assert "something else" in refused.result["error"]

    def test_an_edit_by_hand_cannot_land_on_a_draft_that_has_gone_live(
        self, build, client, monkeypatch
    ):
        page = build.page("Page", publish=False)
        notice = add_plugin(slot(page), "NoticePlugin", "en", headline="Shown")
        # The view has checked that it is a draft, and validates its form when the publish lands.
        monkeypatch.setattr(Notice, "clean", lambda self: build.publish(page))
        client.force_login(build.author)
        url = reverse("admin:cms_placeholder_edit_plugin", args=[notice.pk])
        answer = client.post(f"{url}?cms_path=/en/", {"headline": "Unseen", "guests": 1})
        assert (answer.status_code, Notice.objects.get().headline) == (403, "Shown")


class TestUndo:
    @pytest.mark.parametrize("in_a_later_draft", [False, True])
    def test_a_block_is_never_found_by_its_text(self, in_a_later_draft, build, call, take_back):
        page = build.page("Page", *FOUR)
        made = call("edit_resource", **PAGE, block="content:2", content="<p>Sold out</p>")
        if in_a_later_draft:
            build.publish(page)
        build.edit(page, "<p>Back in May</p>", index=1)
        build.edit(page, "<p>Sold out</p>", index=3)
        assert "changed since" in take_back(made)
        assert layout(page) == ["One", "Back in May", "Three", "Sold out"]

    def test_a_block_is_found_again_in_a_later_draft_wherever_it_is(self, build, call, take_back):
        page = build.page("Page", "<p>Same</p>", "<p>Old</p>", "<p>Same</p>")
        made = call("edit_resource", **PAGE, find="Old", replace="Same")
        build.publish(page)
        build.edit(page)
        slot(page).move_plugin(texts(page)[1], 3)
        assert take_back(made) is None
        assert layout(page) == ["Same", "Same", "Old"]

    def test_a_removed_block_that_is_back_is_not_doubled(self, build, call, take_back):
        page = build.page("Page", *FOUR)
        made = call("remove_plugin", **PAGE, blocks=["content:2"])
        version(page).archive(build.author)
        build.edit(page)
        assert "changed since" in take_back(made)
        assert layout(page) == ["One", "Two", "Three", "Four"]

    def test_a_colleagues_archived_translation_stays(self, build, call, take_back):
        page = build.translation(
            build.page("Page", "<p>Hi</p>"), "de", "Seite", "<p>Hallo</p>", publish=False
        )
        version(page, "draft", "de").archive(build.author)
        made = call("translate_resource", **PAGE, language="de", title="Meine")
        assert take_back(made) is None
        assert (states(page, "de"), bodies(page, "archived", "de")) == (
            ["archived"],
            ["<p>Hallo</p>"],
        )

    def revert(self, page, build):
        version(page).archive(build.author)
        version(page, "archived").copy(build.author)

    @pytest.mark.parametrize(
        "by_hand",
        [
            revert,
            lambda self, page, build: page.move_page(Page.objects.first(), "last-child"),
            lambda self, page, build: page.move_page(Page.objects.first(), "left"),
            lambda self, page, build: page.update(login_required=True),
            lambda self, page, build: PagePermission.objects.create(
                page=page, user=build.author, can_view=True
            ),
            lambda self, page, build: build.page(
                "Other", f'<a data-cms-href="cms.page:{page.pk}">x</a>'
            ),
            lambda self, page, build: create_page_content(
                "de", "Neu", page, created_by=build.author
            ),
        ],
    )
    def test_a_page_that_a_colleague_has_built_on_stays(
        self, by_hand, about, build, call, take_back
    ):
        made = call("create_resource", resources=[{"title": "New", "content": "Hi"}])
        page = Page.objects.get(pk=made.result["created"][0]["id"])
        by_hand(self, page, build)
        assert take_back(made) is not None
        assert bodies(page) == ["<p>Hi</p>"]

    @pytest.mark.parametrize("way_back", ["button", "undo"])
    def test_it_says_what_is_live_and_one_click_restores_the_site(
        self, way_back, build, call, editor, take_back
    ):
        page = build.page("Page", "<p>cat</p>")
        replaced = call("replace_text", find="cat", replace="dog")
        published = call("publish_resource", resources=["Page"])
        undone = api.undo(replaced, user=editor)
        assert "Visitors still see" in undone.result["note"] and "dog" in visit("/en/page/")
        if way_back == "button":
            offer = undone.get_changes()[0].publish
            call(offer["tool"], **offer["arguments"])
        else:
            assert take_back(published) is None
        assert "cat" in visit("/en/page/") and "draft" not in states(page)

    def test_its_queries_grow_in_line_with_the_blocks(self, build, call, take_back):
        counts = []
        for size in (2, 4, 8):
            build.page(f"Page {size}", *["<p>cat</p>"] * size)
            made = call("replace_text", find="cat", replace="dog", parent=f"Page {size}")
            with CaptureQueriesContext(connection) as queries:
                assert take_back(made) is None
            counts.append(len(queries))
        assert counts[2] - counts[1] <= 2 * (counts[1] - counts[0]) + 2


def test_one_call_changes_a_phone_number_everywhere(blog, build, call, propose, approve):
    old, new = components.PHONE, "030 23125 200"
    page = components.landing(build)
    build.chunk("Footer", f'<p><a href="tel:+493023125100">{old}</a></p>', static_code="footer")
    post = components.post(build, "News", f"<p>Ring {old}.</p>", abstract=f"<p>{old}</p>")
    run = propose(("replace_text", {"find": old, "replace": new}))
    ticks = [each for each in run.calls.get().get_preview() if each.key]
    assert f"Call {new}\ntel:+493023125200" in [each.after for each in ticks] and len(ticks) == 5
    [done] = approve(run)
    assert "skipped" not in done.result
    for offer in {str(each.publish): each.publish for each in done.get_changes()}.values():
        call(offer["tool"], **offer["arguments"])
    assert (states(page)[-1], states(post)[-1]) == ("published", "published")
    for path in ("/en/kitchens/", "/en/blog/", "/en/blog/news/"):
        assert (
            new in visit(path) and "23125 100" not in visit(path) and "23125100" not in visit(path)
        )
