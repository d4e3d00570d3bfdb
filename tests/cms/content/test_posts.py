"""What is particular to the posts of Stories."""

import pytest
from cms.api import add_plugin
from cms.toolbar.utils import get_object_preview_url
from django.contrib.sites.models import Site
from django.urls import reverse
from djangocms_stories.models import Post

from aitools.chat.location import find_location
from tests.cms.components import make_blog, post, remove_blog
from tests.cms.site import bodies, slot, states, version, visit

TEXTS = [f"djangocms_text.{action}_text" for action in ("add", "change", "delete")]
BLOCKS, FORM = "djangocms_stories.change_postcontent", "djangocms_stories.change_post"


@pytest.fixture
def editor(make_user):
    """A blog's author, with no right on any page."""
    return make_user(
        "author", "aitools.use_chat", BLOCKS, FORM, "djangocms_stories.add_post", *TEXTS
    )


@pytest.fixture
def oiling(blog, build):
    return post(build, "Oiling", "<p>Wait untill dry.</p>", abstract="<p>How to oil.</p>")


def test_it_is_named_by_title_path_or_id_and_listed_by_kind(oiling, call):
    for name in ("oiling", "/en/blog/oiling/", f"post:{oiling.pk}", "the “Oiling” post"):
        [read] = call("get_resource_detail", resources=[name]).result["results"]
        assert (read["resource"], read["url"]) == (f"post:{oiling.pk}", "/en/blog/oiling/")
    assert [each["kind"] for each in call("get_resources").result["results"]] == ["page"]
    assert len(call("get_resources", kind="post", state="published").result["results"]) == 1
    assert call("get_resources", kind="post", state="draft").result["results"] == []
    oiling.sites.add(Site.objects.create(domain="other.example", name="Other"))
    call("get_resource_detail", resources=["Oiling"], expect="failed")


def test_a_correction_reaches_visitors_and_the_cached_list(oiling, build, call, take_back):
    home = build.page("Latest")
    add_plugin(
        slot(home, "published"), "BlogLatestEntriesPluginCached", "en", app_config=oiling.app_config
    )
    assert "untill" in visit("/en/blog/oiling/") and "How to oil." in visit("/en/latest/")
    call("edit_resource", resource="Oiling", find="untill", replace="until", abstract="Twice.")
    published = call("publish_resource", resources=["Oiling"])
    assert "Wait until dry" in visit("/en/blog/oiling/") and "Twice." in visit("/en/latest/")
    assert take_back(published) is None
    assert "untill" in visit("/en/blog/oiling/") and "How to oil." in visit("/en/latest/")


def test_one_is_written_with_a_free_slug_and_its_author(oiling, call, editor):
    new = {"kind": "post", "title": "Oiling", "content": "Again.", "abstract": "More."}
    [created] = call("create_resource", resources=[new]).result["created"]
    assert (created["slug"], Post.objects.get(pk=created["id"]).author) == ("oiling-2", editor)
    assert visit("/en/blog/oiling-2/") == 404
    call("publish_resource", resources=[created["resource"]])
    assert "Again." in visit("/en/blog/oiling-2/")
    assert call("create_resource", resources=[{"title": "A page"}], expect="denied")


def test_a_blog_without_placeholders_keeps_its_text_in_a_field(build, call):
    make_blog(build, use_placeholder=False)
    try:
        call(
            "create_resource", resources=[{"kind": "post", "title": "Oak", "content": "It lasst."}]
        )
        call("edit_resource", resource="Oak", find="lasst", replace="lasts")
        assert version(Post.objects.get()).content.post_text == "<p>It lasts.</p>"
    finally:
        remove_blog()


@pytest.mark.parametrize("permissions", [[], [BLOCKS], [FORM], [BLOCKS, FORM]])
def test_the_tools_allow_what_stories_allows(permissions, oiling, build, call, client, make_user):
    build.edit(oiling)
    user, text = (
        make_user("user", "cms.change_page", *TEXTS, *permissions),
        slot(oiling).get_plugins()[0],
    )
    client.force_login(user)
    form = client.get(reverse("admin:djangocms_stories_post_change", args=[oiling.pk]))
    block = client.get(
        reverse("admin:cms_placeholder_edit_plugin", args=[text.pk]), {"cms_path": "/"}
    )
    by_hand = [b'name="content__title"' in form.content, block.status_code == 200]
    by_tool = [
        call("edit_resource", resource="Oiling", user=user, expect=None, **edit).status
        == "succeeded"
        for edit in ({"subtitle": "New"}, {"find": "untill", "replace": "until"})
    ]
    assert by_tool == [len(permissions) == 2, BLOCKS in permissions]
    assert by_hand == by_tool
    assert (states(oiling), len(bodies(oiling))) == (["published", "draft"], 1)


def test_the_chat_knows_which_post_is_open(oiling, editor, make_user, rf):
    content = version(oiling, "published").content
    request = rf.get("/")
    request.user = editor
    preview = get_object_preview_url(content, "en")
    for url in (
        "/en/blog/oiling/",
        preview,
        f"/en/admin/djangocms_stories/post/{oiling.pk}/change/",
    ):
        assert find_location(request, url).target == f"djangocms_stories.post:{oiling.pk}"
    request.user = make_user("outsider", "cms.change_page")
    assert find_location(request, "/en/blog/oiling/").target == ""
