"""Run by test_moderation.py, in a process of its own, since moderation patches versioning."""

import pytest
from cms.api import add_plugin
from django.db import transaction
from django.urls import reverse
from djangocms_moderation import constants
from djangocms_moderation.models import ModerationCollection, Role, Workflow

from tests.cms.site import slot, states, version
from tests.pluginapp.models import Notice


@pytest.fixture
def editor(make_user):
    return make_user("editor", is_superuser=True)


def send_to_review(page, author):
    workflow = Workflow.objects.create(name="Review")
    workflow.steps.create(role=Role.objects.create(name="Chief", user=author), order=1)
    collection = ModerationCollection.objects.create(name="May", author=author, workflow=workflow)
    collection.add_version(version(page))
    collection.submit_for_review(author)
    assert collection.status == constants.IN_REVIEW


@pytest.mark.parametrize("in_review", [False, True])
def test_the_tools_allow_what_the_cms_allows(in_review, build, editor, call, client):
    page = build.page("Page")
    build.edit(page)
    notice = add_plugin(slot(page), "NoticePlugin", "en", headline="Old")
    if in_review:
        send_to_review(page, build.author)
    client.force_login(editor)

    def state():
        return states(page), list(Notice.objects.values_list("headline"))

    def changes_something(action):
        before = state()
        with transaction.atomic():
            action()
            after = state()
            transaction.set_rollback(True)
        return after != before

    def versioning(view, state):
        name = f"admin:djangocms_versioning_pagecontentversion_{view}"
        return lambda: client.post(reverse(name, args=[version(page, state).pk]))

    def tool(name, **arguments):
        return lambda: call(name, expect=None, **arguments)

    edit_url = reverse("admin:cms_placeholder_edit_plugin", args=[notice.pk]) + "?cms_path=/en/"
    by_hand = [
        lambda: client.post(edit_url, {"headline": "New", "guests": 1}),
        versioning("publish", "draft"),
        versioning("unpublish", "published"),
    ]
    by_tool = [
        tool("edit_resource", resource="Page", find="Old", replace="New"),
        tool("publish_resource", resources=["Page"]),
        tool("unpublish_resource", resources=["Page"]),
    ]
    allowed = list(map(changes_something, by_hand))
    assert list(map(changes_something, by_tool)) == allowed
    assert allowed[:2] == [not in_review, False]


def test_an_edit_that_would_publish_at_once_stays_a_draft(build, call, set_config):
    page = build.page("Page", "<p>cat</p>")
    set_config("edit_resource", publish=True)
    [change] = call("edit_resource", resource="Page", find="cat", replace="dog").get_changes()
    assert (states(page), change.live, change.publish) == (["published", "draft"], False, None)
