"""Files that version 1 exported can still be imported."""

import pytest
from django.core.management import call_command

from aitools.models import Agent, ToolRecord
from tests.released.database import DATA

pytestmark = pytest.mark.django_cms("5.1")


def records():
    tools = ToolRecord.objects.values_list("name", "tool_class", "enabled", "deferred", "config")
    agents = {
        agent.name: (
            agent.prompt,
            sorted(agent.tools.values_list("name", flat=True)),
            list(agent.starters.values_list("text", flat=True)),
            list(agent.examples.values_list("calls", flat=True)),
        )
        for agent in Agent.objects.all()
    }
    return list(tools.order_by("name")), agents


@pytest.mark.parametrize("extension", ["json", "csv", "xlsx"])
def test_they_bring_back_the_tools_and_agents(extension):
    before = records()
    Agent.objects.all().delete()
    ToolRecord.objects.filter(name__endswith="_order").delete()
    ToolRecord.objects.filter(name="add_plugin").update(deferred=False, enabled=False)
    assert records() != before
    for kind in ("tools", "agents"):
        call_command("aitools_import", kind, DATA / f"{kind}.{extension}")
    assert records() == before
