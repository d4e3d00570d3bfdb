"""Files that travel between two sites, or back to their own, after things have changed."""

import json
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection

from aitools.admin.import_export.formats import FORMATS
from aitools.api import call_tool
from aitools.models import Agent, ToolGroup, ToolRecord
from tests.admin.import_export.test_setup import staging, start_afresh  # noqa: F401

pytestmark = pytest.mark.usefixtures("staging")
GROUP = "Loud, mostly"


def members():
    return sorted(ToolGroup.objects.get(name=GROUP).tools.values_list("name", flat=True))


def as_version_1(file):
    """That version listed a group's tools with each agent, and lacked two columns."""
    agents = json.loads(file)
    for agent in agents:
        del agent["origin"], agent["known_problems"]
        agent["groups"] = [group | {"tools": members()} for group in agent["groups"]]
    return agents


@pytest.mark.parametrize("is_older", [False, True])
def test_the_agents_file_leaves_a_groups_tools_to_the_tools_file(load, dump, is_older):
    agents = as_version_1(dump("agents")) if is_older else json.loads(dump("agents"))
    load("tools", [{"name": "shout", "groups": []}, {"name": "find_brand", "groups": [GROUP]}])
    said = load("agents", agents)
    assert members() == ["admin_model", "find_brand"]
    assert ("keeps its tools" in said) == is_older


def test_an_older_agents_file_fills_a_group_that_it_adds(load, dump):
    agents = as_version_1(dump("agents"))
    ToolGroup.objects.filter(name=GROUP).delete()
    load("agents", agents)
    assert members() == ["admin_model", "shout"]


def test_an_empty_group_travels_with_its_agent(load, dump):
    Agent.objects.get().attachments.create(group=ToolGroup.objects.create(name="Later"))
    file = dump("agents")
    ToolGroup.objects.filter(name="Later").delete()
    load("agents", file, suffix="json")
    assert ToolGroup.objects.get(name="Later").attachments.exists()


def test_two_rows_may_not_disagree_on_a_groups_description(load):
    rows = [
        {"name": name, "groups": [{"name": GROUP, "description": text}]}
        for name, text in (("Crier", "Din"), ("Herald", "Noise"))
    ]
    with pytest.raises(CommandError, match=r"Row 2, column groups: Row 1 gives .* another"):
        load("agents", rows)


def break_the_set_up():
    herald = Agent.objects.get()
    gone = {"tool": "deleted", "arguments": {}, "result": 1}
    unticked = {"tool": "change_brand", "arguments": {"price": 1}, "result": 1}
    herald.examples.create(question="Q", calls=[gone, unticked], answer="A")
    herald.tests.create(prompt="Q", expected_calls=[{"tool": "deleted"}])
    config = {"model": "testapp.product", "fields": ["name"], "operation": "change"}
    record = ToolRecord.objects.create(
        name="change_brand", tool_class="admin_model", config=config, enabled=True
    )
    herald.attachments.create(tool=record, rules={"values.price": {"fixed": "1"}})


@pytest.mark.parametrize("suffix", [*FORMATS, "older"])
def test_what_is_broken_on_a_site_does_not_block_its_export(load, dump, superuser, suffix):
    break_the_set_up()
    ToolRecord.objects.create(name="orphan", tool_class="uninstalled", config={"a": 1})
    ToolRecord.objects.create(name="stale", tool_class="admin_model", config={"model": "old.app"})
    expected, file_format = dump("agents"), "json" if suffix == "older" else suffix
    tools, agents = dump("tools", file_format), dump("agents", file_format)
    if suffix == "older":
        agents = as_version_1(agents)
    start_afresh()
    assert "Warning: orphan: Its class" in load("tools", tools, suffix=file_format)
    said = load("agents", agents, suffix=file_format)
    assert "no longer fit: values.price" in said and "Herald › deleted: There is no such" in said
    assert dump("agents") == expected
    Agent.objects.update(sites=[])
    call = call_tool("change_brand", {"id": 1, "values": {}}, user=superuser, agent="Herald")
    assert call.status == "denied"


def test_a_mistake_that_is_typed_into_an_export_is_still_refused(load, dump):
    (herald,) = json.loads(dump("agents"))
    herald["tools"][0]["rules"] = {"txet": {"fixed": "hi"}}
    with pytest.raises(CommandError, match="txet"):
        load("agents", [herald])
    unset = next(row for row in json.loads(dump("tools")) if row["name"] == "http_request")
    with pytest.raises(CommandError, match="column config"):
        load("tools", [unset | {"config": {"url": "ftp://files"}}])


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("kind", "model", "old"), [("agents", Agent, "Herald"), ("tools", ToolRecord, "admin_model")]
)
def test_a_renamed_record_gets_no_twin(load, dump, suffix, kind, model, old):
    pk, count = model.objects.get(name=old).pk, model.objects.count()
    model.objects.filter(pk=pk).update(name="crier")
    file = dump(kind, suffix)
    model.objects.filter(pk=pk).update(name=old)
    load(kind, file, suffix=suffix)
    assert (model.objects.get(name="crier").pk, model.objects.count()) == (pk, count)


def test_the_tool_that_asks_an_agent_follows_its_rename(load, dump):
    ask = ToolRecord.objects.create(name="ask", tool_class="ask_agent", config={"agent": "Herald"})
    load("agents", [json.loads(dump("agents"))[0] | {"name": "Crier"}])
    ask.refresh_from_db()
    assert ask.config == {"agent": "Crier"}


def test_a_copied_row_and_a_reused_name_are_agents_of_their_own(load, dump):
    (herald,) = json.loads(dump("agents"))
    load("agents", [herald | {"name": "Copy"}, herald])
    Agent.objects.filter(name="Herald").update(name="Crier")
    Agent.objects.create(name="Herald")
    assert len(set(Agent.objects.values_list("origin", flat=True))) == 3
    assert "0 new, 0 changed" in load("agents", dump("agents"), suffix="json")


def test_records_from_before_origins_get_the_ones_that_new_records_would(dump):
    expected = dump("agents"), dump("tools")
    Agent.objects.update(origin="")
    ToolRecord.objects.filter(origin__startswith="added:").update(origin="")
    migration = import_module("aitools.migrations.0002_origins")
    migration.give_origins(apps, SimpleNamespace(connection=connection))
    assert (dump("agents"), dump("tools")) == expected


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "Grand total", "Summe", "Total (2)", "Sum"])
def test_a_row_of_sums_is_no_agent(load, label):
    with pytest.raises(CommandError, match=r"Row 3, column name: .* row of sums"):
        load("agents", f"name,prompt,max_steps\nHerald,,3\n{label},,3")
    load("agents", f"name,prompt,max_steps\n{label},Add up.,3\nTotal recall,,3")
    assert Agent.objects.count() == 3
