import pytest

from aitools import Tool
from aitools.api import call_tool
from aitools.models import Agent
from aitools.testing import registered

SIZE = {"type": "string", "default": "large"}


class Order(Tool):
    name = "order"
    read_only = True
    parameters = {
        "type": "object",
        "properties": {
            "size": SIZE,
            "shops": {"type": "array", "items": {"type": "string"}, "default": []},
            "items": {"type": "array", "items": {"type": "object", "properties": {"size": SIZE}}},
        },
    }

    def run(self, arguments, context):
        return arguments


@pytest.mark.parametrize(
    ("path", "allowed", "given", "received"),
    [
        ("size", ["small", "large"], {}, {"size": "large"}),
        ("size", ["small", "tiny"], {}, {"size": "small"}),
        ("size", ["small", "tiny"], {"size": "tiny"}, {"size": "tiny"}),
        ("shops", ["a", "b"], {}, {"shops": ["a", "b"]}),
        ("items.size", ["small"], {"items": [{}]}, {"items": [{"size": "small"}]}),
        ("items.size", ["small"], {}, {}),
    ],
)
def test_leaving_an_argument_out_never_gives_a_default_that_the_rule_forbids(
    superuser, path, allowed, given, received
):
    with registered(Order) as record:
        agent = Agent.objects.create(name="Strict")
        agent.attachments.create(tool=record, rules={path: {"allowed": allowed}})
        assert call_tool("order", given, user=superuser, agent=agent).result == received
