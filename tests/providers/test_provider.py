import subprocess
import sys

import pytest

from aitools.providers import Provider, ProviderError, get_provider
from aitools.testing.scripted_server import say

LOCAL = {"BASE_URL": "http://models.example/v1", "MODEL": "m"}


def starting():
    return "The model is starting."


def provider(**settings):
    return Provider.from_settings("default", settings)


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("", "responses"),
        ("https://eu.api.openai.com/v1", "responses"),
        ("https://shop.openai.azure.com/openai/v1/", "responses"),
        ("https://api.openai.com.example.com/v1", "chat"),
        ("https://shop.cognitiveservices.azure.com/openai/v1", "responses"),
        ("https://shop.services.ai.azure.com/openai/v1", "responses"),
        ("https://shop.openai.azure.us/openai/v1", "responses"),
        ("http://llm.westeurope.cloudapp.azure.com:8000/v1", "chat"),
        ("https://llm.westeurope.inference.ml.azure.com/v1", "chat"),
        ("http://localhost:11434/v1", "chat"),
    ],
)
def test_the_api_follows_from_the_address(url, api):
    assert provider(BASE_URL=url).api == api
    assert provider(BASE_URL=url, API="chat").api == "chat"


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"MODEL": "m", "API_KEY": ""}, "No API key"),
        ({"API_KEY": "key"}, "No model"),
        ({**LOCAL, "STATUS": f"{__name__}.starting"}, "The model is starting."),
        ({**LOCAL, "API": "messages"}, "API must be"),
    ],
)
def test_problems_are_known_without_a_request(settings, problem):
    assert problem in provider(**settings).problem()


def test_a_local_server_needs_no_key_and_an_agent_may_name_the_model():
    assert provider(BASE_URL=LOCAL["BASE_URL"]).problem("agents-model") == ""


def test_a_problem_keeps_the_request_from_being_sent(chat):
    with pytest.raises(ProviderError, match="starting"):
        chat.step(settings={"STATUS": f"{__name__}.starting"})
    assert chat.server.requests == []


@pytest.mark.parametrize(
    ("settings", "mistake"),
    [
        ({"KEY": "x"}, "KEY is not a setting"),
        ({"TIMEOUT": "60"}, "TIMEOUT must be int or float"),
        ({"MAX_TOOLS": 0}, "above 0"),
        ({"BASE_URL": "localhost:8080"}, "starts with http"),
        ({"BASE_URL": "http://host:port/v1"}, "starts with http"),
        ({"BASE_URL": "http://host/v1/chat/completions"}, "must end before"),
        ({"API_KEY": "“key”"}, "no key has"),
        ({"TOOL_SEARCH": True}, "TOOL_SEARCH needs"),
        ({"API": "responses", "TOOL_SEARCH": "regex"}, "True or False"),
        ({"API": "anthropic", "TOOL_SEARCH": "fuzzy"}, '"bm25" or "regex"'),
        ({"API": "no.such.Backend"}, "dotted path of a backend"),
        ({"API": "json.loads"}, "no subclass"),
        ({"API": "aitools.providers.backends.chat.ChatBackend", "BASE_URL": ""}, "is missing"),
        ({"STATUS": "no.such.function"}, "STATUS cannot be imported"),
    ],
)
def test_mistakes_in_settings(settings, mistake):
    assert provider(**LOCAL).check() == []
    [found] = provider(**{**LOCAL, **settings}).check()
    assert mistake in found


def test_providers_come_from_settings_and_hide_their_key(configure):
    configure(PROVIDERS={"default": {**LOCAL, "API_KEY": "very-secret\n", "MAX_TOOLS": 9}})
    assert (get_provider().max_tools, get_provider().api_key) == (9, "very-secret")
    assert "very-secret" not in repr(get_provider())
    with pytest.raises(ProviderError, match="“other”"):
        get_provider("other")


def test_extra_fields_are_sent_but_replace_none_of_ours(chat):
    extra = {"top_p": 0.5, "messages": []}
    chat.step(say("Hi."), settings={"EXTRA_BODY": extra})
    (body,) = chat.server.requests
    assert body["top_p"] == 0.5
    assert body["messages"]


def test_openais_credentials_in_the_environment_do_not_go_to_another_server(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", chat.server.api_key)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: private")
    with pytest.raises(ProviderError, match="refused the API key"):
        chat.step(settings={"API_KEY": ""})
    chat.step(say("Hi."))
    assert "private" not in str(chat.server.last_headers)


def test_heavy_libraries_are_not_imported_until_they_are_needed():
    code = (
        "import sys, django; django.setup(); import aitools.providers, aitools.builtin.weather,"
        "aitools.builtin.web, aitools.builtin.mcp;"
        "aitools.providers.Provider(alias='a', api='anthropic').check();"
        "print(*{'openai', 'anthropic', 'httpx2', 'mcp', 'trafilatura'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
