from io import StringIO

import pytest
from django.core.management import call_command

from aitools.calls.sync import sync_records
from aitools.models import ToolRecord
from aitools.testing import registered
from tests.sign_tools import ReadSign

pytestmark = pytest.mark.django_db


def sync():
    output = StringIO()
    call_command("aitools_sync", stdout=output, stderr=output)
    return output.getvalue()


def test_what_starts_enabled():
    sync_records()
    enabled = set(ToolRecord.objects.filter(enabled=True).values_list("name", flat=True))
    assert {"get_resources", "edit_resource", "get_weather"} <= enabled
    assert not {"read_url", "write_file", "ask_agent"} & enabled
    assert not ToolRecord.objects.filter(is_default=True).exists()


def test_a_new_class_starts_disabled_and_choices_of_staff_stay():
    with registered(ReadSign) as record:
        record.delete()
        assert "Created read_sign (disabled)" in sync()
        ToolRecord.objects.filter(name="read_sign").update(name="look")
        assert "no new tools" in sync()
    assert "The class of look is not registered" in sync()
    with registered(ReadSign):
        ToolRecord.objects.filter(tool_class="read_sign").delete()
        assert sync_records() == []
