"""Prices, what a run costs, and quotas in money."""

from decimal import Decimal

import pytest

from aitools.api import Refused, ask, complete
from aitools.models import Agent, Quota, Run
from aitools.providers import AssistantMessage, Provider, Reply
from aitools.providers.prices import cost_of
from aitools.testing.scripted_server import calls, raw, say
from tests.sign_tools import READ

# The scripted model reads 10 tokens and writes 5, so a step costs 0.02.
PRICE = {"INPUT": 1000, "OUTPUT": 2000}


@pytest.fixture
def priced(model, configure):
    def set_price(price=PRICE):
        configure(PROVIDERS={"default": model.provider_settings(PRICES={"scripted": price})})

    set_price()
    return set_price


def test_each_kind_of_token_has_its_price():
    counts = {"cached_tokens": 600_000, "cache_write_tokens": 100_000, "reasoning_tokens": 5000}
    reply = Reply(
        message=AssistantMessage(),
        input_tokens=10**6,
        output_tokens=10**4,
        web_searches=3,
        **counts,
    )
    price = {"INPUT": 3, "OUTPUT": 15}
    assert cost_of(reply, price) == Decimal("3.15")
    price |= {"CACHED_INPUT": 0.3, "CACHE_WRITE": 3.75, "WEB_SEARCH": 10}
    assert cost_of(reply, price) == sum(map(Decimal, ["0.9", "0.18", "0.375", "0.15", "0.03"]))


@pytest.mark.parametrize(
    "price",
    [3, {"INPUT": 1}, {**PRICE, "CACHED": 1}]
    + [{**PRICE, "INPUT": value} for value in (-1, "3", True, float("nan"))],
)
def test_a_wrong_price_is_reported(price):
    [mistake] = Provider.from_settings("a", {"PRICES": {"m": price}}).check()
    assert "PRICES['m']" in mistake


def test_chats_and_single_requests_count_alike(painter, model, priced):
    usage = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 80}}
    usage |= {"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 4}}
    chunk = {"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}], "usage": usage}
    model.respond_with(lambda body: raw(chunk))
    priced({**PRICE, "CACHED_INPUT": 100})
    ask("Go.", user=painter)
    complete("Go.", user=painter)
    rows = Run.objects.values_list("cached_tokens", "reasoning_tokens", "priced_tokens", "cost")
    assert list(rows) == [(80, 4, 110, Decimal("0.048"))] * 2


def test_money_stops_a_run_and_refuses_the_next(painter, model, priced):
    Quota.objects.create(daily_cost="0.05")
    model.respond_with(lambda body: calls(READ))
    run = ask("Go.", user=painter)
    assert (run.steps, run.cost, "spending quota" in run.error) == (3, Decimal("0.06"), True)
    for request in (ask, complete):
        with pytest.raises(Refused, match=r"spending quota.*midnight"):
            request("Go.", user=painter)


def test_a_users_tokens_do_not_lift_everyones_limit_in_money(painter, model, priced):
    Quota.objects.create(daily_cost="0.04")
    own = Quota.objects.create(user=painter, daily_tokens=10_000)
    model.respond_with(lambda body: calls(READ))
    assert ask("Go.", user=painter).steps == 2
    own.daily_cost = "0.10"
    own.save()
    assert ask("Go.", user=painter).steps == 3


def test_a_model_without_a_price_is_no_way_round_the_quota(superuser, model, priced):
    agent = Agent.objects.create(name="Other", model="dear")
    model.script(say("Hi."))
    run = ask("Go.", user=superuser, agent=agent)
    assert (run.tokens, run.priced_tokens, run.cost) == (15, 0, 0)
    Quota.objects.create(daily_cost=5)
    assert "“dear” has no price" in ask("Go.", user=superuser, agent=agent).error
    with pytest.raises(Refused, match="no price"):
        complete("Go.", user=superuser, agent=agent)
    assert len(model.requests) == 1


def test_a_free_model_stays_open(painter, model, priced):
    priced({"INPUT": 0, "OUTPUT": 0})
    Quota.objects.create(daily_cost=1)
    model.script(say("Hi."))
    assert ask("Go.", user=painter).priced_tokens == 15
