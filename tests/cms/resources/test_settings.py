import pytest
from cms.api import add_plugin
from cms.models import Page, PagePermission
from django.contrib.redirects.models import Redirect
from django.core.files.uploadedfile import SimpleUploadedFile
from djangocms_stories.models import Post, PostCategory
from filer.models import Image

from tests.attachments.samples import photo
from tests.cms import components
from tests.cms.site import CREATE, EDIT, PUBLISH, states, version, visit

POSTS = [f"djangocms_stories.{name}" for name in ("add_post", "change_post", "change_postcontent")]


@pytest.fixture
def editor(make_user):
    rights = (*EDIT, *CREATE, *PUBLISH, *POSTS, "filer.can_use_directory_listing")
    return make_user("editor", "aitools.use_chat", *rights)


def read(call, name):
    return call("get_resource_detail", resources=[name]).result["results"][0]


def test_a_page_leaves_the_menu_and_redirects_once_published(about, build, call, take_back):
    build.page("Contact")
    made = call("edit_resource", resource="About us", in_navigation=False, redirect="Contact")
    assert [(each.before, each.after) for each in made.get_changes()] == [
        ("yes", "no"),
        ("", "/en/contact/"),
    ]
    assert read(call, "About us").items() >= {"in_navigation": False}.items()
    assert "12" in visit("/en/about-us/")
    published = call("publish_resource", resources=["About us"])
    assert visit("/en/about-us/") == 302
    assert take_back(published) is None and take_back(made) is None
    assert "12" in visit("/en/about-us/") and version(about) is None


def test_a_redirect_is_cleared_only_by_itself(build, call):
    page = build.page("Old", redirect="https://example.org/")
    call("edit_resource", resource="Old", title="Older", redirect="", tags=[])
    assert version(page).content.redirect
    call("edit_resource", resource="Older", redirect="")
    assert not version(page).content.redirect


@pytest.mark.parametrize(
    "arguments",
    [
        {"redirect": "javascript:alert(1)"},
        {"redirect": "/en/about-us"},
        {"redirect": "https://[bad"},
        {"template": "missing.html"},
        {"template": "Two slots", "append": "More"},
        {"tags": ["oak"]},
    ],
)
def test_bad_settings_change_nothing(arguments, about, call):
    call("edit_resource", resource="About us", expect="failed", **arguments)
    assert states(about) == ["published"]


def test_another_template_tells_what_it_hides(settings, build, call, take_back, editor):
    page = build.page("Shop", template="tests/two_slots.html")
    sidebar = version(page, "published").content.placeholders.get(slot="sidebar")
    add_plugin(sidebar, "TextPlugin", "en", body="<p>Aside</p>")
    child = build.page("Oak", parent=page, template="INHERIT")
    made = call("edit_resource", resource="Shop", template="Page")
    assert "blocks: sidebar." in made.result["note"] and "inherit" in made.result["note"]
    assert version(page).content.template == "tests/page.html"
    assert take_back(made) is None and version(page) is None
    assert read(call, "Oak")["template"] == "tests/two_slots.html"
    assert take_back(call("edit_resource", resource="Oak", template="Page")) is None
    assert version(child) is None

    settings.CMS_PERMISSION = True
    PagePermission.objects.create(page=page, user=editor, can_change=True)
    call("edit_resource", resource="Shop", template="Page", expect="denied")


def test_a_new_page_takes_settings(call):
    fields = {"in_navigation": False, "menu_title": "S", "redirect": "https://example.org/"}
    made = call("create_resource", resources=[{"title": "Sale", "fields": fields}])
    assert "https://example.org/" in made.get_changes()[0].after
    content = version(Page.objects.get()).content
    assert {name: getattr(content, name) for name in fields} == fields


@pytest.fixture
def shared(blog):
    PostCategory.objects.create(name="Care", app_config=blog)
    Image.objects.create(original_filename="oak.jpg", file=SimpleUploadedFile("oak.jpg", photo()))
    return {"picture": "oak.jpg", "categories": ["care"], "tags": ["solid oak", "oil"]}


def stored(post):
    post = Post.objects.get(pk=post.pk)
    tags = sorted(post.tags.names())
    return post.main_image and post.main_image.label, [*map(str, post.categories.all())], tags


def test_what_a_posts_versions_share_changes_at_once_and_back(shared, build, call, take_back):
    post = components.post(build, "Oiling", "<p>Oil.</p>")
    date = read(call, "Oiling")["date"]
    made = call("edit_resource", resource="Oiling", **shared, date="2020-03-01")
    assert all(each.live and "at once" in each.note for each in made.get_changes())
    assert stored(post) == ("oak.jpg", ["Care"], ["oil", "solid oak"])
    now = read(call, "Oiling")
    assert (now["date"], now["categories"][0][:7]) == ("2020-03-01 00:00:00", "Care (#")
    assert take_back(made) is None
    assert (stored(post), read(call, "Oiling")["date"]) == ((None, [], []), date)
    assert version(post) is None

    made = call("edit_resource", resource="Oiling", tags=["ash"])
    post.tags.add("elm")
    assert "changed since" in take_back(made)
    unknown = call("edit_resource", resource="Oiling", categories=["Cars"], expect="failed")
    assert unknown.result["categories"] == ["Care"]
    call("edit_resource", resource="Oiling", date="soon", expect="failed")


def test_a_new_post_and_its_copy_take_them(shared, call, take_back):
    first = {
        "kind": "post",
        "title": "A",
        "content": "Oil.",
        "abstract": "On oil",
        "fields": shared,
    }
    made = call("create_resource", resources=[first])
    assert "Tags: oil, solid oak" in made.get_changes()[0].after
    Post.objects.get().sites.add(1)
    made = call("create_resource", resources=[{"title": "B", "copy_of": "A"}])
    original, copy = Post.objects.order_by("pk")
    assert stored(copy) == stored(original) == ("oak.jpg", ["Care"], ["oil", "solid oak"])
    assert copy.sites.exists() and read(call, "B")["abstract"] == "<p>On oil</p>"
    assert take_back(made) is None and Post.objects.count() == 1


def test_a_new_date_in_the_address_leaves_a_redirect(build, call, take_back):
    components.make_blog(build, url_patterns="short_date")
    try:
        components.post(build, "Oiling", slug="oiling")
        old = read(call, "Oiling")["url"]
        made = call("edit_resource", resource="Oiling", date="2020-03-01")
        assert Redirect.objects.get(old_path=old).new_path == "/en/blog/2020/03/oiling/"
        assert take_back(made) is None
        assert not Redirect.objects.exists() and read(call, "Oiling")["url"] == old
    finally:
        components.remove_blog()
