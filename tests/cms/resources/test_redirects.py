import pytest
from django.contrib.redirects.models import Redirect
from django.test import Client
from django.utils.translation import override

from aitools.cms.compat.versions import VERSIONED_ADDRESSES
from aitools.cms.editing import redirects
from tests.cms import components
from tests.cms.site import CREATE, EDIT, PUBLISH, bodies


@pytest.fixture
def editor(make_user):
    posts = ("djangocms_stories.change_post", "djangocms_stories.change_postcontent")
    return make_user("editor", "aitools.use_chat", *EDIT, *CREATE, *PUBLISH, *posts)


@pytest.fixture
def shop(build):
    page = build.page("Shop")
    build.translation(page, "de", "Laden")
    build.translation(build.page("Oak", parent=page), "de", "Eiche")
    build.page("Draft", parent=page, publish=False)
    return page


@pytest.fixture
def rename(call):
    """Returns the call that has changed the address. CMS 5.0 does not wait for publishing."""

    def give_slug(name, slug):
        edited = call("edit_resource", resource=name, slug=slug)
        published = call("publish_resource", resources=[name])
        return published if VERSIONED_ADDRESSES or str(name).startswith("post:") else edited

    return give_slug


def stored():
    return dict(Redirect.objects.values_list("old_path", "new_path"))


def test_new_slugs_leave_no_chain_and_no_loop_and_each_undo_puts_back_what_was(
    shop, rename, take_back
):
    Redirect.objects.create(site_id=1, old_path="/flyer/", new_path="/en/shop/oak/")
    at_first = stored()
    assert take_back(rename("Shop", "trial")) is None
    assert stored() == at_first
    rename("Shop", "store")
    with override("en"):
        response = Client().get("/en/shop/oak/")
    assert (response.status_code, response.url) == (301, "/en/store/oak/")
    rename("Shop", "market")
    assert stored() == {
        "/flyer/": "/en/market/oak/",
        **{f"/en/{old}/": "/en/market/" for old in ("shop", "store")},
        **{f"/en/{old}/oak/": "/en/market/oak/" for old in ("shop", "store")},
    }
    at_market, back = stored(), rename("Shop", "shop")
    assert set(stored().values()) == {"/en/shop/", "/en/shop/oak/"}
    assert not stored().keys() & stored().values()
    assert take_back(back) is None
    assert stored() == at_market


def test_a_move_redirects_in_each_language_and_offers_to_correct_links(
    build, shop, propose, approve, call, take_back
):
    build.translation(build.page("More"), "de", "Mehr")
    links = '<p><a href="/en/shop/oak/#care">a</a> <a href="/en/shopping/">b</a></p>'
    news = build.page("News", links, '<p><a href="/en/shop">d</a></p>')
    build.page("Elsewhere", '<p><a href="https://other.example/en/shop/">c</a></p>')
    run = propose(("move_resource", {"resource": "Shop", "parent": "More"}))
    note = run.calls.get().get_preview()[0].note
    assert "/de/laden/, /en/shop/ will be redirected" in note and ": News (English)." in note
    [made] = approve(run)
    assert stored() == {
        "/en/shop/": "/en/more/shop/",
        "/en/shop/oak/": "/en/more/shop/oak/",
        "/de/laden/": "/de/mehr/laden/",
        "/de/laden/eiche/": "/de/mehr/laden/eiche/",
    }
    [offer] = made.result["offer_to_correct_links"]
    call(offer.pop("tool"), **offer)
    assert (
        'href="/en/more/shop/oak/#care"' in bodies(news)[0] and "/en/shopping/" in bodies(news)[0]
    )

    assert 'href="/en/more/shop"' in bodies(news)[1]

    Redirect.objects.filter(old_path="/de/laden/").update(new_path="/de/sale/")
    Redirect.objects.create(site_id=1, old_path="/later/", new_path="/en/more/shop/")
    assert take_back(made) is None
    assert stored() == {"/de/laden/": "/de/sale/", "/later/": "/en/shop/"}


def test_a_draft_of_ours_that_is_published_by_hand_is_redirected_too(build, shop, call):
    call("edit_resource", resource="Shop", slug="store")
    build.publish(shop)
    assert stored() == {"/en/shop/": "/en/store/", "/en/shop/oak/": "/en/store/oak/"}


def test_posts_are_redirected_also_when_their_blog_moves(blog, build, call, rename, take_back):
    post = components.post(build, "Open day", slug="open-day")
    made = rename(f"post:{post.pk}", "visit")
    assert stored() == {"/en/blog/open-day/": "/en/blog/visit/"}
    assert take_back(made) is None and not stored()
    build.page("More")
    call("move_resource", resource="Blog", parent="More")
    assert stored()["/en/blog/open-day/"] == "/en/more/blog/open-day/"


def test_without_the_app_the_card_says_so(monkeypatch, build, shop, propose, approve):
    monkeypatch.setattr(redirects, "is_installed", lambda: False)
    build.page("More")
    run = propose(("move_resource", {"resource": "Shop", "parent": "More"}))
    assert "old address will stop working" in run.calls.get().get_preview()[0].note
    assert approve(run)[0].status == "succeeded" and not stored()
