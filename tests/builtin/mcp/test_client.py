import socket
import sys
import threading
from pathlib import Path

import pytest
from django.core.management import call_command

from aitools import Suggestion, ToolError
from aitools.api import call_tool
from aitools.builtin.mcp import catalogue
from aitools.builtin.mcp.connection import RemoteTool, list_tools, settings_mistakes
from aitools.builtin.mcp.tool import McpTool
from aitools.calls import access, path
from aitools.calls.caller import Caller
from aitools.calls.sync import sync_records
from aitools.models import ToolRecord
from aitools.testing import make_context

pytest.importorskip("mcp", reason="Install django-aitools[mcp].")

KEY = "key-for-the-shop"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(catalogue, "FIRST_WAIT", 120)


@pytest.fixture(scope="module")
def shop():
    import uvicorn

    from tests.builtin.mcp.shop_server import make_server

    app = make_server().streamable_http_app()

    async def guarded(scope, receive, send):
        if scope["type"] == "http" and (b"x-key", KEY.encode()) not in scope["headers"]:
            await send({"type": "http.response.start", "status": 401})
            return await send({"type": "http.response.body"})
        return await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],), daemon=True)
        thread.start()
        yield {
            "URL": f"http://127.0.0.1:{listening.getsockname()[1]}/mcp",
            "HEADERS": {"X-Key": KEY},
        }
        server.should_exit = True
        thread.join(30)


@pytest.fixture
def dead():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield {"URL": f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"}


@pytest.fixture
def connect(configure, db):
    def connect(**servers):
        configure(MCP_SERVERS=servers)
        sync_records()
        records = ToolRecord.objects.filter(tool_class="mcp_tool")
        assert not records.filter(enabled=True).exists()
        records.update(enabled=True, is_default=True)
        return records

    return connect


def test_a_servers_tools_become_records_with_its_descriptions(connect, shop, superuser):
    assert connect(shop=shop).count() == 6
    offers = {offer.record.name: offer for offer in access.offers(make_context(superuser))}
    add = offers["mcp_shop_add_up"]
    assert (add.prompt, add.parameters["required"]) == ("Adds two numbers.", ["a", "b"])
    assert call_tool("mcp_shop_add_up", {"a": 1, "b": 2}, user=superuser).result == {"result": 3}


def test_text_beside_a_structured_result_is_kept_unless_it_repeats_it(connect, shop, superuser):
    connect(shop=shop)
    both = {"text": "Two are reserved.", "data": {"left": 3}}
    assert call_tool("mcp_shop_stock", {}, user=superuser).result == both
    assert call_tool("mcp_shop_colours", {}, user=superuser).result == {"result": ["red", "7"]}


def test_a_tool_without_parameters_takes_null(connect, shop, superuser):
    connect(shop=shop)
    caller = Caller(user=superuser)
    assert path.propose(caller.new_call("mcp_shop_stock"), "null", caller).status == "waiting"
    refused = path.propose(caller.new_call("mcp_shop_add_up"), "null", caller)
    assert "This is required." in str(refused.result)


def test_a_wrong_key_is_not_taken_for_an_outage(shop):
    with pytest.raises(ToolError, match=r"refused the key.*HEADERS"):
        list_tools({**shop, "HEADERS": {"X-Key": "wrong"}})


def test_they_are_writes_until_staff_say_otherwise(connect, shop, make_user):
    record = connect(shop=shop).get(name="mcp_shop_add_up")
    caller = Caller(user=make_user("editor", "aitools.use_outside_tools"))

    def status():
        return path.propose(caller.new_call(record.name), '{"a": 1, "b": 2}', caller).status

    assert status() == "waiting"
    record.config["read_only"] = True
    record.save()
    assert status() == "succeeded"
    assert "only reads" in McpTool(record.config).preview({}, make_context(caller.user)).note
    caller.user = make_user("viewer")
    assert status() == "denied"


def test_errors_and_timeouts_are_results(connect, shop, superuser, configure):
    connect(shop=shop)
    assert "Out of stock" in call_tool("mcp_shop_refuse", {}, user=superuser).result["error"]
    listings = dict(catalogue._listings)
    configure(TOOL_TIMEOUT=1)
    catalogue._listings.update(listings)
    assert "TimeoutError" in call_tool("mcp_shop_hang", {}, user=superuser).result["error"]


def test_a_command_gets_its_own_variables_and_not_the_sites(connect, superuser, monkeypatch):
    monkeypatch.setenv("DATABASE_PASSWORD", "private")
    command = [sys.executable, Path(__file__).with_name("shop_server.py")]
    connect(local={"COMMAND": command, "ENV": {"SHOP_KEY": KEY}})
    for name, value in [("SHOP_KEY", "[secret]"), ("DATABASE_PASSWORD", "not set")]:
        assert call_tool("mcp_local_variable", {"name": name}, user=superuser).result == value


def test_dead_servers_take_nothing_else_down(connect, shop, dead, superuser, tmp_path):
    missing = {"COMMAND": [tmp_path / "missing"]}
    records = connect(dead=dead, missing=missing, locked={"URL": shop["URL"]}, odd={}, shop=shop)
    assert {record.config["server"] for record in records} == {"shop"}
    config = {"server": "dead", "tool": "t"}
    records.create(name="old", tool_class="mcp_tool", enabled=True, is_default=True, config=config)
    reasons = {v.record.name: v.reason for v in access.survey(make_context(superuser))}
    assert "cannot be reached" in reasons["old"]
    assert reasons["mcp_shop_add_up"] == ""


def test_a_hanging_server_is_waited_for_once_and_asked_once(configure, dead, monkeypatch):
    asked, release = [], threading.Event()

    def hang(server):
        asked.append(server)
        release.wait(120)
        return {"late": RemoteTool("", {})}

    monkeypatch.setattr(catalogue, "list_tools", hang)
    monkeypatch.setattr(catalogue, "FIRST_WAIT", 0.05)
    configure(MCP_SERVERS={"slow": dead})
    assert [list(McpTool.suggest_records()) for _ in range(3)] == [[], [], []]
    release.set()
    assert catalogue._listings["slow"]._tried.wait(60)
    expected = Suggestion(name="mcp_slow_late", config={"server": "slow", "tool": "late"})
    assert (list(McpTool.suggest_records()), len(asked)) == ([expected], 1)


def test_names_that_would_clash_or_be_too_long_are_kept_apart(configure, dead, monkeypatch):
    remote = dict.fromkeys(["a.b", "a-b", "x" * 70, "x" * 71], RemoteTool("", {}))
    monkeypatch.setattr(catalogue, "list_tools", lambda server: remote)
    configure(MCP_SERVERS={"shop": dead})
    names = {suggestion.name for suggestion in McpTool.suggest_records()}
    assert (len(names), max(map(len, names))) == (4, 64)


@pytest.mark.parametrize(
    ("server", "mistake"),
    [
        ({}, "either a URL or a COMMAND"),
        ({"COMMAND": "npx server"}, "needs a list"),
        ({"COMMAND": ["server"], "ARGS": []}, "unknown key ARGS"),
    ],
)
def test_mistakes_in_settings(configure, server, mistake):
    configure(MCP_SERVERS={"bad": server, "good": {"COMMAND": ["server"]}})
    [found] = settings_mistakes()
    assert mistake in found


@pytest.mark.parametrize("odd", ["https://shop.example/mcp", {"URL": "x", "HEADERS": ["a"]}])
def test_a_mistake_in_other_settings_leaves_a_server_alone(connect, configure, shop, odd):
    configure(SECRETS={"key": "not a dict"})
    assert {record.config["server"] for record in connect(odd=odd, shop=shop)} == {"shop"}


def test_commands_wait_for_a_server_that_starts_slowly(configure, superuser, monkeypatch, capsys):
    monkeypatch.setattr(catalogue, "FIRST_WAIT", 0)
    servers = {"shop": {"COMMAND": [sys.executable, Path(__file__).parent / "shop_server.py"]}}
    configure(MCP_SERVERS=servers)
    call_command("aitools_sync")
    assert ToolRecord.objects.filter(name="mcp_shop_add_up").update(enabled=True)
    configure(MCP_SERVERS=servers)  # As in a new process.
    call_command(
        "aitools_call", "mcp_shop_add_up", '{"a": 40, "b": 2}', user=superuser.username, yes=True
    )
    assert '"result": 42' in capsys.readouterr().out
