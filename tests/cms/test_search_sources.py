import pytest
from cms.models import ACCESS_PAGE_AND_DESCENDANTS, PagePermission
from django.urls import reverse
from djangocms_versioning.models import Version

from aitools.api import call_tool
from aitools.calls.visibility import may_see_call
from aitools.models import ToolRecord
from aitools.models.passages import Passage
from tests.builtin.similarity.conftest import committed, local_model, search  # noqa: F401
from tests.cms.site import contents, slot, texts, version

# ruff: noqa: F811
pytestmark = pytest.mark.usefixtures("local_model")

BREAD = "<p>We bake bread &amp; cakes every morning.</p>"
ROCKETS = "<p>We launch rockets to the moon.</p>"


def indexed():
    return " ".join(Passage.objects.values_list("text", flat=True))


def test_pages_and_chunks_are_found_by_meaning(build, superuser, search):
    page = build.page("Shop", BREAD, "<p>Filler.</p>" * 200)
    build.translation(page, "de", "Laden", "<p>Wir backen Brot.</p>")
    build.chunk("Banner", ROCKETS)
    [hit] = call_tool("similarity_search", {"query": "bakery"}, user=superuser).result["hits"]
    assert (hit["type"], hit["id"], hit["language"]) == ("resource", page.pk, "en")
    assert "We bake bread & cakes every morning." in hit["text"]
    assert search("space travel") == ["Banner"]
    assert search("Wir backen Brot")[0] == "Laden"


@pytest.mark.parametrize("kind", ["page", "chunk"])
def test_the_index_follows_a_life(build, search, committed, kind):
    assert search("bakery") == []
    with committed():
        owner = getattr(build, kind)("Ours", BREAD)
    assert search("bakery", key="state") == ["published"]
    with committed():
        build.edit(owner, ROCKETS)
    assert search("space travel", key="state") == ["draft"]
    assert "bread" not in indexed()
    with committed():
        version(owner).archive(build.author)
    assert search("bakery", key="state") == ["published"]
    with committed():
        build.edit(owner, "<p>Our cats sleep all day.</p>")
    assert search("kittens", key="state") == ["draft"]
    with committed():
        build.edit(owner, ROCKETS)
    assert search("space travel", key="state") == ["draft"]
    with committed():
        build.publish(owner)
    assert search("space travel", key="state") == ["published"]
    with committed():
        for content in contents(owner).reverse():
            Version.objects.get_for_content(content).delete()
    assert search("space travel") == []
    assert indexed() == ""


def test_a_discarded_draft_and_a_deleted_plugin(build, search, committed):
    page = build.page("Ours", BREAD)
    build.edit(page, ROCKETS)
    assert search("space travel") == ["Ours"]
    with committed():
        slot(page).delete_plugin(texts(page)[0])
    assert search("space travel") == []
    with committed():
        version(page).delete()
    assert search("bakery") == ["Ours"]


def test_a_plugin_moved_in_the_admin(build, search, committed, client, superuser):
    first, second = build.page("First", BREAD, publish=False), build.page("Second", publish=False)
    assert search("bakery")[0] == "First"
    client.force_login(superuser)
    move = {
        "plugin_id": texts(first)[0].pk,
        "placeholder_id": slot(second).pk,
        "target_language": "en",
        "target_position": 1,
    }
    with committed():
        client.post(reverse("admin:cms_placeholder_move_plugin") + "?cms_path=/en/", move)
    assert search("bakery")[0] == "Second"
    assert indexed().count("bread") == 1


def test_an_edit_by_tool_is_followed(build, editor, search, committed):
    build.page("Ours", BREAD)
    assert search("space travel") == []
    edit = {"resource": "Ours", "find": "bake bread & cakes", "replace": "fly to Mars"}
    with committed():
        call_tool("edit_resource", edit, user=editor)
    assert search("space travel") == ["Ours"]


def test_a_user_shut_out_of_a_subtree_learns_nothing(build, make_user, search, settings):
    settings.CMS_PERMISSION = True
    ToolRecord.objects.filter(name="similarity_search").update(config={"limit": 1})
    insider, outsider = make_user("insider"), make_user("outsider", "aitools.view_call")
    board = build.page("Board")
    build.page("Secret recipe", BREAD, parent=board)
    build.page("Canteen", "<p>We sell sandwiches.</p>")
    build.chunk("Bread", BREAD)
    PagePermission.objects.create(
        page=board, user=insider, can_view=True, grant_on=ACCESS_PAGE_AND_DESCENDANTS
    )
    assert search("We bake bread", insider) == ["Secret recipe"]
    assert search("We bake bread", outsider) == ["Canteen"]
    call = call_tool("similarity_search", {"query": "We bake bread"}, user=insider)
    assert not may_see_call(call, outsider)
