"""Each way in which editing a tool could gain power, through the real form."""

import pytest
from guardian.shortcuts import assign_perm

from aitools.admin.escalation import tool_errors
from aitools.models import ToolRecord
from tests.admin.conftest import errors_of, submit, url

EDIT = [f"aitools.{action}_toolrecord" for action in ("add", "change", "delete")]
EXEMPT, USE = "aitools.exempt_toolrecord", "aitools.use_toolrecord"
BOOKS, FILMS = {"table": "books"}, {"table": "films"}


@pytest.mark.parametrize("permitted", [False, True])
@pytest.mark.parametrize(
    ("stored", "changes", "permission"),
    [
        ({}, {"skip_approval": "on"}, EXEMPT),
        ({"skip_approval": True}, {"config-note": "other"}, EXEMPT),
        ({"config": BOOKS | {"writes": True}}, {"config-writes": None}, EXEMPT),
        ({"restricted": True}, {"restricted": None}, USE),
        ({"config": FILMS}, {"config-table": "books"}, "auth.view_group"),
    ],
)
def test_a_change_that_gives_power_needs_it(
    client, log_in, shelf, stored, changes, permission, permitted
):
    log_in(*EDIT, *([permission] if permitted else []))
    row = ToolRecord.objects.filter(pk=shelf.pk)
    row.update(**stored)
    before = row.values().get()
    response = submit(client, url("toolrecord_change", shelf.pk), changes)
    assert response.status_code == (302 if permitted else 200)
    assert (row.values().get() != before) == permitted


@pytest.mark.parametrize(
    "changes",
    [{"prompt": "New."}, {"skip_approval": None, "config-note": "x"}, {"restricted": "on"}],
)
def test_other_changes_of_an_exempt_tool_need_no_more(client, log_in, shelf, changes):
    log_in(*EDIT)
    ToolRecord.objects.filter(pk=shelf.pk).update(skip_approval=True)
    assert submit(client, url("toolrecord_change", shelf.pk), changes).status_code == 302


def test_a_new_record_cannot_be_exempt_or_vouched_for(make_user, shelf):
    user = make_user("staff", *EDIT)
    exempt = ToolRecord(name="x", tool_class="shelf", config=BOOKS, skip_approval=True)
    vouched = ToolRecord(name="x", tool_class="shelf", config=BOOKS | {"read_only": True})
    assert list(tool_errors(user, exempt)) == ["skip_approval"]
    assert list(tool_errors(user, vouched)) == ["config"]


def test_a_restriction_cannot_be_escaped_by_a_twin_or_a_deletion(client, log_in, greet):
    user = log_in(*EDIT)
    ToolRecord.objects.filter(pk=greet.pk).update(restricted=True)
    add, delete = url("toolrecord_add") + "?tool_class=greet", url("toolrecord_delete", greet.pk)
    assert "must be restricted too" in errors_of(submit(client, add))
    assert client.post(delete, {"post": "yes"}).status_code == 403
    bulk = {"action": "delete_selected", "_selected_action": greet.pk, "post": "yes"}
    assert client.post(url("toolrecord_changelist"), bulk).status_code == 403
    assign_perm(USE, user, greet)
    assert submit(client, add).status_code == 302
    assert client.post(delete, {"post": "yes"}).status_code == 302


def test_a_rename_does_not_escape_the_settings(root, greet, configure):
    configure(DISABLED_TOOLS=["greet"])
    response = submit(root, url("toolrecord_change", greet.pk), {"name": "other"})
    assert "cannot be renamed" in errors_of(response)
