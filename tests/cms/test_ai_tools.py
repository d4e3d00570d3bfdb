import json

from aitools import api
from aitools.models import ToolRecord
from aitools.testing import say

BUILT_INS = [
    *("get_resources", "get_resource_detail", "create_resource", "edit_resource"),
    *("get_chunks", "create_chunk", "edit_chunk"),
    *("get_templates", "create_template", "edit_template"),
    *("get_categories", "create_category", "get_weather"),
]


def test_the_thirteen_start_enabled_and_not_default(db):
    records = ToolRecord.objects.filter(name__in=BUILT_INS, enabled=True, is_default=False)
    assert sorted(records.values_list("name", flat=True)) == sorted(BUILT_INS)


def test_their_definitions_fit_the_budget_on_the_wire(model, superuser):
    model.script(say("Hello."))
    api.ask("Hello.", user=superuser, tools=BUILT_INS)
    definitions = model.requests[0]["tools"]
    assert len(definitions) == 13
    assert len(json.dumps(definitions)) <= 7500
