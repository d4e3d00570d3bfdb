"""Staff set each tool up in its generated form, and an editor then uses it in a chat."""

import json
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from aitools.api import ask, decide, undo
from aitools.builtin.mcp import catalogue
from aitools.calls.sync import sync_records
from aitools.models import Agent, ToolRecord
from aitools.testing import calls, say
from tests.admin.conftest import errors_of, submit, text_of, url
from tests.admin.test_agents import attach
from tests.builtin.similarity.conftest import local_model  # noqa: F401
from tests.builtin.web.conftest import site  # noqa: F401
from tests.testapp.models import Product

ON = {"enabled": "on", "is_default": "on"}
EDIT_TOOLS = ["aitools.add_toolrecord", "aitools.change_toolrecord"]
SHOP = {"COMMAND": [sys.executable, str(Path(__file__).parent / "mcp" / "shop_server.py")]}


@pytest.fixture
def set_up(client, make_user):
    """Posts the form of the record `name`, or of a new one. Gives the errors that it shows."""
    client.force_login(make_user("staff", *EDIT_TOOLS))

    def post(name, tool_class=None, **config):
        if tool_class:
            address = f"{url('toolrecord_add')}?tool_class={tool_class}"
        else:
            client.get(url("toolrecord_changelist"))
            address = url("toolrecord_change", ToolRecord.objects.get(name=name).pk)
        fields = {"name": name, **ON}
        for option, value in config.items():
            if isinstance(value, list) and isinstance(value[0], dict):
                for number, row in enumerate(value):
                    fields |= {f"config-{option}-{number}-{key}": v for key, v in row.items()}
                value = list(range(len(value)))
            fields[f"config-{option}"] = value
        response = submit(client, address, fields)
        return "" if response.status_code == 302 else errors_of(response)

    return post


@pytest.fixture
def chat(model, make_user):
    """The model makes one call in answer to `message`. Gives the run."""
    rights = ["use_chat", "read_files", "write_files", "use_outside_tools"]
    products = [f"testapp.{action}_product" for action in ("add", "change", "view")]
    editor = make_user("editor", *(f"aitools.{right}" for right in rights), *products)

    def send(name, arguments, message="Please do it."):
        model.script(calls((name, arguments)), say("Done."))
        return ask(message, user=editor)

    return send


def approve(run):
    assert run.status == "waiting"
    assert decide(run, user=run.user, approve=True).text == "Done."
    return run.calls.get()


def last_result(model):
    return json.loads(model.requests[-1]["messages"][-1]["content"])


def test_any_model(set_up, chat, model):
    picked = {"model": "testapp.product", "fields": ["name", "price"]}
    assert "valid choice" in set_up("x", "admin_model", **picked | {"fields": "supplier_password"})
    assert set_up("find_product", "admin_model", **picked) == ""
    assert set_up("create_product") == set_up("change_product") == ""
    made = approve(chat("create_product", {"values": {"name": "Oak stool", "price": 90}}))
    change = approve(chat("change_product", {"id": made.result["id"], "values": {"price": 95}}))
    chat("find_product", {"filters": [{"field": "price", "test": "above", "value": 90}]})
    assert last_result(model)["rows"] == [
        {"id": made.result["id"], "name": "Oak stool", "price": "95.00"}
    ]
    assert undo(change, user=change.user).status == "succeeded"
    assert Product.objects.get().price == 90


def test_files(set_up, chat, model, configure, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    configure(FILE_ROOTS={"notes": {"ROOT": "notes"}, "press": {"ROOT": "press"}})
    assert "valid choice" in set_up("write_file", root="/etc")
    assert set_up("write_file", root="press") == set_up("read_file", root="press") == ""
    approve(chat("write_file", {"path": "2030/launch.md", "content": "Grüße"}))
    assert (tmp_path / "press/2030/launch.md").read_text("utf-8") == "Grüße"
    chat("read_file", {"path": "2030/launch.md"})
    assert last_result(model)["content"] == "Grüße"


def test_a_stock_quote(set_up, chat, model, configure, site, client):  # noqa: F811
    secret = {"VALUE": "key-for-quotes", "HOSTS": ["127.0.0.1"]}
    configure(SECRETS={"quotes": secret})
    config = {
        "url": site.serve("/quote", {"c": 17.5, "key": secret["VALUE"]}) + "?symbol={symbol}",
        "parameters": [{"name": "symbol", "type": "string", "required": "on"}],
        "headers": [{"name": "X-Token", "secret": "quotes"}],
    }
    elsewhere = config | {"url": "https://other.example/{symbol}"}
    assert "to be sent to other.example" in set_up("quote", "http_request", **elsewhere)
    assert set_up("quote", "http_request", **config) == ""
    assert chat("quote", {"symbol": "A&B=#"}).status == "completed"
    [request] = site.requests
    assert (request.path, request.headers["X-Token"]) == (
        "/quote?symbol=A%26B%3D%23",
        secret["VALUE"],
    )
    assert last_result(model)["body"] == {"c": 17.5, "key": "[secret]"}
    form = client.get(url("toolrecord_change", ToolRecord.objects.get(name="quote").pk))
    assert secret["VALUE"] not in form.content.decode()


def test_read_url(set_up, chat, model, site):  # noqa: F811
    page = site.serve("/", "<html><body><p>Oak is dear this year.</p></body></html>")
    assert set_up("read_url") == ""
    assert chat("read_url", {"url": page}, f"Sum up {page}.").status == "completed"
    untyped = chat("read_url", {"url": f"{page}?data=1"}, f"Sum up {page}.")
    assert len(site.requests) == 1
    assert approve(untyped).result["text"] == "Oak is dear this year."

    assert "is not a host" in set_up("read_url", trusted_hosts=site.url)
    assert set_up("read_url", trusted_hosts=f"docs.example\r\n{site.host}\r\n") == ""
    assert chat("read_url", {"url": f"{page}?data=1"}).status == "completed"


def test_similarity_search(set_up, chat, model, local_model, configure, settings):  # noqa: F811
    sources = {"testapp.Product": ["name", "text"]}
    configure(EMBEDDINGS={**settings.AITOOLS["EMBEDDINGS"], "SOURCES": sources})
    for name in ("Garden bench", "Cot", "Bookcase"):
        Product.objects.create(name=name, price=1)
    options = {"sources": "testapp.product", "limit": 1, "min_similarity": "0.1", "rerank": "on"}
    assert set_up("similarity_search", **options) == ""
    chat("similarity_search", {"query": "somewhere to sit outdoors"})
    assert [hit["title"] for hit in last_result(model)["hits"]] == ["Garden bench"]


def test_a_tool_of_an_mcp_server(set_up, chat, model, configure, monkeypatch):
    monkeypatch.setattr(catalogue, "FIRST_WAIT", 120)
    configure(MCP_SERVERS={"shop": SHOP}, TOOL_TIMEOUT=120)
    assert set_up("mcp_shop_add_up") == ""
    approve(chat("mcp_shop_add_up", {"a": 2, "b": 3}))
    assert last_result(model) == {"result": 5}


@pytest.fixture
def attach_to_writer(client, superuser):
    """Attaches a tool on an agent's page. Gives the errors that it shows."""
    writer = Agent.objects.create(name="Writer")

    def post(name, *rules, **options):
        client.force_login(superuser)
        fields = attach(ToolRecord.objects.get(name=name), *rules, **options)
        response = submit(client, url("agent_change", writer.pk), fields)
        return "" if response.status_code == 302 else errors_of(response)

    return post


def test_a_file_as_context(
    set_up, attach_to_writer, model, superuser, configure, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    configure(FILE_ROOTS={"all": {"ROOT": ""}})
    assert set_up("read_file") == ""
    for unfit in ("read_url", "update_plan", "write_file"):
        assert "never asks" in attach_to_writer(unfit, as_context="on")
    assert "fixes: path" in attach_to_writer("read_file", as_context="on")
    assert attach_to_writer("read_file", ("path", "fixed", "style.md"), as_context="on") == ""

    model.script(say("Color."), say("Colour."))
    run = ask("Write a slogan.", user=superuser, agent="Writer")
    assert (run.text, run.calls.get().status) == ("Color.", "failed")
    (tmp_path / "style.md").write_text("Use British spelling.")
    ask("Again.", user=superuser, agent="Writer", conversation=run.conversation)
    assert "Use British spelling." in model.requests[1]["messages"][-1]["content"]


def test_a_sub_agent(set_up, attach_to_writer, model, superuser):
    assert set_up("remember") == ""
    Agent.objects.create(name="Archivist", description="Keeps notes.")
    assert set_up("ask_archivist", "ask_agent", agent="Archivist") == ""
    ToolRecord.objects.filter(name="ask_archivist").update(is_default=False)
    assert attach_to_writer("ask_archivist") == ""
    delegated = calls(("ask_archivist", {"task": "Note: no emoji."}))
    model.script(delegated, calls(("remember", {"text": "No emoji."})), say("Kept."), say("Done."))
    run = ask("Have that noted.", user=superuser, agent="Writer")
    assert run.status == "waiting"
    assert decide(run, user=superuser, approve=True).text == "Done."
    assert last_result(model) == {
        "answer": "Kept.",
        "writes": [{"tool": "remember", "outcome": "succeeded"}],
    }


def test_a_missing_extra_is_a_note_on_the_record(client, superuser, monkeypatch):
    sync_records()
    client.force_login(superuser)
    monkeypatch.setattr("aitools.tools.base.find_spec", lambda module: None)
    for name, extra in {"read_url": "web", "similarity_search": "embeddings"}.items():
        page = client.get(url("toolrecord_change", ToolRecord.objects.get(name=name).pk))
        assert f"django-aitools[{extra}]" in text_of(page)


ONLY_READS = pytest.mark.parametrize(
    ("tool_class", "config"),
    [
        ("http_request", {"method": "POST", "url": "https://api.example/search"}),
        ("mcp_tool", {"server": "shop", "tool": "stock"}),
    ],
)


@pytest.fixture
def unlisted_shop(configure, monkeypatch):
    configure(MCP_SERVERS={"shop": SHOP})
    monkeypatch.setattr(catalogue, "list_tools", lambda server: {})


@ONLY_READS
@pytest.mark.usefixtures("unlisted_shop")
def test_only_who_may_exempt_can_say_that_it_only_reads(
    set_up, client, make_user, tool_class, config
):
    assert "permission to exempt" in set_up("probe", tool_class, **config, read_only="on")
    assert set_up("probe", tool_class, **config) == ""
    assert "permission to exempt" in set_up("probe", read_only="on")
    client.force_login(make_user("chief", *EDIT_TOOLS, "aitools.exempt_toolrecord"))
    assert set_up("probe", read_only="on") == ""

    # What was vouched for cannot be pointed at something else.
    client.force_login(make_user("junior", *EDIT_TOOLS))
    other = {"url": "https://api.example/wipe"} if "url" in config else {"tool": "wipe"}
    assert "permission to exempt" in set_up("probe", **other)


@ONLY_READS
@pytest.mark.usefixtures("unlisted_shop")
def test_an_import_needs_that_permission_too(make_user, tmp_path, tool_class, config):
    row = {"name": "probe", "tool_class": tool_class, "config": config | {"read_only": True}}
    (file := tmp_path / "tools.json").write_text(json.dumps([row]))
    make_user("junior", *EDIT_TOOLS)
    make_user("chief", *EDIT_TOOLS, "aitools.exempt_toolrecord")
    with pytest.raises(CommandError, match="permission to exempt"):
        call_command("aitools_import", "tools", file, user="junior")
    assert not ToolRecord.objects.filter(name="probe").exists()
    call_command("aitools_import", "tools", file, user="chief")
    assert ToolRecord.objects.get(name="probe").config["read_only"] is True
