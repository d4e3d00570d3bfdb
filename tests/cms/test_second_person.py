"""Each tool that visitors notice at once, against each way round the rule and the way through."""

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from filer.models import Image

from aitools import api
from aitools.cms.models import StoredTemplate
from aitools.mcp_server.service import Service
from aitools.models import Agent, Call, Handover, ToolRecord
from aitools.models.tokens import AccessToken
from aitools.testing import calls, say
from tests.attachments.samples import photo
from tests.cms.components import post
from tests.cms.site import CREATE, EDIT, PUBLISH, bodies, states, visit
from tests.cms.stored_templates.sources import source, store
from tests.handovers.site import Person, require_second_person

WORDS = {"resource": "About us", "find": "12", "replace": "15"}
AT_ONCE = {
    "publish_resource": {"resources": ["News"]},
    "unpublish_resource": {"resources": ["About us"]},
    "publish_chunk": {"names": ["Offer"]},
    "unpublish_chunk": {"names": ["Footer"]},
    "move_resource": {"resource": "News", "parent": "About us"},
    "delete_resource": {"resources": ["About us"]},
    "create_template": {"templates": [{"name": "Autumn", "content": source()}]},
    "edit_template": {"name": "Landing", "find": "Spring", "replace": "Summer"},
    "edit_image": {"image": "table.jpg", "alt_text": "An oak table"},
    # These three are set to publish at once.
    "edit_resource": WORDS,
    "edit_chunk": {"name": "Footer", "find": "1990", "replace": "1991"},
    "replace_text": {"find": "12", "replace": "15"},
}
PUBLISHING = ("edit_resource", "edit_chunk", "replace_text")


@pytest.fixture
def editor(superuser):
    return superuser


@pytest.fixture
def reviewer(make_user):
    return Person(make_user("reviewer", is_superuser=True))


@pytest.fixture
def site(build, about):
    """site() is all that these tools could change."""
    owners = [
        about,
        build.page("News", "<p>Soon</p>", publish=False),
        build.chunk("Footer", "<p>Since 1990</p>"),
        build.chunk("Offer", "<p>Half price</p>", publish=False),
    ]
    store("Landing")
    Image(original_filename="table.jpg", file=SimpleUploadedFile("table.jpg", photo())).save()

    def state():
        rows = [type(each).objects.filter(pk=each.pk).first() for each in owners]
        live = [row and "published" in states(row) and bodies(row, "published") for row in rows]
        places = [getattr(row, "depth", 0) for row in rows]
        alt_text = Image.objects.get().default_alt_text or ""
        return live, places, alt_text, list(StoredTemplate.objects.values_list("content"))

    return state


@pytest.mark.parametrize("tool", AT_ONCE)
def test_only_a_colleague_gets_it_through(tool, site, editor, reviewer, model):
    arguments, asker, before = AT_ONCE[tool], Person(editor), site()
    config = {"publish": True} if tool in PUBLISHING else {}
    record = ToolRecord.objects.filter(name=tool)
    record.update(config=config, enabled=True, is_default=True, skip_approval=True)
    require_second_person()

    assert "second person" in api.call_tool(tool, arguments, user=editor).result["error"]
    token = AccessToken(name="Laptop", user=editor, agent=Agent.objects.create(name="Outside"))
    assert Service(token, site_id=1).call_tool(tool, arguments).value["status"] == "waiting"
    model.script(calls((tool, arguments)), say("Handed over."))
    run = api.ask("Please.", user=editor)
    with pytest.raises(api.Refused, match="second person"):
        api.decide(run, user=editor, approve=True)
    assert 'data-verdict="approve"' not in asker.thread(run)
    handover = asker.hand_over(run, "card", reviewer.user)
    assert site() == before

    assert not reviewer.press(handover, "approve")
    assert (after := site()) != before
    for user in editor, reviewer.user:
        assert "second person" in api.undo(handover.made.get(), user=user).result["error"]
    assert not asker.press(handover, "hand_over_undo", colleague=reviewer.user.pk)
    assert site() == after
    assert not reviewer.press(Handover.objects.get(state="waiting"), "approve")
    assert site() == before


def test_drafts_are_written_and_undone_alone(site, call, take_back):
    require_second_person()
    made = [
        call("edit_resource", **WORDS),
        call("replace_text", find="1990", replace="1991"),
        call(
            "create_resource",
            resources=[{"title": "Jobs"}, {"title": "Team", "copy_of": "About us"}],
        ),
        call("add_plugin", resource="News", type="TextPlugin", fields={"body": "<p>More</p>"}),
        call("create_category", categories=[{"name": "Campaigns"}]),
    ]
    assert [take_back(each) for each in reversed(made)] == [None] * len(made)


def test_a_setting_that_all_versions_of_a_post_share_needs_two(blog, build, call, take_back):
    owner = post(build, "Oiling", "<p>Twice a year.</p>")
    made = call("edit_resource", resource="Oiling", tags=["oak"])
    require_second_person()
    call("edit_resource", resource="Oiling", title="Waxing", tags=["ash"], expect="denied")
    assert "second person" in take_back(made)
    assert list(owner.tags.names()) == ["oak"]


@pytest.mark.django_cms("5.0")
def test_an_address_that_is_not_versioned_needs_two(about, call):
    require_second_person()
    call("edit_resource", resource="About us", slug="team", expect="denied")
    assert "12" in visit("/en/about-us/")


def test_the_asker_of_a_deletion_can_approve_its_undo(about, make_user, model):
    rights = ("aitools.use_chat", "cms.delete_page", *EDIT, *CREATE, *PUBLISH)
    asker, reviewer = (Person(make_user(name, *rights)) for name in ("ann", "bob"))
    require_second_person()
    ToolRecord.objects.filter(name="delete_resource").update(enabled=True, is_default=True)
    model.script(calls(("delete_resource", AT_ONCE["delete_resource"])), say("Handed over."))
    handover = asker.hand_over(api.ask("Please.", user=asker.user), "card", reviewer.user)
    assert (reviewer.press(handover, "approve"), visit("/en/about-us/")) == ("", 404)
    assert not reviewer.press(handover, "hand_over_undo", colleague=asker.user.pk)
    assert not asker.press(Handover.objects.get(state="waiting"), "approve")
    assert states(about) == ["published"]


@pytest.fixture
def writer(make_user):
    """May not publish."""
    return Person(make_user("writer", "aitools.use_chat", *EDIT))


@pytest.fixture
def drafted(about, writer, model):
    ToolRecord.objects.filter(name="edit_resource").update(is_default=True)
    model.script(calls(("edit_resource", WORDS)), say("Done."))
    return api.decide(api.ask("Please.", user=writer.user), user=writer.user, approve=True)


def test_a_writer_hands_drafts_over_and_the_reviewers_correction_needs_no_third(
    drafted, about, writer, reviewer, build
):
    require_second_person()
    thread = writer.thread(drafted)
    assert ("hand-over/drafts" in thread, "/publish/" in thread) == (True, False)
    handover = writer.hand_over(drafted, "drafts", reviewer.user)
    assert writer.hand_over(drafted, "drafts", reviewer.user) == handover
    assert handover.title == "About us (English)"

    form = reviewer.form(handover)
    build.edit(about, "<p>We are 16 people.</p>")
    assert "meantime" in reviewer.press(handover, "approve", **form)
    assert not reviewer.press(handover, "approve")
    assert "16 people" in visit("/en/about-us/")
    assert "hand-over/drafts" not in writer.thread(drafted)
    assert Call.objects.get(tool_name="publish_resource").user == reviewer.user


def test_drafts_go_only_to_someone_who_may_publish_them(drafted, writer, make_user):
    make_user("other", "aitools.use_chat", *EDIT)
    refusal = writer.hand_over(drafted, "drafts", User.objects.get(username="other"))
    assert refusal.startswith("other cannot make this change")
