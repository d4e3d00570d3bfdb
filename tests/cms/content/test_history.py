from django.contrib.admin.models import LogEntry
from djangocms_versioning.helpers import version_list_url

from tests.cms.site import version

MARK = "(through the AI assistant)"


def test_every_write_is_logged_as_the_users_and_marked(build, about, editor, call):
    build.chunk("Banner", "<p>old</p>")
    for tool, arguments in [
        ("create_resource", {"resources": [{"title": "New", "content": "x"}]}),
        ("edit_resource", {"resource": "About us", "find": "12", "replace": "15"}),
        ("edit_resource", {"resource": "About us", "menu_title": "Us"}),
        ("publish_resource", {"resources": ["About us"]}),
        ("move_resource", {"resource": "New", "parent": "About us"}),
        ("unpublish_resource", {"resources": ["About us"]}),
        ("create_chunk", {"chunks": [{"name": "Other", "content": "x"}]}),
        ("edit_chunk", {"name": "Banner", "content": "new"}),
    ]:
        LogEntry.objects.all().delete()
        call(tool, **arguments)
        entries = {
            (each.user, each.change_message.endswith(MARK)) for each in LogEntry.objects.all()
        }
        assert entries == {(editor, True)}, tool


def test_the_list_of_versions_shows_the_user_and_the_assistant(build, about, editor, call, client):
    call("edit_resource", resource="About us", title="New")
    assert version(about).created_by == editor
    client.force_login(build.author)
    page = client.get(version_list_url(version(about).content)).content.decode()
    assert page.count("through the assistant") == 1


def test_an_entry_made_by_hand_afterwards_is_not_marked(about, editor, call):
    call("edit_resource", resource="About us", title="New")
    LogEntry.objects.log_actions(editor.pk, [about], 2, "By hand")
    assert LogEntry.objects.latest("pk").change_message == "By hand"
