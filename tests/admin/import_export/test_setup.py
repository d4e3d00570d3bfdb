import json

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from django.contrib.sites.models import Site
from django.core.management import CommandError
from guardian.shortcuts import assign_perm

from aitools.admin.import_export.formats import FORMATS
from aitools.api import call_tool
from aitools.calls.sync import sync_records
from aitools.models import Agent, SyncMark, ToolGroup, ToolRecord

RULES = {"text": {"allowed": ["hi", "=1"]}}
EXPECTED_CALLS = [{"tool": "find_brand", "arguments": {}}, {"tool": "shout"}]


@pytest.fixture
def staging(shout, make_user):
    """A set-up that uses every column."""
    site = Site.objects.create(domain="shop.test", name="Shop")
    ToolRecord.objects.filter(name="admin_model").update(
        name="find_brand", enabled=True, config={"model": "testapp.brand", "fields": ["name"]}
    )
    # A new record under the name that a built-in gave up, in a row before the built-in's.
    yell = ToolRecord.objects.create(
        name="admin_model",
        tool_class="shout",
        description="=1+1",
        prompt="- Be loud,\n- “größer”; really.\n",
        restricted=True,
        skip_approval=True,
        deferred=True,
        is_default=True,
        sites=[site.pk],
    )
    group = ToolGroup.objects.create(name="Loud, mostly", description="Noise")
    group.tools.set([yell, shout])
    agent = Agent.objects.create(
        name="Herald", prompt="Announce.", model="m", temperature=0, max_steps=3, sites=[site.pk]
    )
    agent.attachments.create(tool=shout, prompt="Cry out.", rules=RULES, always_ask=True)
    agent.attachments.create(group=group, always_ask=True)
    call = {"tool": "shout", "arguments": {"text": "hi"}, "result": "HI"}
    agent.examples.create(question="Greet.", calls=[call], answer="HI")
    agent.starters.create(title="Greet", text="Greet everyone.")
    agent.tests.create(prompt="Greet.", expected_calls=EXPECTED_CALLS)
    assign_perm("use_agent", Group.objects.create(name="Editors"), agent)
    assign_perm("change_agent", editor := make_user("editor"), agent)
    assign_perm("use_toolrecord", editor, yell)
    return agent


def start_afresh():
    for model in (Agent, ToolGroup, ToolRecord, SyncMark):
        model.objects.all().delete()
    sync_records()


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_export_gives_a_fresh_site_the_same_set_up(staging, load, dump, suffix):
    kinds = ("tools", "agents")
    expected, files = [dump(kind) for kind in kinds], [dump(kind, suffix) for kind in kinds]
    start_afresh()
    for kind, file in zip(kinds, files, strict=True):
        load(kind, file, suffix=suffix)
    assert [json.loads(dump(kind)) for kind in kinds] == list(map(json.loads, expected))
    assert ToolRecord.objects.get(tool_class="admin_model").name == "find_brand"
    agent = Agent.objects.get()
    assert agent.attachments.get(tool__name="shout").rules == RULES
    assert (agent.temperature, agent.sites, agent.examples.count()) == (0, staging.sites, 1)
    assert agent.tests.get().expected_calls == EXPECTED_CALLS
    assert agent.agentusergrant_set.get().user.username == "editor"
    for kind, file in zip(kinds, files, strict=True):
        assert "0 new, 0 changed" in load(kind, file, suffix=suffix)


@pytest.mark.parametrize("suffix", FORMATS)
def test_what_was_emptied_on_staging_is_emptied_by_its_export(staging, load, dump, suffix):
    file, before = dump("agents", suffix), dump("agents")
    Agent.objects.update(description="Old", top_p=1)
    staging.attachments.update(as_context=False, always_ask=False)
    staging.attachments.create(tool=ToolRecord.objects.get(name="find_brand"))
    load("agents", file, suffix=suffix)
    assert dump("agents") == before


def test_a_renamed_built_in_group_gets_no_twin(shout, load, dump):
    ToolGroup.objects.filter(name="Read content").update(name="Lesen")
    expected, file = list(ToolGroup.objects.values_list("name", flat=True)), dump("tools")
    start_afresh()
    assert "Removed the tool group “Read content”" in load("tools", file, suffix="json")
    assert list(ToolGroup.objects.values_list("name", flat=True)) == expected


def test_grants_imported_by_no_user_reach_the_servers_log(
    staging, load, caplog, django_capture_on_commit_callbacks
):
    caplog.set_level("INFO", "aitools")
    for options, count in ((["--dry-run"], 0), ([], 1)):
        with django_capture_on_commit_callbacks(execute=True):
            load("agents", [{"name": "Herald", "grants": {}}], *options)
        assert caplog.text.count("Took use_agent from “Editors”") == count


def test_two_built_ins_can_swap_names_and_examples_follow(staging, load):
    load("tools", "name,origin\nshout,admin_model\nfind_brand,shout")
    assert ToolRecord.objects.get(name="find_brand").tool_class == "shout"
    assert staging.examples.get().calls[0]["tool"] == "find_brand"


def test_a_row_copied_in_a_spreadsheet_adds_a_tool(shout, load):
    load("tools", "name,class,origin\nbellow,shout,shout\nshout,shout,shout")
    assert ToolRecord.objects.get(origin="shout") == shout
    assert ToolRecord.objects.get(name="bellow") != shout


def test_a_plain_list_of_names_keeps_the_rules_of_those_attached(staging, load):
    load("agents", 'name,tools\nHerald,"shout, find_brand"')
    attached = staging.attachments.exclude(tool=None).values_list("tool__name", "rules")
    assert dict(attached) == {"shout": RULES, "find_brand": {}}


def test_grants_to_people_who_are_not_here_are_left_out_and_said(staging, load):
    grants = {"users": {"nobody": ["use_agent"]}, "groups": {"Editors": ["use_agent"]}}
    assert "“nobody” does not exist" in load("agents", [{"name": "New", "grants": grants}])
    assert Agent.objects.get(name="New").agentgroupgrant_set.count() == 1


def test_an_option_that_the_form_has_no_field_for_keeps_its_value(shout, load):
    ToolRecord.objects.filter(name="shout").update(config={"serial": 1})
    load("tools", [{"name": "shout", "config": {"serial": 2, "suffix": "?"}}])
    assert ToolRecord.objects.get(name="shout").config == {"serial": 1, "suffix": "?"}


def test_a_dry_run_shows_the_change_and_saves_nothing(shout, load):
    assert "enabled: 'no' -> 'yes'" in load("tools", "name,enabled\nshout,yes", "--dry-run")
    assert not ToolRecord.objects.get(name="shout").enabled


@pytest.mark.parametrize(
    ("column", "value", "said"),
    [
        ("tools", ["shout", "shuot"], "no tool “shuot”"),
        ("tools", ["shout", "shout"], "twice"),
        ("tools", [{"name": "shout", "rules": {"volume": {"fixed": 1}}}], "volume"),
        ("tools", [{"name": "shout", "rules": {"text": "hi"}}], "text"),
        ("tools", [{"name": "shout", "as_context": True, "always_ask": True}], "as_context"),
        ("tools", [{"name": "shout", "alway_ask": True}], "alway_ask"),
        ("groups", ["Quiet"], "no tool group “Quiet”"),
        ("groups", [{"name": "Quiet", "tools": ["whisper"]}], "no tool “whisper”"),
        ("provider", "elsewhere", "no provider"),
        ("temperature", 3, "less than or equal to 2"),
        ("starters", [{"title": "x" * 101, "text": "x"}], "at most 100"),
        ("grants", {"users": {"editor": ["delete_agent"]}}, "must be one of"),
        (
            "examples",
            [
                {
                    "question": "?",
                    "answer": "!",
                    "calls": [{"tool": "shout", "arguments": {"txet": "x"}, "result": 1}],
                }
            ],
            "txet",
        ),
    ],
)
def test_an_agent_is_checked_as_by_its_form(staging, load, dump, column, value, said):
    before = dump("agents")
    with pytest.raises(CommandError, match=f"Row 2, column {column}: .*{said}"):
        load("agents", [{"name": "Fine", "prompt": "Be fine."}, {"name": "Herald", column: value}])
    assert dump("agents") == before


@pytest.mark.parametrize(
    ("kind", "row", "missing"),
    [
        ("tools", {"name": "shout", "enabled": True}, "change_toolrecord"),
        ("tools", {"name": "yell", "tool_class": "shout", "restricted": True}, "add_toolrecord"),
        ("tools", {"name": "shout", "skip_approval": True}, "exempt_toolrecord"),
        ("tools", {"name": "admin_model", "config": {"suffix": "?"}}, "exempt_toolrecord"),
        ("tools", {"name": "admin_model", "restricted": False}, "use_toolrecord"),
        ("tools", {"name": "admin_model", "grants": {}}, "use_toolrecord"),
        ("tools", {"name": "shout", "groups": []}, "change_toolgroup"),
        ("agents", {"name": "New"}, "add_agent"),
        ("agents", {"name": "Herald", "prompt": "Hush."}, "change_agent"),
        ("agents", {"name": "Herald", "grants": {"users": {"staff": ["use_agent"]}}}, "use_agent"),
        ("agents", {"name": "Herald", "groups": [{"name": "New", "tools": []}]}, "add_toolgroup"),
        (
            "agents",
            {"name": "Herald", "groups": [{"name": "Loud, mostly", "description": "Din"}]},
            "change_toolgroup",
        ),
    ],
)
def test_an_import_gives_no_power_that_the_forms_do_not(
    staging, load, dump, make_user, kind, row, missing
):
    rights = {f"{a}_{m}" for a in ("add", "change") for m in ("toolrecord", "toolgroup", "agent")}
    rights |= {"exempt_toolrecord", "use_toolrecord", "use_agent"}
    staff = make_user("staff", *(f"aitools.{right}" for right in rights - {missing}))
    before = dump(kind)
    with pytest.raises(CommandError, match="Row 1"):
        load(kind, [row], "--user", "staff")
    assert dump(kind) == before and not LogEntry.objects.exists()
    assign_perm(f"aitools.{missing}", staff)
    load(kind, [row], "--user", "staff")
    assert dump(kind) != before and LogEntry.objects.filter(user=staff).exists()


def test_a_tool_that_settings_switch_off_cannot_be_renamed_out_of_it(shout, load, configure):
    configure(DISABLED_TOOLS=["admin_model"])
    with pytest.raises(CommandError, match="cannot be renamed"):
        load("tools", "name,origin\nfree,admin_model")


def test_changes_of_grants_are_in_the_history(staging, load, superuser):
    load("agents", [{"name": "Herald", "grants": {}}], "--user", "root")
    assert "Took change_agent from “editor”" in LogEntry.objects.get().change_message


def test_an_export_holds_only_what_its_user_may_see(staging, dump, make_user):
    Agent.objects.create(name="Other")
    make_user("viewer", "aitools.view_agent")
    (own,) = json.loads(dump("agents", "json", "--user", "editor"))
    assert (own["name"], own["grants"]["users"]) == ("Herald", {"editor": ["change_agent"]})
    assert "grants" not in json.loads(dump("agents", "json", "--user", "viewer"))[0]
    for kind in ("tools", "log"):
        with pytest.raises(CommandError, match="may not"):
            dump(kind, "json", "--user", "editor")


def test_the_log_gives_a_calls_contents_only_to_those_who_may_see_it(
    shout, dump, make_user, superuser
):
    ToolRecord.objects.update(enabled=True)
    auditor = make_user("auditor", "aitools.view_call", "aitools.export_call", "aitools.use_chat")
    call_tool("shout", {"text": "private"}, user=superuser)
    call_tool("shout", {"text": "own"}, user=auditor)
    theirs, own = json.loads(dump("log", "json", "--user", "auditor"))
    assert (theirs["user"], theirs["outcome"], own["result"]) == ("root", "succeeded", "OWN")
    assert b"private" not in dump("log", "csv", "--user", "auditor").lower()
    assert b"PRIVATE" in dump("log", "csv")
    assert json.loads(dump("log", "json", "--until", "2001-01-01")) == []
    assert json.loads(dump("log", "json", "--since", "2999-01-01")) == []


def test_an_unknown_tool_is_one_error(shout, load):
    with pytest.raises(CommandError) as refusal:
        load("tools", "name,enabled\nshuot,yes")
    (problem,) = str(refusal.value).splitlines()[1:]
    assert problem.startswith("Row 2, column name: There is no tool “shuot”.")


def test_a_wrong_choice_in_a_config_is_told_the_right_ones(staging, load):
    config = {"model": "testapp.brand", "fields": ["name"], "operation": "Find"}
    with pytest.raises(CommandError, match=r'operation: This must be one of \["find", "read"'):
        load("tools", [{"name": "find_brand", "config": config}])


def test_a_rule_for_an_unknown_argument_is_told_the_known_ones(staging, load):
    tools = [{"name": "shout", "rules": {"txt": {"fixed": "hi"}}}]
    with pytest.raises(CommandError, match=r"no such argument\. Its arguments: text"):
        load("agents", [{"name": "Herald", "tools": tools}])
