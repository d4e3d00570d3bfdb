import pytest
from cms.models import ACCESS_PAGE_AND_DESCENDANTS, Page, PagePermission
from django.contrib.auth.models import Group

from aitools.cms.api import Document
from tests.cms import components
from tests.cms.site import bodies, slot, states, texts, version, visit


@pytest.fixture
def editor(make_user):
    return make_user("boss", "aitools.use_chat", is_superuser=True)


@pytest.fixture
def kitchens(build):
    return components.landing(build, parent=build.page("Services"), menu_title="Cook")


def tree(owner):
    return [(each.type, each.parent and each.parent.address) for each in blocks(owner)]


def blocks(owner):
    return list(Document.load(owner, "en").tree().values())


def copy(call, **item):
    made = call("create_resource", resources=[{"title": "Stairs", "copy_of": "Kitchens", **item}])
    return made, Page.objects.get(pk=made.result["created"][0]["id"])


def test_a_copy_stands_beside_its_original_with_the_same_blocks(kitchens, call, take_back):
    made, page = copy(call)
    assert (page.parent, version(page).content.menu_title) == (kitchens.parent, "")
    assert [each.state for each in blocks(page)] == [each.state for each in blocks(kitchens)]
    assert tree(page) == tree(kitchens)
    assert take_back(made) is None
    assert (Page.objects.count(), states(kitchens)) == (2, ["published"])


def test_the_card_shows_the_copy_with_its_changes(kitchens, build, propose, approve):
    changes = {
        "content:2": {"heading": "Stairs that last"},
        "content:3": "Oak **treads**.",
        "content:5": "",
        "content:8": "",
    }
    item = {"title": "Stairs", "copy_of": "Kitchens", "changes": changes, "content": "The end."}
    run = propose(("create_resource", {"resources": [item]}))
    [card] = run.calls.get().get_preview()
    assert "Stairs that last" in card.after and "How long does it take?" in card.after
    assert "made to measure" not in card.after and "We plan" not in card.after
    assert "Get a quote" in card.note and "Stairs that last" not in card.note
    assert approve(run)[0].status == "succeeded"
    build.publish(Page.objects.latest("pk"))
    html = visit("/en/services/stairs/")
    assert "Stairs that last" in html and "<strong>treads</strong>" in html and "The end." in html
    assert "We plan" not in html and "We plan" in visit("/en/services/kitchens/")


def test_a_change_of_the_original_before_approval_is_a_conflict(kitchens, build, propose, approve):
    run = propose(("create_resource", {"resources": [{"title": "B", "copy_of": "Kitchens"}]}))
    build.edit(kitchens, "<p>Other</p>")
    assert approve(run)[0].status == "conflict"
    assert Page.objects.count() == 2


def test_a_new_text_takes_the_place_of_one_with_embedded_plugins(build, call):
    page = build.page("Kitchens", "<p>Ask LINK.</p>", "<p>Ask LINK too.</p>", publish=False)
    for index in range(2):
        build.embed_link(texts(page)[index])
    __, new = copy(call, changes={"content:1": "<p>New</p>"})
    assert [each.type for each in blocks(new)] == ["TextPlugin", "TextPlugin", "LinkPlugin"]
    assert bodies(new)[0] == "<p>New</p>"


@pytest.mark.parametrize(
    ("item", "hint"),
    [
        ({"changes": {"content:99": "x"}}, "no block"),
        ({"changes": {"content:2": "words"}}, "Give fields"),
        ({"changes": {"content:3": {"heading": "x"}}}, "This is a text"),
        ({"changes": {"content:2": {"nothing": "x"}}}, "no such field"),
        ({"changes": {"content:3": {"attachment": "a.docx"}}}, "No file"),
        ({"fields": {"nothing": 1}}, "no such field"),
        ({"copy_of": "", "changes": {"content:3": "x"}}, "Give copy_of"),
    ],
)
def test_bad_changes_are_refused_with_their_cause(item, hint, kitchens, call):
    item = {"title": "Stairs", "copy_of": "Kitchens", **item}
    assert hint in call("create_resource", resources=[item], expect="failed").result["error"]
    assert Page.objects.count() == 2


def test_a_copy_keeps_own_and_inherited_restrictions(settings, build, call, take_back):
    settings.CMS_PERMISSION = True
    members, group = build.page("Members"), Group.objects.create(name="Members")
    PagePermission.objects.create(
        page=members, group=group, can_view=True, grant_on=ACCESS_PAGE_AND_DESCENDANTS
    )
    build.page("Kitchens", "<p>Secret</p>", parent=members, login_required=True)
    made, page = copy(call, parent="/")
    assert "not open to every visitor" in made.result["created"][0]["note"]
    assert page.login_required and page.parent is None
    assert list(page.pagepermission_set.values_list("group", "can_view", "can_change")) == [
        (group.pk, True, False)
    ]
    assert take_back(made) is None


def test_it_takes_the_right_to_see_the_original_and_not_to_change_it(
    settings, build, call, make_user
):
    settings.CMS_PERMISSION = True
    rights = ("cms.add_page", "cms.change_page", "djangocms_link.change_link")
    user, own = make_user("author", "aitools.use_chat", *rights), build.page("Own")
    PagePermission.objects.create(page=own, user=user, can_add=True, can_change=True)
    original = build.page("Kitchens", "<p>Ask LINK.</p>", publish=False)
    build.embed_link(texts(original)[0])
    item = {"title": "B", "copy_of": "Kitchens", "parent": "Own"}
    call("create_resource", user, resources=[{**item, "changes": {"content:2": {"name": "us"}}}])
    changed_text = [{**item, "changes": {"content:1": "New"}}]
    call("create_resource", user, resources=changed_text, expect="denied")
    section = {"source": "Kitchens", "blocks": ["content:1"], "resource": "B"}
    call("copy_plugins", user, **section, expect="denied")
    PagePermission.objects.create(page=original, user=build.author, can_view=True)
    hidden = call("create_resource", user, resources=[item], expect="failed")
    assert "There is no page" in hidden.result["error"]


@pytest.mark.parametrize("target", ["About us", "Kitchens"])
def test_a_section_is_copied_to_its_place_and_taken_back(target, kitchens, about, call, take_back):
    page = about if target == "About us" else kitchens
    before, source = [each.state for each in blocks(page)], blocks(kitchens)
    faq = next(each for each in source if each.type == "AccordionPlugin")
    section = [each.state for each in (*source[0].subtree(), *faq.subtree())]
    addresses = [faq.address, "content:1", "content:2"]
    made = call(
        "copy_plugins", source="Kitchens", blocks=addresses, resource=target, before="content:1"
    )
    assert [each.state for each in blocks(page)] == section + before
    assert take_back(made) is None
    assert [each.state for each in blocks(page)] == before


def test_a_section_goes_inside_a_block_only_where_its_type_may(kitchens, build, call):
    page = build.page("Stairs", publish=False)
    components.component(slot(page), "Jumbotron")
    place = {"source": "Kitchens", "resource": "Stairs", "inside": "content:1"}
    call("copy_plugins", blocks=["content:4"], **place)
    call("copy_plugins", blocks=["content:2"], **place, before="content:2")
    assert tree(page)[1:] == [("HeadingPlugin", "content:1"), ("TextLinkPlugin", "content:1")]
    item = next(each for each in blocks(kitchens) if each.type == "AccordionItemPlugin")
    call("copy_plugins", blocks=[item.address], **place, expect="failed")
