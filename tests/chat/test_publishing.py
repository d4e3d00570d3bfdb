import pytest
from django.contrib.auth.models import Permission, User

from aitools import Change
from aitools.api import call_tool, undo
from aitools.chat.publishing import Drafts, merged
from aitools.models import Call
from tests.demo.site import example_site  # noqa: F401


@pytest.fixture
def editor(example_site):  # noqa: F811
    return User.objects.get(username="editor")


def retitle(user, page, language):
    arguments = {"resource": page, "menu_title": "New", "language": language}
    call = call_tool("edit_resource", arguments, user=user)
    assert call.status == "succeeded", call.result
    return int(call.targets[0].partition(":")[2])


def offered(user):
    calls = Call.objects.exclude(source=Call.Source.UNDO).order_by("pk")
    drafts = Drafts(User.objects.get(pk=user.pk), calls)
    return merged(request for call in calls for request in drafts.requests(call))


def publishing(pages, language):
    return ("publish_resource", {"resources": pages, "language": language})


def test_each_language_is_one_call_and_is_offered_until_it_is_published(editor):
    about, pricing = retitle(editor, "About us", "en"), retitle(editor, "Pricing", "en")
    retitle(editor, about, "de")
    both = [publishing([about, pricing], "en"), publishing([about], "de")]
    assert offered(editor) == both

    published = call_tool(*both[0], user=editor)
    assert offered(editor) == both[1:]
    undo(published, user=editor)
    assert offered(editor) == both


def test_nothing_is_offered_without_the_right_to_publish(editor):
    editor.groups.get().permissions.remove(Permission.objects.get(codename="publish_page"))
    retitle(editor, "About us", "en")
    assert offered(editor) == []


def test_changes_that_name_no_language_are_matched_by_their_target(editor):
    about = retitle(editor, "About us", "en")
    old = Call.objects.get()
    old.changes = [{k: v for k, v in each.items() if k != "language"} for each in old.changes]
    old.save()
    assert offered(editor) == [publishing([about], "en")]
    call_tool(*publishing([about], "en"), user=editor)
    assert offered(editor) == []


def test_publishing_one_language_leaves_the_others_draft_on_offer(editor):
    def logged(**fields):
        change = Change(label="About us", target="cms.page:1", **fields)
        return Call.objects.create(changes=[change.as_json()], site_id=1)

    for language in ("en", "de"):
        tool, arguments = publishing([1], language)
        logged(language=language, live=False, publish={"tool": tool, "arguments": arguments})
    logged(language="en", live=True)
    assert offered(editor) == [publishing([1], "de")]
    calls = Call.objects.order_by("pk")
    assert [Drafts(editor, calls).are_live(call) for call in calls] == [True, False, False]
