import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from guardian.shortcuts import assign_perm

from aitools.models import Agent, ToolRecord
from tests.admin.conftest import html_of

CSV, XLSX, JSON, WINDOWS_CSV = "0123"


def url(name):
    return reverse(f"admin:aitools_{name}")


def upload(client, content, encoding="utf-8", file_format=CSV):
    file = SimpleUploadedFile("tools.csv", content.encode(encoding))
    return client.post(url("toolrecord_import"), {"import_file": file, "format": file_format})


def confirm(client, preview):
    data = preview.context["confirm_form"].initial
    return client.post(url("toolrecord_process_import"), data, follow=True)


def test_an_import_is_previewed_and_then_confirmed(shout, admin_client):
    preview = upload(admin_client, "Name;Enabled;Description\nshout;yes;<script>x</script>")
    assert "0 new, 1 changed" in preview.text and "&lt;script&gt;x" in preview.text
    assert "<script>x" not in preview.text
    assert not ToolRecord.objects.get(name="shout").enabled
    assert "Imported: 0 new, 1 changed" in confirm(admin_client, preview).text
    assert ToolRecord.objects.get(name="shout").enabled
    assert "imported already" in confirm(admin_client, preview).text


def test_the_preview_compares_whole_numbers_and_names(shout, admin_client):
    agent = Agent.objects.create(name="Editor", temperature=0.5)
    agent.tools.set(ToolRecord.objects.filter(name__in=["shout", "get_resources"]))
    file = SimpleUploadedFile("a.csv", b"name;temperature;tools\nEditor;0,7;shout, get_weather")
    page = html_of(admin_client.post(url("agent_import"), {"import_file": file, "format": CSV}))
    assert page.xpath("//del/text()") == ["0.5", "get_resources\n"]
    assert page.xpath("//ins/text()") == ["0.7", "get_weather\n"]


def test_the_chosen_encoding_holds_from_the_preview_to_the_import(shout, admin_client):
    confirm(admin_client, upload(admin_client, "name;prompt\nshout;Größer", "cp1252", WINDOWS_CSV))
    assert ToolRecord.objects.get(name="shout").prompt == "Größer"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("name,enabled\n\nshout,<b>", "Row 3, column enabled: “&lt;b&gt;” is neither"),
        ("name,<b>\nshout,1", "There is no column “&lt;b&gt;”"),
        ("enabled\n1", "no header row"),
        pytest.param("name\n" + "x" * 10 * 2**20, "larger than 10 MB", id="large"),
    ],
)
def test_a_mistake_is_shown_and_cannot_be_confirmed(shout, admin_client, content, said):
    response = upload(admin_client, content)
    assert said in response.text and "confirm_form" not in response.context


def test_a_row_that_fails_only_on_confirming_stops_all(shout, admin_client):
    ToolRecord.objects.create(name="yell", tool_class="shout")
    preview = upload(admin_client, "name,enabled\nshout,yes\nyell,yes")
    ToolRecord.objects.filter(name="yell").delete()
    assert "Nothing was imported. Row 3" in confirm(admin_client, preview).text
    assert not ToolRecord.objects.get(name="shout").enabled


@pytest.mark.parametrize(
    ("page", "enough", "too_little"),
    [
        ("toolrecord_import", ["change_toolrecord"], ["view_toolrecord"]),
        ("agent_import", ["change_agent"], ["view_agent", "change_toolrecord"]),
        ("toolrecord_export", ["view_toolrecord"], ["view_agent"]),
        ("agent_export", ["view_agent"], ["use_agent"]),
        ("call_export", ["view_call", "export_call"], ["view_call"]),
        ("call_export", ["view_call", "export_call"], ["export_call"]),
    ],
)
def test_each_page_needs_its_permission(client, make_user, page, enough, too_little):
    changelist = url(f"{page.split('_')[0]}_changelist")
    for name, rights, status in (("lacking", too_little, 403), ("allowed", enough, 200)):
        client.force_login(make_user(name, *(f"aitools.{right}" for right in rights)))
        assert client.get(url(page)).status_code == status
        assert client.post(url(page), {"format": CSV}).status_code == status
        assert (url(page) in client.get(changelist).text) == (status == 200)


def test_a_caretaker_exports_only_their_agent(client, make_user):
    Agent.objects.create(name="Other")
    assign_perm("change_agent", user := make_user("caretaker"), Agent.objects.create(name="Own"))
    client.force_login(user)
    response = client.post(url("agent_export"), {"format": JSON})
    assert [agent["name"] for agent in json.loads(response.content)] == ["Own"]
