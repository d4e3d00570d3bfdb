import pytest
from cms.models import Page
from django.contrib.auth.models import Permission
from djangocms_alias.models import Alias, AliasContent, AliasPlugin

from tests.cms.site import bodies, contents, slot, states, version, visit

ORIGINAL = ["<h1>About us</h1><p>We are 12&nbsp;people.</p>"]
EDIT = {"resource": "About us", "find": "12", "replace": "15"}
NEW_PAGE = {"resources": [{"title": "New", "content": "<p>x</p>"}]}


def test_undoing_the_only_edit_leaves_no_draft(about, call, take_back):
    made = call("edit_resource", **EDIT, append="More", title="Us", slug="us")
    assert take_back(made) is None
    assert states(about) == ["published", "archived"]
    assert bodies(about, "archived") == ORIGINAL


def test_undo_keeps_a_colleagues_other_changes(build, about, call, take_back):
    made = call("edit_resource", **EDIT)
    build.edit(about, title="Theirs")
    assert take_back(made) is None
    assert (bodies(about), version(about).content.title) == (ORIGINAL, "Theirs")


def test_undo_refuses_when_the_text_was_changed_since(build, about, call, take_back):
    made = call("edit_resource", **EDIT)
    build.edit(about, "<p>Theirs</p>")
    assert "changed since" in take_back(made)
    assert bodies(about) == ["<p>Theirs</p>"]


def test_undo_of_an_edit_published_by_hand_makes_a_draft(build, about, call, take_back):
    made = call("edit_resource", **EDIT)
    build.publish(about)
    assert take_back(made) is None
    assert bodies(about) == ORIGINAL
    assert "15" in bodies(about, "published")[0]


def test_undo_needs_the_right_now(about, editor, call, take_back):
    made = call("edit_resource", **EDIT)
    editor.user_permissions.remove(Permission.objects.get(codename="change_text"))
    assert "may not change" in take_back(made)


def test_a_turn_of_edits_and_publishes_is_undone_in_reverse(about, call, take_back):
    turn = [call("edit_resource", **EDIT), call("publish_resource", resources=["About us"])]
    turn += [call("edit_resource", resource="About us", slug="us")]
    turn += [call("publish_resource", resources=["About us"])]
    assert visit("/en/about-us/") == 301
    assert [take_back(made) for made in reversed(turn)] == [None] * 4
    assert "12&nbsp;people" in visit("/en/about-us/")
    assert version(about) is None


def test_an_edit_that_published_is_undone_live_and_keeps_the_earlier_draft(
    build, about, call, take_back, set_config
):
    build.edit(about, menu_title="Theirs")
    set_config("edit_resource", publish=True)
    assert take_back(call("edit_resource", **EDIT)) is None
    assert bodies(about, "published") == bodies(about) == ORIGINAL
    assert not version(about, "published").content.menu_title
    assert version(about).content.menu_title == "Theirs"


def test_a_first_publish_is_unpublished(build, call, take_back):
    page = build.page("New", "<p>x</p>", publish=False)
    assert take_back(call("publish_resource", resources=["New"])) is None
    assert (visit("/en/new/"), bodies(page)) == (404, ["<p>x</p>"])


@pytest.mark.parametrize(("publish", "reason"), [(False, "displace"), (True, "published")])
def test_a_publish_is_not_undone_over_a_colleagues_work(
    publish, reason, build, about, call, take_back
):
    call("edit_resource", **EDIT)
    made = call("publish_resource", resources=["About us"])
    build.edit(about, "<p>Theirs</p>")
    if publish:
        build.publish(about)
    before = states(about)
    assert reason in take_back(made)
    assert states(about) == before


def test_an_unpublished_page_comes_back_unless_a_draft_is_in_the_way(build, about, call, take_back):
    assert take_back(call("unpublish_resource", resources=["About us"])) is None
    assert "12&nbsp;people" in visit("/en/about-us/")
    build.edit(about, "<p>Theirs</p>")
    assert "displace" in take_back(call("unpublish_resource", resources=["About us"]))


def test_created_pages_and_chunks_are_removed(about, call, take_back):
    pages = [{"title": "A", "parent": "About us"}, {"title": "B", "parent": "A", "content": "b"}]
    assert take_back(call("create_resource", resources=pages)) is None
    assert take_back(call("create_chunk", chunks=[{"name": "footer", "content": "x"}])) is None
    assert (list(Page.objects.all()), Alias.objects.count()) == ([about], 0)
    assert not any(Page.find_problems())


@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (lambda build, page: build.page("Child", parent=page), "below it"),
        (lambda build, page: build.edit(page, "<p>y</p>"), "changed"),
        (lambda build, page: build.publish(page), "published"),
        (lambda build, page: build.translation(page, "de", "Neu", publish=False), "translated"),
    ],
)
def test_a_created_page_that_has_moved_on_stays(meanwhile, reason, build, call, take_back):
    made = call("create_resource", **NEW_PAGE)
    page = Page.objects.get()
    meanwhile(build, page)
    assert reason in take_back(made)
    assert contents(page).exists()


def test_a_created_chunk_that_is_in_use_stays(build, about, call, take_back):
    build.chunk("Other")
    made = call("create_chunk", chunks=[{"name": "Banner", "content": "x"}])
    build.place(Alias.objects.latest("pk"), about)
    assert "in use" in take_back(made)


@pytest.mark.parametrize("may_delete", [True, False])
def test_a_page_that_was_live_is_deleted_only_with_that_right(may_delete, editor, call, take_back):
    if may_delete:
        editor.user_permissions.add(Permission.objects.get(codename="delete_page"))
    turn = [call("create_resource", **NEW_PAGE), call("publish_resource", resources=["New"])]
    assert [take_back(made) for made in reversed(turn)] == [None, None]
    assert (visit("/en/new/"), Page.objects.exists()) == (404, not may_delete)


def test_an_edit_is_undone_after_its_block_has_shifted(build, call, take_back):
    page = build.page("Page", "<p>x</p>")
    first, second = (call("edit_resource", resource="Page", append=text) for text in "ab")
    assert [take_back(first), take_back(second)] == [None, None]
    assert bodies(page) == ["<p>x</p>"]


def test_undo_does_not_take_a_twin_for_the_changed_block(build, call, take_back):
    page = build.page("Page", "<p>x</p>", "<p>y</p>")
    made = call("edit_resource", resource="Page", find="y", replace="x")
    build.edit(page, "<p>Theirs</p>", index=1)
    assert "changed since" in take_back(made)


def test_undoing_an_edit_leaves_an_unpublished_page_without_a_draft(about, call, take_back):
    call("unpublish_resource", resources=["About us"])
    assert take_back(call("edit_resource", **EDIT)) is None
    assert states(about) == ["unpublished", "archived"]


@pytest.mark.django_cms("5.1")
def test_a_first_publish_is_not_undone_over_pages_published_below_it(build, call, take_back):
    blog = build.page("Blog", publish=False)
    build.page("Earlier", parent=blog)
    assert take_back(call("publish_resource", resources=["Blog"])) is None
    made = call("publish_resource", resources=["Blog"])
    build.page("Post", parent=blog)
    assert "below it" in take_back(made)
    assert visit("/en/blog/post/") != 404


def test_a_colleagues_draft_is_theirs_again(monkeypatch, build, about, call, take_back):
    monkeypatch.setattr("djangocms_versioning.conf.LOCK_VERSIONS", True)
    monkeypatch.setattr("djangocms_versioning.models.LOCK_VERSIONS", True)
    build.edit(about, "<p>Theirs</p>")
    assert take_back(call("publish_resource", resources=["About us"])) is None
    assert version(about).created_by == version(about).locked_by == build.author


def test_renaming_a_placed_chunk_is_no_change_to_the_page(build, about, call, take_back):
    banner = build.chunk("Banner", "<p>Sale</p>")
    build.place(banner, about)
    turn = [call("edit_resource", **EDIT), call("publish_resource", resources=["About us"])]
    AliasContent.admin_manager.filter(alias=banner).update(name="Offer")
    assert [take_back(made) for made in reversed(turn)] == [None] * 2
    assert "12&nbsp;people" in visit("/en/about-us/")


def test_another_chunk_of_the_same_name_is_a_change_to_the_page(build, about, call, take_back):
    build.place(build.chunk("Banner", "<p>Sale</p>"), about)
    call("edit_resource", **EDIT)
    made = call("publish_resource", resources=["About us"])
    placed = slot(about, "published").get_plugins().filter(plugin_type="Alias")
    AliasPlugin.objects.filter(pk__in=placed).update(alias=build.chunk("Banner", "<p>Other</p>"))
    assert "since" in take_back(made)
