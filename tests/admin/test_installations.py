"""The pages with every built-in tool, on a second admin site, and under ATOMIC_REQUESTS."""

import pytest
from django.contrib.admin import AdminSite, site
from django.db import connection
from django.urls import path, reverse

from aitools.admin import register
from aitools.calls.setup_problems import record_flaw, record_tool
from aitools.calls.sync import sync_records
from aitools.models import Agent, Call, ToolRecord
from tests.admin.conftest import html_of, submit, url
from tests.admin.sample_tools import Greet

office = AdminSite(name="office")
register(office)
urlpatterns = [path("office/", office.urls), path("admin/", site.urls)]


def test_every_built_in_has_forms_and_saving_changes_no_option(root):
    sync_records()
    ready = [record for record in ToolRecord.objects.all() if not record_flaw(record)]
    assert len(ready) > 13
    ToolRecord.objects.update(enabled=True)
    for record in ready:
        before = record_tool(record).config
        assert submit(root, url("toolrecord_change", record.pk)).status_code == 302, record
        record.refresh_from_db()
        assert record_tool(record).config == before, record
        assert root.get(url("toolrecord_try", record.pk)).status_code == 200


@pytest.mark.urls(__name__)
def test_a_second_admin_site_links_only_to_itself(root, greet):
    agent = Agent.objects.create(name="Helper")
    agent.attachments.create(tool=greet)
    call = Call.objects.create(tool_name="greet", status="succeeded")
    pages = {
        "toolrecord": [
            ["changelist"],
            ["add"],
            ["status"],
            ["change", greet.pk],
            ["try", greet.pk],
        ],
        "agent": [["changelist"], ["inspect"], ["change", agent.pk], ["grants", agent.pk]],
        "call": [["changelist"], ["change", call.pk]],
        "run": [["changelist"]],
    }
    for model, views in pages.items():
        for view, *arguments in views:
            page = html_of(root.get(reverse(f"office:aitools_{model}_{view}", args=arguments)))
            links = page.xpath("//*[@id='content']//@href | //*[@id='content']//@action")
            assert not [link for link in links if link.startswith("/admin/")]


def test_a_tried_read_runs_outside_the_requests_transaction(
    transactional_db, root, greet, monkeypatch
):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    monkeypatch.setattr(Greet, "run", lambda *args: {"atomic": connection.in_atomic_block})
    submit(root, url("toolrecord_try", greet.pk), {"argument-name": "you"})
    assert Call.objects.get().result == {"atomic": False}
