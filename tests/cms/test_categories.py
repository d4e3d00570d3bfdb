import pytest
from django.contrib.admin.models import LogEntry
from django.core.cache import cache
from django.urls import reverse
from djangocms_alias.models import Alias, Category
from parler.cache import get_translation_cache_key

from aitools.api import call_tool
from aitools.cms.categories.tree import find_category
from aitools.cms.models import CategoryLink, StoredTemplate

MARKETING = {"name": "Marketing", "children": ["Offers", {"name": "Banners", "children": ["Wide"]}]}


@pytest.fixture
def editor(make_user):
    rights = [f"djangocms_alias.{action}_category" for action in ("add", "change", "delete")]
    return make_user("librarian", "aitools.use_chat", *rights)


@pytest.fixture
def create(call):
    return lambda *categories, **more: call("create_category", categories=list(categories), **more)


@pytest.fixture
def tree(call):
    return lambda: names(call("get_categories").result["categories"])


def names(nodes):
    return {node["name"]: names(node.get("children", [])) for node in nodes}


def form(name, parent=None, link=None):
    inline = {
        "TOTAL_FORMS": 1,
        "INITIAL_FORMS": int(bool(link)),
        "0-parent": parent.pk if parent else "",
        "0-id": link.pk if link else "",
    }
    return {"name": name, **{f"aitools_link-{key}": value for key, value in inline.items()}}


def test_creates_children_and_finds_parents_by_name_or_id(create, tree):
    legal = Category.objects.create(name="Legal")
    more = [
        {"name": "Tall", "parent": "banners"},
        {"name": "Terms", "parent": legal.pk},
        {"name": "Privacy", "parent": "LEGAL"},
    ]
    assert len(create(MARKETING, *more).result["created"]) == 7
    assert tree() == {
        "Legal": {"Privacy": {}, "Terms": {}},
        "Marketing": {"Banners": {"Tall": {}, "Wide": {}}, "Offers": {}},
    }


def test_the_preview_shows_each_with_its_parent(propose):
    changes = propose(("create_category", {"categories": [MARKETING]})).calls.get().preview
    assert [change["after"] for change in changes] == [
        "Marketing",
        "Marketing › Offers",
        "Marketing › Banners",
        "Banners › Wide",
    ]
    assert not Category.objects.exists()


def test_a_translated_category_is_one_category(tree, editor):
    category = Category.objects.create(name="Offers")
    category.create_translation("de", name="Angebote für Sie")
    assert tree() == {"Offers": {}}
    german = call_tool("get_categories", {}, user=editor, language="de")
    assert names(german.result["categories"]) == {"Angebote für Sie": {}}
    assert find_category("ANGEBOTE FÜR SIE") == category


def test_a_large_tree_is_paged(call, create):
    for parent in "ABC":
        create({"name": parent, "children": [f"{parent}{n:02}" for n in range(39)]})
    first = call("get_categories").result
    rest = call("get_categories", offset=first["next_offset"]).result
    assert (first["total"], len(rest["categories"]), "more" in rest) == (120, 20, False)
    assert {node["parent"] for node in rest["categories"]} == {"C"}


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"name": "légal"}, "already"),
        ({"name": "New", "children": ["OFFERS"]}, "already"),
        ({"name": " "}, "1 to 120"),
        ({"name": "x" * 121}, "1 to 120"),
        ({"name": "New", "parent": "Lawful"}, "no category “Lawful”"),
        ({"name": "New", "parent": "New"}, "no category"),
        ({"name": "New", "children": [{"title": "Child"}]}, "not valid"),
        ({"name": "New", "children": [str(number) for number in range(50)]}, "At most 50"),
    ],
)
def test_bad_input_says_what_to_correct_and_writes_nothing(bad, reason, create):
    Category.objects.create(name="LÉGAL")
    assert reason in create(MARKETING, bad, expect="failed").result["error"]
    assert Category.objects.count() == 1


def test_undo_removes_them_and_both_are_logged(create, take_back, editor):
    assert take_back(create(MARKETING)) is None
    assert not Category.objects.exists()
    entries = LogEntry.objects.filter(user=editor, change_message__contains="AI assistant")
    assert [entry.action_flag for entry in entries.order_by("pk")] == [1] * 4 + [3] * 4


@pytest.mark.parametrize(
    ("since", "reason"),
    [
        (lambda offers: Alias.objects.create(category=offers), "holds chunks or templates"),
        (lambda offers: StoredTemplate.objects.create(name="T", category=offers), "holds"),
        (lambda offers: offers.translations.update(name="Deals"), "changed"),
        (lambda offers: offers.aitools_link.delete(), "changed"),
        (
            lambda offers: CategoryLink.objects.create(
                category=Category.objects.create(name="Child"), parent=offers
            ),
            "gained children",
        ),
    ],
)
def test_undo_refuses_when_someone_has_built_on_one(since, reason, create, tree, take_back):
    made = create(MARKETING)
    since(find_category("Offers"))
    before = tree()
    assert reason in take_back(made)
    assert tree() == before


def test_clear_cache_drops_the_cached_names(django_capture_on_commit_callbacks, editor):
    with django_capture_on_commit_callbacks() as callbacks:
        [made] = call_tool(
            "create_category", {"categories": [{"name": "Offers"}]}, user=editor
        ).result["created"]
    key = get_translation_cache_key(Category._parler_meta.root_model, made["id"], "en")
    assert key in cache
    for callback in callbacks:
        callback()
    assert key not in cache


@pytest.mark.parametrize("actions", ["", "view", "change", "add", "add delete"])
def test_the_tool_allows_what_the_admin_allows(actions, client, make_user, create, take_back):
    rights = [f"djangocms_alias.{action}_category" for action in actions.split()]
    user, parent = make_user("user", "aitools.use_chat", *rights), Category.objects.create(name="P")
    client.force_login(user)
    client.post(reverse("admin:djangocms_alias_category_add"), form("By hand", parent))
    made = create({"name": "By tool", "parent": "P"}, user=user, expect=None)
    children = [str(link.category) for link in parent.aitools_child_links.order_by("pk")]
    assert children == (["By hand", "By tool"] if "add" in actions else [])
    assert (call_tool("get_categories", {}, user=user).status == "succeeded") == bool(actions)
    if children:
        url = reverse("admin:djangocms_alias_category_delete", args=[find_category("By hand").pk])
        if client.post(url, {"post": "yes"}).status_code == 302:
            assert take_back(made, user=user) is None
        else:
            assert "may not delete" in take_back(made, user=user)
        assert Category.objects.count() == (1 if "delete" in actions else 3)


def test_the_admin_refuses_a_loop(client, create, editor):
    create(MARKETING)
    banners = find_category("Banners")
    client.force_login(editor)
    data = form("Banners", find_category("Wide"), banners.aitools_link)
    assert "cannot be inside itself" in client.post(banners.get_admin_change_url(), data).text
