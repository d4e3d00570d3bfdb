import json

from aitools.api import ask
from aitools.testing import say

THIRTEEN = [
    "get_resources",
    "get_resource_detail",
    "create_resource",
    "edit_resource",
    "get_chunks",
    "create_chunk",
    "edit_chunk",
    "get_templates",
    "create_template",
    "edit_template",
    "get_categories",
    "create_category",
    "get_weather",
]


def test_the_thirteen_built_ins_are_small_on_the_wire(model, superuser):
    model.script(say("Hello."))
    ask("Hello.", user=superuser, tools=THIRTEEN)
    sent = model.requests[0]["tools"]
    assert {tool["function"]["name"] for tool in sent} == set(THIRTEEN)
    # With json's default spaces, which not every client leaves out.
    assert len(json.dumps(sent)) <= 7500
