import pytest
from django.contrib.auth.models import Group

from aitools.models import Call, ToolRecord
from tests.admin.conftest import errors_of, form_data, submit, text_of, url

RENAME = {"argument-old": "Night shift", "argument-new": "Day shift"}


@pytest.fixture
def group(db):
    return Group.objects.create(name="Night shift")


def test_a_read_runs_at_once_and_is_logged(root, greet):
    ToolRecord.objects.update(is_default=False)
    changes = {"argument-name": "you\r\nall", "argument-tags": "a\r\nb"}
    page = root.get(submit(root, url("toolrecord_try", greet.pk), changes).url)
    assert "Hello you all" in text_of(page)
    assert form_data(page)["argument-name"] == ["you\r\nall"]
    call = Call.objects.get()
    assert (call.source, call.user_name) == ("admin", "root")
    assert call.arguments == {"name": "you\nall", "tags": ["a", "b"]}


def test_a_wrong_argument_is_an_error_at_its_field(root, greet):
    assert "required" in errors_of(submit(root, url("toolrecord_try", greet.pk)))
    assert not Call.objects.exists()


@pytest.mark.parametrize("exempt", [False, True])
def test_a_write_waits_and_runs_once(root, rename_group, group, exempt):
    ToolRecord.objects.update(skip_approval=exempt)
    card = submit(root, url("toolrecord_try", rename_group.pk), RENAME).url
    assert "Proposed changes" in text_of(root.get(card))
    assert Group.objects.get().name == "Night shift"
    for _ in range(2):
        root.post(card, {"decision": "approve"})
    assert Group.objects.get().name == "Day shift"
    assert Call.objects.get().status == "succeeded"


def test_a_rejected_or_abandoned_write_changes_nothing(root, rename_group, group):
    first, second = (submit(root, url("toolrecord_try", rename_group.pk), RENAME) for _ in range(2))
    root.post(first.url, {"decision": "approve"})
    root.post(second.url, {"decision": "reject"})
    assert Group.objects.get().name == "Night shift"
    assert [call.status for call in Call.objects.all()] == ["rejected", "rejected"]


def test_nobody_else_sees_or_approves_the_try(root, log_in, rename_group, group):
    card = submit(root, url("toolrecord_try", rename_group.pk), RENAME).url
    log_in("aitools.change_toolrecord", "auth.change_group")
    assert "shift" not in text_of(root.get(card))
    root.post(card, {"decision": "approve"})
    assert Call.objects.get().status == "waiting"


def test_it_needs_the_tools_own_permissions_too(client, log_in, rename_group, group):
    page = url("toolrecord_try", rename_group.pk)
    log_in("aitools.view_toolrecord", "auth.change_group", name="viewer")
    assert client.post(page, RENAME).status_code == 403
    log_in("aitools.change_toolrecord")
    assert "lacks the permission auth.change_group" in text_of(client.post(page, RENAME))
    assert not Call.objects.exists()


def test_an_empty_text_can_be_given(root, greet):
    page = submit(root, url("toolrecord_try", greet.pk), {"argument-name": "(empty)"}).url
    assert Call.objects.get().arguments == {"name": ""}
    assert form_data(root.get(page))["argument-name"] == ["(empty)"]
