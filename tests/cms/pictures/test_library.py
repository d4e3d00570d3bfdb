import pytest
from django.core.cache import cache
from djangocms_stories.models import Post, PostContent
from filer import settings as filer_settings
from filer.models import Folder, FolderPermission, Image

from aitools.calls.visibility import may_see_call
from aitools.cms.content.documents import Document
from aitools.cms.media_library import thumbnail
from tests.cms.site import EDIT, visit


@pytest.fixture
def show(call):
    def add(page, picture, **more):
        fields = {"picture": picture}
        return call("add_plugin", resource=page.pk, type="ImagePlugin", fields=fields, **more)

    return add


def names(made):
    return [each["name"] for each in made.result["results"]]


def test_images_are_found_with_where_they_are_used(call, show, make_image, about, build):
    oak = make_image("oak.jpg", default_alt_text="A Küche")
    elm = make_image("elm.jpg", folder=None, default_alt_text=" ")
    show(about, "oak")
    post = Post.objects.create(main_image=elm)
    PostContent.objects.with_user(build.author).create(post=post, title="News", language="en")
    assert names(call("get_images", query="KÜCHE")) == ["oak.jpg"]
    assert names(call("get_images", folder="products")) == ["oak.jpg"]
    assert names(call("get_images", missing_alt=True)) == ["elm.jpg"]

    def places(**user):
        results = call("get_images", **user).result["results"]
        return {each["id"]: [place["title"] for place in each["used_in"]] for each in results}

    assert places(user=build.author) == {oak.pk: ["About us"], elm.pk: ["News"]}
    assert places() == {oak.pk: ["About us"], elm.pk: []}


def test_a_plugin_takes_a_picture_by_its_name(show, make_image, about):
    first = make_image("oak.jpg")
    second = make_image("oak.jpg", folder=Folder.objects.create(name="Old"))
    error = show(about, "oak.jpg", expect="failed").result["error"]
    assert f"Products/Tables/oak.jpg (#{first.pk})" in error
    for name in "Old/OAK.jpg", f"oak.jpg (#{second.pk})", second.pk:
        show(about, name)
    blocks = list(Document.load(about, "en").tree().values())[1:]
    assert [block.values["picture"]["pk"] for block in blocks] == [second.pk] * 3


def test_cards_show_the_pictures_that_come_and_go(call, show, make_image, about, build, blog):
    def pictures(tool, **arguments):
        return call(tool, user=build.author, **arguments).get_changes()[0].thumbnails

    oak, elm = (thumbnail(make_image(name)) for name in ("oak.jpg", "elm.jpg"))
    swapped, page = [(oak, True), (elm, False)], {"resource": about.pk}
    assert show(about, "oak").get_changes()[0].thumbnails == [(oak, False)]
    assert (
        pictures("change_plugin", **page, block="content:2", fields={"picture": "elm"}) == swapped
    )
    assert pictures("copy_plugins", **page, source=about.pk, blocks=["content:2"]) == [(elm, False)]
    copy = {"title": "Team", "copy_of": about.pk}
    assert pictures("create_resource", resources=[copy]) == [(elm, False)]
    assert pictures("remove_plugin", **page, blocks=["content:3"]) == [(elm, True)]
    published = call("publish_resource", resources=[about.pk]).get_changes()
    assert [each for change in published for each in change.thumbnails] == [(elm, False)]

    news = {"title": "News", "kind": "post", "fields": {"picture": "oak"}}
    assert pictures("create_resource", resources=[news]) == [(oak, False)]
    assert pictures("edit_resource", resource="News", picture="elm") == swapped


def test_a_private_picture_stays_private(call, show, make_image, about):
    image = make_image("plans.jpg", is_public=False)
    assert "private, so visitors do not see it" in show(about, "plans").changes[0]["after"]
    [found] = call("get_images").result["results"]
    assert (found["private"], "url" in found) == (True, False)
    assert not Image.objects.get(pk=image.pk).is_public


def test_folder_permissions_apply(
    call, show, make_image, folder, about, editor, build, monkeypatch
):
    monkeypatch.setattr(filer_settings, "FILER_ENABLE_PERMISSIONS", True)
    image = make_image("salaries.jpg")
    assert call("get_images").result == {"count": 0, "results": []}
    assert call("get_images", folder="Tables", expect="failed").result["folders"] == []
    assert not may_see_call(call("get_images", user=build.author), editor)
    for name in "salaries.jpg", image.pk:
        assert "has no" in show(about, name, expect="failed").result["error"]
    FolderPermission.objects.create(folder=folder, user=editor, can_read=FolderPermission.ALLOW)
    cache.clear()
    show(about, "salaries.jpg")
    call("edit_image", image=image.pk, alt_text="Figures", expect="denied")


def test_no_picture_without_the_right_to_browse(call, show, make_image, about, make_user):
    user = make_user("writer", *EDIT, "image.add_image")
    call("get_images", user=user, expect="denied")
    show(about, make_image("oak.jpg").pk, user=user, expect="denied")


def test_an_alt_text_is_live_at_once_and_can_be_undone(call, show, make_image, about, take_back):
    image = make_image("oak.jpg", default_alt_text="Old words")
    show(about, "oak.jpg")
    call("publish_resource", resources=[about.pk])
    assert "Old words" in visit("/en/about-us/")
    made = call("edit_image", image="oak.jpg", alt_text="An oak table", caption="Ours")
    assert made.get_changes()[0].thumbnails == [(thumbnail(image), False)]
    assert "An oak table" in visit("/en/about-us/")
    assert take_back(made) is None
    assert "Old words" in visit("/en/about-us/")
    made = call("edit_image", image="oak.jpg", caption="Ours")
    Image.objects.update(default_caption="By hand")
    assert "changed since" in take_back(made)
    assert "255" in call("edit_image", image="oak", alt_text="x" * 256, expect="failed").result_json


def test_a_text_changed_after_the_card_is_a_conflict(propose, approve, make_image):
    make_image("oak.jpg")
    run = propose(("edit_image", {"image": "oak.jpg", "alt_text": "A table"}))
    Image.objects.update(default_alt_text="By hand")
    assert approve(run)[0].status == "conflict"
    assert Image.objects.get().default_alt_text == "By hand"


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_the_model_looks_at_a_picture(api, chat, make_image, model, configure):
    configure(PROVIDERS={"default": model.provider_settings(api, IMAGES=True)})
    make_image("plans.jpg", is_public=False)
    run = chat(("view_image", {"image": "plans.jpg"}))
    assert run.status == "completed"
    assert "/9j/" in str(model.requests[-1])
    assert b"Private" not in bytes(run.messages.get(uploads__isnull=False).uploads.get().data)
    # That would make a public copy of a private file.
    again = chat(("add_image", {"attachment": "plans.jpg"}), conversation=run.conversation)
    assert "No file" in again.calls.get().result["error"]


def test_a_model_without_images_is_told_so(chat, make_image):
    make_image("oak.jpg")
    assert "not take images" in chat(("view_image", {"image": "oak"})).calls.get().result["error"]
