import json

import pytest

from aitools import Tool, ToolContext
from aitools.api import ask
from aitools.builtin.tool_search import SearchTools
from aitools.models import ToolRecord
from aitools.providers import ToolDefinition
from aitools.testing import calls, registered, say
from aitools.testing.scripted_server import raw
from tests.builtin.enabling import enable


class Report(Tool):
    name = "report"
    read_only = True
    parameters = {"type": "object", "properties": {"year": {"type": "integer"}}}

    def run(self, arguments, context):
        return {"figure": 42}


def define(name, description="", **properties):
    parameters = {"type": "object", "properties": properties}
    return ToolDefinition(name=name, description=description, parameters=parameters)


TOOLS = [
    define("get_weather", "The forecast for a place."),
    define("listInvoices", "Lists the bills.", customer={"description": "The buyer"}, flag=True),
    define("send_invoice", "Sends an invoice by email. " * 50),
    define("it"),
]


def search(query, tools=TOOLS, **config):
    context = ToolContext(user=None, deferred_tools=tools)
    return [tool["name"] for tool in SearchTools(config).run({"query": query}, context)["tools"]]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("what is the weather", ["get_weather"]),
        ("Forecasts", ["get_weather"]),
        ("buyer", ["listInvoices"]),
        ("email invoices", ["send_invoice", "listInvoices"]),
        ("email invoices it", ["it", "send_invoice", "listInvoices"]),
        ("the zebra", []),
        ("", []),
    ],
)
def test_ranking(query, names):
    assert search(query) == names


def test_limit_and_no_tools():
    assert search("email invoices", limit=1) == ["send_invoice"]
    assert search("weather", tools=[]) == []


@pytest.fixture
def user(make_user):
    """Is offered 500 tools, of which the last is about tides."""
    enable("search_tools", is_default=True)
    with registered(Report, enabled=False):
        ToolRecord.objects.bulk_create(
            ToolRecord(
                name=f"report_{number:03}",
                tool_class="report",
                prompt=f"Gives the yearly {'tide' if number == 499 else 'sales'} figures.",
                enabled=True,
                is_default=True,
            )
            for number in range(500)
        )
        yield make_user("editor", "aitools.use_chat")


def set_provider(settings, **values):
    provider = {**settings.AITOOLS["PROVIDERS"]["default"], **values}
    settings.AITOOLS = {**settings.AITOOLS, "PROVIDERS": {"default": provider}}


def names_in(request):
    return [tool.get("function", tool)["name"] for tool in request["tools"]]


FIND_AND_CALL = (calls(("search_tools", {"query": "tides"})), calls(("report_499", {})), say("42."))


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_deferred_tool_is_sent_once_it_is_found(model, user, settings, api):
    set_provider(settings, API=api)
    ToolRecord.objects.filter(tool_class="report").update(deferred=True)
    model.script(*FIND_AND_CALL, say("Bye."))
    run = ask("How high was the tide?", user=user)
    assert run.calls.get(tool_name="report_499").result == {"figure": 42}
    ask("Thanks.", user=user, conversation=run.conversation)
    first, *later = (sorted(names_in(request)) for request in model.requests)
    assert first == ["search_tools"]
    assert later == [["report_499", "search_tools"]] * 3


def test_more_tools_than_the_provider_takes_are_deferred(model, user):
    model.script(*FIND_AND_CALL)
    run = ask("How high was the tide?", user=user)
    assert run.calls.get(tool_name="report_499").status == "succeeded"
    assert max(len(request["tools"]) for request in model.requests) <= 128
    assert "report_499" not in names_in(model.requests[0])


def test_a_tool_that_was_crowded_out_can_be_found_again(model, user, settings):
    set_provider(settings, MAX_TOOLS=6)
    ToolRecord.objects.filter(tool_class="report").update(deferred=True)
    searches = (calls(("search_tools", {"query": query})) for query in ("tides", "sales", "tides"))
    model.script(*searches, say("Found."))
    ask("How high was the tide?", user=user)
    assert ["report_499" in names_in(each) for each in model.requests] == [False, True, False, True]
    assert max(len(request["tools"]) for request in model.requests) == 6


def test_a_tool_that_is_not_offered_is_not_found(model, user):
    ToolRecord.objects.filter(name="report_499").update(deferred=True, restricted=True)
    model.script(FIND_AND_CALL[0], say("I cannot."))
    result = ask("How high was the tide?", user=user).calls.get().result
    assert result["tools"] == []
    assert "answer from that" in result["note"]


@pytest.mark.parametrize("marked", [True, False])
def test_with_500_tools_the_first_request_is_at_most_a_tenth(model, user, settings, marked):
    model.script(say("Hello."), say("Hello."))
    set_provider(settings, API="responses", MAX_TOOLS=1000)
    ask("Hello.", user=user)
    set_provider(settings, MAX_TOOLS=128)
    ToolRecord.objects.filter(tool_class="report").update(deferred=marked)
    ask("Hello.", user=user)
    full, deferred = model.requests
    assert len(full["tools"]) >= 500
    assert len(json.dumps(deferred)) * 10 <= len(json.dumps(full))


def test_the_providers_own_search_is_used_where_it_is_switched_on(model, user, settings):
    set_provider(settings, API="responses", TOOL_SEARCH=True)
    ToolRecord.objects.filter(tool_class="report").update(deferred=True)
    searched = [
        {"type": "tool_search_call", "id": "ts_1", "arguments": {"paths": ["report_499"]}},
        {"type": "tool_search_output", "id": "tso_1", "tools": [{"name": "report_499"}]},
    ]
    call = {"type": "function_call", "call_id": "c1", "name": "report_499", "arguments": "{}"}
    end = {"type": "response.completed", "response": {"output": [*searched, call]}}
    model.script(raw(end), say("42."))
    run = ask("How high was the tide?", user=user)
    assert (run.text, run.calls.get().result) == ("42.", {"figure": 42})
    first, second = model.requests
    assert second["input"][1:4] == [*searched, call]
    assert (tools := first["tools"]) == second["tools"]
    assert sum(tool.get("defer_loading", False) for tool in tools) == 500
    assert "tool_search" in {tool["type"] for tool in tools}
    assert "search_tools" not in {tool.get("name") for tool in tools}


def test_with_no_search_too_many_tools_are_an_error_and_none_is_dropped(model, user):
    ToolRecord.objects.filter(name="search_tools").update(enabled=False)
    run = ask("How high was the tide?", user=user)
    assert (run.status, model.requests) == ("failed", [])
    assert "enable the tool search_tools" in run.error
