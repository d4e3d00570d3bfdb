import pytest
from cms import models as cms
from cms.api import add_plugin
from cms.models import CMSPlugin, Page, PageContent, PageUrl, Placeholder
from djangocms_stories.models import Post, PostCategory
from djangocms_text.models import Text
from djangocms_versioning import models as versioning
from djangocms_versioning.models import Version

from aitools.calls.visibility import may_see_call
from tests.cms import components
from tests.cms.content.test_rights import grant
from tests.cms.resources.test_move import tree
from tests.cms.site import CREATE, EDIT, PUBLISH, slot, texts, visit

DELETE = ("cms.delete_page", "djangocms_link.delete_link")


@pytest.fixture
def editor(make_user):
    posts = ("djangocms_stories.delete_post", "djangocms_stories.delete_postcontent")
    rights = (*EDIT, *CREATE, *PUBLISH, *DELETE, *posts, "djangocms_stories.view_post")
    return make_user("editor", "aitools.use_chat", *rights)


@pytest.fixture
def shop(build):
    """Between two siblings, with two versions, a draft, a translation and a child."""
    root = build.page("Root")
    build.page("First", parent=root)
    page = build.page("Shop", "<p>Old LINK</p>", parent=root, publish=False)
    build.embed_link(texts(page)[0])
    build.publish(page)
    build.edit(page, menu_title="Our shop")
    build.publish(page)
    build.edit(page, title="Shop")
    build.translation(page, "de", "Laden", "<p>Alt</p>")
    build.page("Chairs", "<p>Oak</p>", parent=page)
    build.page("Last", parent=root)
    return page.reload()


def rows():
    models = (Page, PageContent, PageUrl, Version, Placeholder, CMSPlugin, Text, cms.PagePermission)
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


def test_the_card_tells_all_and_the_undo_brings_back_every_row(
    build, shop, editor, make_user, propose, approve, take_back
):
    grant(build.author, shop, can_view=True)
    build.page("Spelled", '<p><a href="/en/root/shop/chairs/#oak">Chairs</a></p>')
    build.page("Other", '<p><a href="/en/root/shopping/">No link to it</a></p>')
    link = {"internal_link": f"cms.page:{shop.pk}"}
    add_plugin(slot(build.page("Named"), "published"), "LinkPlugin", "en", name="Go", link=link)
    link_html = '<a href="/en/root/shop/"'
    assert link_html in visit("/en/named/").partition("<main>")[2]
    before, shown = rows(), visit("/en/root/shop/")

    run = propose(("delete_resource", {"resources": ["Chairs", "Shop", shop.pk]}))
    [card] = run.calls.get().get_preview()
    assert card.before.splitlines() == [
        "Laden (German, /de/root/laden/); Shop (English, /en/root/shop/)",
        "Chairs (English, /en/root/shop/chairs/)",
    ]
    assert card.live and "break in: Named (English), Spelled (English)." in card.note
    assert rows() == before

    [made] = approve(run)
    assert made.status == "succeeded", made.result
    assert tree()[:3] == ["Root", "-First", "-Last"]
    assert visit("/en/root/shop/") == visit("/en/root/shop/chairs/") == 404
    assert link_html not in visit("/en/named/")
    assert may_see_call(made, editor)
    assert not may_see_call(made, make_user("reader", "aitools.view_call", *EDIT))

    assert take_back(made) is None
    assert rows() == before
    assert visit("/en/root/shop/") == shown
    assert link_html in visit("/en/named/").partition("<main>")[2]


@pytest.mark.parametrize("names", [["Last"], ["First", "Shop"], ["Last", "Shop", "First"]])
def test_it_gets_its_place_back_in_a_tree_that_has_changed(names, build, shop, call, take_back):
    made = call("delete_resource", resources=names)
    build.page("New", parent=shop.parent)
    build.page("Ahead")
    call("move_resource", resource="Ahead", before="Root")
    assert take_back(made) is None
    assert tree() == ["Ahead", "Root", "-First", "-Shop", "--Chairs", "-Last", "-New"]


def test_an_undo_that_cannot_be_whole_is_refused(build, shop, call, take_back):
    made = call("delete_resource", resources=["Shop"])
    build.page("Shop", parent=shop.parent)
    before = rows()
    assert "address" in take_back(made)
    assert rows() == before
    call("delete_resource", resources=["Root"])
    assert "above it has been deleted" in take_back(made)


def test_a_change_after_the_card_is_a_conflict(build, shop, propose, approve):
    for change in (lambda: build.page("Tables", parent=shop), lambda: build.edit(shop, title="S")):
        run = propose(("delete_resource", {"resources": [shop.pk]}))
        change()
        assert "has changed" in approve(run)[0].result["error"]
    assert visit("/en/root/shop/") != 404


@pytest.mark.parametrize(
    ("case", "hint"),
    [
        ("may", ""),
        ("no right to a plugin", "may not delete"),
        ("no grant below", "may not delete"),
        ("versions are kept", "Unpublish it"),
    ],
)
def test_it_is_allowed_exactly_where_the_admin_allows_it(
    case, hint, settings, monkeypatch, shop, make_user, client, call, take_back
):
    settings.CMS_PERMISSION = True
    user = make_user("user", *EDIT, *DELETE[: 1 if case == "no right to a plugin" else 2])
    reach = cms.ACCESS_PAGE if case == "no grant below" else cms.ACCESS_PAGE_AND_DESCENDANTS
    grant(user, shop, reach, can_change=True, can_delete=True)
    monkeypatch.setattr(versioning, "ALLOW_DELETING_VERSIONS", case != "versions are kept")
    if case == "may":
        user.user_permissions.add(
            *make_user("x", "cms.delete_pagepermission").user_permissions.all()
        )
    made = call("delete_resource", user=user, resources=["Shop"], expect=None)
    assert hint in made.result.get("error", "") and (made.status == "succeeded") == (not hint)
    if not hint:
        assert take_back(made, user) is None
    client.force_login(user)
    client.post(f"/en/admin/cms/page/{shop.pk}/delete/", {"post": "yes"})
    assert Page.objects.filter(pk=shop.pk).exists() == bool(hint)


def test_a_post_comes_back_with_its_tags_and_categories(blog, build, call, take_back):
    post = components.post(build, "Open day", "<p>Come by</p>", slug="open-day")
    post.tags.add("events")
    post.categories.add(PostCategory.objects.create(name="News", app_config=blog))
    shown = visit("/en/blog/open-day/")
    assert "Come by" in shown
    made = call("delete_resource", resources=["Open day"])
    assert not Post.objects.exists() and visit("/en/blog/open-day/") == 404
    assert take_back(made) is None
    post = Post.objects.get(pk=post.pk)
    assert (list(post.tags.names()), post.categories.get().name) == (["events"], "News")
    assert visit("/en/blog/open-day/") == shown
