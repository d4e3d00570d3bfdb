import json

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.sites.models import Site
from guardian.shortcuts import assign_perm

from aitools.models import Agent, Example, SyncMark, ToolGroup, ToolRecord
from aitools.signals import register_tools
from aitools.testing import registered
from aitools.tools.registry import get_registry
from tests.admin.conftest import errors_of, form_data, html_of, queries_of, submit, text_of, url
from tests.admin.sample_tools import Greet, NeedsExtra

LIST = "toolrecord_changelist"


def change(client, record, changes=None):
    response = submit(client, url("toolrecord_change", record.pk), changes)
    record.refresh_from_db()
    return response


def test_opening_the_list_syncs_but_keeps_a_deletion(root, greet):
    ToolRecord.objects.all().delete()
    SyncMark.objects.all().delete()
    assert "Greets a visitor." in text_of(root.get(url(LIST)))
    ToolRecord.objects.get(name="greet").delete()
    assert "Greets a visitor." not in text_of(root.get(url(LIST)))


def test_someone_without_the_permission_syncs_nothing(client, log_in, greet):
    log_in()
    ToolRecord.objects.all().delete()
    SyncMark.objects.all().delete()
    assert client.get(url(LIST)).status_code == 403
    assert not ToolRecord.objects.exists()


def test_the_list_flags_records_that_cannot_work(root, shelf):
    ToolRecord.objects.create(name="orphan", tool_class="removed")
    ToolRecord.objects.create(name="unset", tool_class="shelf")
    with registered(NeedsExtra):
        for name, flag in [
            ("orphan", "class is gone"),
            ("unset", "lacks configuration"),
            ("needs_extra", "django-aitools[example]"),
        ]:
            assert flag in text_of(root.get(url(LIST), {"q": name}))


def test_a_receiver_that_raises_is_reported_and_the_rest_works(root, greet):
    def broken(sender, **kwargs):
        raise RuntimeError("a secret")

    register_tools.connect(broken)
    get_registry.cache_clear()
    try:
        text = text_of(root.get(url(LIST)))
    finally:
        register_tools.disconnect(broken)
        get_registry.cache_clear()
    assert "broken raised RuntimeError" in text
    assert "a secret" not in text
    assert "Greets a visitor." in text


def test_a_record_whose_class_is_gone_keeps_its_config(root):
    record = ToolRecord.objects.create(name="old", tool_class="gone", config={"a": 1}, enabled=True)
    change(root, record, {"enabled": None})
    assert (record.enabled, record.config) == (False, {"a": 1})


@pytest.mark.parametrize(
    ("action", "field", "value"),
    [
        ("enable", "enabled", True),
        ("disable", "enabled", False),
        ("make_default", "is_default", True),
        ("unmake_default", "is_default", False),
    ],
)
def test_bulk_actions_change_and_log(root, greet, shelf, action, field, value):
    ToolRecord.objects.update(**{field: not value})
    root.post(url(LIST), {"action": action, "_selected_action": [greet.pk, shelf.pk]})
    assert set(ToolRecord.objects.filter(**{field: value})) == {greet, shelf}
    assert LogEntry.objects.count() == 2


def test_a_viewer_can_neither_act_nor_see_a_form(client, log_in, greet):
    log_in("aitools.view_toolrecord")
    ToolRecord.objects.filter(pk=greet.pk).update(config={"hosts": ["example.org"]})
    client.post(url(LIST), {"action": "disable", "_selected_action": [greet.pk]})
    assert ToolRecord.objects.get(pk=greet.pk).enabled
    page = client.get(url("toolrecord_change", greet.pk))
    assert "Hostsexample.org" in text_of(page)
    assert not html_of(page).xpath("//*[starts-with(@name, 'config')]")


def test_adding_starts_with_the_class_and_its_suggestions(root, greet):
    address = url("toolrecord_add")
    assert html_of(root.get(address)).xpath("//a[@href='?tool_class=greet']")
    page = root.get(address, {"tool_class": "greet"})
    assert form_data(page)["name"] == ["greet_2"]
    assert form_data(page)["config-greeting"] == ["Hello"]
    assert html_of(page).get_element_by_id("id_prompt").get("placeholder") == "Greet someone."
    assert submit(root, f"{address}?tool_class=greet").status_code == 302
    added = ToolRecord.objects.get(name="greet_2")
    assert (added.tool_class, added.prompt) == ("greet", "")


def test_companions_are_added_with_the_record(root, shelf):
    address = url("toolrecord_add") + "?tool_class=shelf"
    submit(root, address, {"name": "films", "config-table": "films", "skip_approval": "on"})
    companion = ToolRecord.objects.get(name="change_films")
    assert companion.config["writes"] and companion.enabled and not companion.skip_approval
    submit(root, address, {"name": "again", "config-table": "films"})
    assert "“change_films” was not added" in root.get(url(LIST)).content.decode()


def test_every_kind_of_option_is_saved(root, greet, configure):
    configure(SECRETS={"weather": {"VALUE": "hunter2-hunter2", "HOSTS": []}})
    ToolRecord.objects.filter(pk=greet.pk).update(config={"source": "kept"})
    changes = {
        "prompt": "One\r\nTwo",
        "config-greeting": "Hi",
        "config-footer": "Yours,\r\nthe site",
        "config-loud": "on",
        "config-limit": "9",
        "config-ratio": "0.5",
        "config-tone": "2",
        "config-days": ["mon", "wed"],
        "config-hosts": "a.example\r\n\r\n b.example ",
        "config-key": "weather",
        "config-headers": ["0", "1"],
        "config-headers-1-name": "X",
        "config-headers-1-weight": "3",
    }
    change(root, greet, changes)
    expected = {
        "source": "kept",
        "greeting": "Hi",
        "footer": "Yours,\nthe site",
        "loud": True,
        "limit": 9,
        "ratio": 0.5,
        "tone": 2,
        "days": ["mon", "wed"],
        "hosts": ["a.example", "b.example"],
        "key": "weather",
        "headers": [{"name": "X", "weight": 3}],
    }
    assert (greet.config, greet.prompt) == (expected, "One\nTwo")
    assert b"hunter2" not in root.get(url("toolrecord_change", greet.pk)).content
    change(root, greet)
    assert greet.config == expected
    assert LogEntry.objects.latest("pk").get_change_message() == "No fields changed."


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("limit", "0", "greater than or equal to 1"),
        ("key", "SECRET_KEY", "valid choice"),
        ("greeting", "Go away", "That is no greeting."),
    ],
)
def test_an_error_is_shown_at_its_option(root, greet, option, value, message):
    response = change(root, greet, {f"config-{option}": value})
    assert message in html_of(response).find_class(f"field-{option}")[0].text_content()
    assert greet.config == {}


def test_an_imported_config_survives_a_save(root, greet):
    imported = {"greeting": "Two\nlines", "days": ["wed", "mon"], "hosts": [" padded "]}
    ToolRecord.objects.filter(pk=greet.pk).update(config=imported)
    assert html_of(root.get(url("toolrecord_change", greet.pk))).xpath(
        "//textarea[@name='config-greeting']"
    )
    change(root, greet, {"config-limit": "2"})
    assert greet.config == imported | {"limit": 2, "loud": False}


def test_the_first_configuration_brings_the_companions(root, shelf):
    record = ToolRecord.objects.create(name="unset", tool_class="shelf")
    change(root, record, {"config-table": "films"})
    ToolRecord.objects.get(name="change_films").delete()
    change(root, record, {"config-note": "Later."})
    assert not ToolRecord.objects.filter(name="change_films").exists()


def test_only_a_tool_that_clears_caches_has_the_option(root, greet, rename_group):
    assert "config-clear_cache" not in form_data(root.get(url("toolrecord_change", greet.pk)))
    change(root, rename_group)
    assert rename_group.config == {"clear_cache": True}
    change(root, rename_group, {"config-clear_cache": None})
    assert rename_group.config == {"clear_cache": False}


def test_options_follow_the_values_they_depend_on(root, shelf):
    films = {"config-table": "films"}
    assert "valid choice" in errors_of(change(root, shelf, films | {"config-columns": "year"}))
    change(root, shelf, films | {"config-columns": "director"})
    assert shelf.config["columns"] == ["director"]


def test_a_refresh_gives_the_new_options_and_saves_nothing(root, shelf):
    response = change(root, shelf, {"config-table": "films", "_refresh": ["table"], "name": "x"})
    page = html_of(response)
    assert page.xpath("//input[@name='config-columns']/@value") == ["title", "director"]
    options = json.loads(page.get_element_by_id("aitools-config").get("data-options"))
    assert [option["name"] for option in options][-1] == "sorted"
    assert (shelf.name, shelf.config) == ("shelf", {"table": "books"})


def test_a_tool_that_lacks_config_can_be_switched_off_but_not_on(root, shelf):
    record = ToolRecord.objects.create(name="unset", tool_class="shelf", enabled=True)
    assert change(root, record, {"enabled": None}).status_code == 302
    assert "required" in errors_of(change(root, record, {"enabled": "on"}))
    assert not record.enabled


def test_a_class_that_raises_leaves_its_record_editable(root, greet, monkeypatch):
    monkeypatch.setattr(Greet, "get_config_schema", classmethod(lambda cls, config: 1 / 0))
    assert "Greets" not in text_of(root.get(url(LIST)))
    change(root, greet, {"enabled": None})
    assert not greet.enabled


def test_a_rename_reaches_examples_and_test_prompts(root, greet):
    calls = [{"tool": name, "arguments": {}, "result": "greet"} for name in ("greet", "greeter")]
    example = Example.objects.create(agent=Agent.objects.create(name="A"), calls=calls)
    example.agent.tests.create(expected_calls=[{"tool": "greet", "arguments": {}}])
    change(root, greet, {"name": "welcome"})
    example.refresh_from_db()
    assert example.agent.tests.get().expected_calls == [{"tool": "welcome", "arguments": {}}]
    assert [call["tool"] for call in example.calls] == ["welcome", "greeter"]


def test_the_page_names_the_agents_that_the_reader_may_see(client, log_in, greet):
    user = log_in("aitools.view_toolrecord")
    direct, grouped, hidden = (Agent.objects.create(name=n) for n in ("Direct", "Bundled", "Other"))
    group = ToolGroup.objects.create(name="Manners")
    group.tools.add(greet)
    grouped.attachments.create(group=group)
    greet.agents.add(direct, hidden)
    assign_perm("view_agent", user, Agent.objects.exclude(pk=hidden.pk))
    assert "Agents: Bundled Direct " in text_of(client.get(url("toolrecord_change", greet.pk)))


def test_sites_can_be_chosen_and_a_deleted_one_does_not_open_the_tool(root, greet):
    assert b'name="sites"' not in root.get(url("toolrecord_change", greet.pk)).content
    pk = Site.objects.create(pk=7, domain="two.example", name="Two").pk
    change(root, greet, {"sites": [pk]})
    assert greet.sites == [pk]
    Site.objects.filter(pk=pk).delete()
    change(root, greet)
    assert greet.sites == [pk]
    change(root, greet, {"sites": None})
    assert greet.sites == []


@pytest.mark.parametrize("page", [LIST, "toolgroup_changelist"])
def test_lists_take_a_fixed_number_of_queries(root, greet, page):
    ToolRecord.objects.create(name="b", tool_class="ask_agent", config={"agent": "A"})
    ToolGroup.objects.create(name="First")
    before = queries_of(root, url(page))
    for number in range(10):
        record = ToolRecord.objects.create(name=f"a{number}", tool_class="greet")
        ToolGroup.objects.create(name=f"G{number}").tools.add(record)
        ToolRecord.objects.create(name=f"b{number}", tool_class="ask_agent", config={"agent": "A"})
    assert queries_of(root, url(page)) == before


def test_search_finds_the_description_that_the_list_shows(root, greet, rename_group):
    page = html_of(root.get(url("toolrecord_changelist"), {"q": "VISITOR greets"}))
    assert page.xpath("//*[@id='result_list']//th/a/text()")[-1:] == ["greet"]
    assert len(page.xpath("//*[@id='result_list']/tbody/tr")) == 1


def test_only_companions_that_read_become_default_with_a_tool(root):
    values = {"name": "find_brand", "is_default": "on", "config-model": "testapp.brand"}
    address = url("toolrecord_add") + "?tool_class=admin_model"
    response = submit(root, address, values | {"config-fields": ["name"]})
    records = ToolRecord.objects.filter(name__endswith="_brand")
    assert dict(records.values_list("name", "is_default")) == {
        "find_brand": True,
        "read_brand": True,
        "create_brand": False,
        "change_brand": False,
    }
    assert "“change_brand” was added with it. It writes" in root.get(response.url).text
