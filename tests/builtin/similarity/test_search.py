import json

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group

from aitools.api import ask, call_tool
from aitools.builtin.similarity import Hit, SearchTool, SimilaritySearch
from aitools.calls.visibility import may_see_call
from aitools.models import Agent, ToolRecord
from aitools.testing import registered, say
from tests.builtin.enabling import enable
from tests.builtin.similarity.conftest import MODEL
from tests.testapp.models import Order, Product


@pytest.fixture
def groups(local_model):
    names = ["Bakers of bread", "Drivers of lorries", "Drivers of buses", "Gardeners"]
    return Group.objects.bulk_create(Group(name=name) for name in names)


@pytest.fixture
def reader(make_user):
    return make_user("reader", "auth.view_group", "aitools.view_call")


def set_config(**config):
    ToolRecord.objects.filter(name="similarity_search").update(config=config)


def test_rows_are_found_by_meaning(groups, superuser):
    call = call_tool("similarity_search", {"query": "truck transport"}, user=superuser)
    best = call.result["hits"][0]
    assert (best["title"], best["id"]) == ("Drivers of lorries", groups[1].pk)
    assert best["url"].endswith(f"/admin/auth/group/{groups[1].pk}/change/")
    assert "note" not in call.result


def test_minimum_limit_and_sources(groups, search):
    set_config(min_similarity=0, limit=3)
    assert len(search("Drivers of buses")) == 3
    set_config(min_similarity=0.95)
    assert search("Drivers of buses") == ["Drivers of buses"]
    set_config(sources=["pages"])
    assert search("Drivers of buses") == []


def test_rights_come_before_the_limit(groups, search, reader, make_user, monkeypatch):
    # More hidden hits than the first batch of candidates holds.
    Group.objects.bulk_create(Group(name=f"Drivers of trucks {number}") for number in range(40))
    set_config(limit=1)
    assert "trucks" in search("Drivers of trucks", reader)[0]
    group_admin = admin.site.get_model_admin(Group)
    monkeypatch.setattr(
        group_admin, "get_queryset", lambda request: Group.objects.exclude(name__contains="trucks")
    )
    assert search("Drivers of trucks", reader) == ["Drivers of lorries"]
    monkeypatch.setattr(
        group_admin, "has_view_permission", lambda request, obj=None: obj != groups[1]
    )
    assert search("Drivers of trucks", reader) == ["Drivers of buses"]
    monkeypatch.undo()
    assert search("Drivers of trucks", make_user("outsider")) == []


def test_the_log_shows_hits_only_to_those_who_may_see_them(groups, superuser, reader, make_user):
    call = call_tool("similarity_search", {"query": "bread"}, user=superuser)
    assert may_see_call(call, reader)
    assert not may_see_call(call, make_user("auditor", "aitools.view_call"))


def test_the_queryset_hook(groups, search):
    class NoLorries(SimilaritySearch):
        name = "no_lorries"

        def filter_queryset(self, queryset, context):
            return queryset.exclude(name__contains="lorries")

    with registered(NoLorries, config={"sources": ["auth.group"], "limit": 1}):
        assert search("truck transport", tool="no_lorries") == ["Drivers of buses"]


class OwnSearch(SearchTool):
    name = "own_search"

    def search(self, query, count, context):
        for title, similarity in [("Far", 0.1), ("Part X200", 0.5), ("Part X100", 0.55)]:
            yield Hit(title=title, text="In stock. " * 500, similarity=similarity)


@pytest.mark.parametrize(
    ("config", "titles"),
    [({}, ["Part X100", "Part X200"]), ({"rerank": True, "limit": 1}, ["Part X200"])],
)
def test_a_search_of_ones_own_and_reranking(search, config, titles):
    with registered(OwnSearch, config=config):
        assert search("X200", tool="own_search") == titles
        assert len(search("X200", tool="own_search", key="text")[0]) == 700


def test_an_empty_query_is_refused_and_a_long_one_is_cut(groups, superuser, search):
    assert "empty" in call_tool("similarity_search", {"query": " "}, user=superuser).result["error"]
    assert search("bread " * 5000)[0] == "Bakers of bread"


def test_without_the_setting_the_tool_is_not_offered(superuser):
    enable("similarity_search")
    assert call_tool("similarity_search", {"query": "x"}, user=superuser).status == "denied"


def test_as_context_it_is_fetched_before_each_message(groups, model, superuser):
    set_config(limit=1)
    agent = Agent.objects.create(name="Guide")
    agent.attachments.create(tool=ToolRecord.objects.get(name="similarity_search"), as_context=True)
    model.script(say("They do."), say("They do."))
    run = ask("Who makes loaves?", user=superuser, agent="Guide")
    ask("Who plants flowers?", user=superuser, agent="Guide", conversation=run.conversation)
    first, second = map(json.dumps, model.requests)
    assert "Bakers of bread" in first
    assert "Gardeners" not in first
    assert "Gardeners" in second


def test_a_hit_tells_nothing_that_the_admin_hides(local_model, configure, search, make_user):
    sources = {"testapp.Order": ["note"], "testapp.Product": ["name"]}
    configure(EMBEDDINGS={"MODEL": MODEL, "SOURCES": sources})
    clerk = make_user("clerk", "testapp.view_order", "testapp.view_product")
    product = Product.objects.create(name="Oak table", price=900, cost=317)
    for state in ("open", "discreet"):
        Order.objects.create(product=product, clerk=clerk, state=state, note=f"A gift, {state}")
    assert sorted(search("A present")) == ["A gift, discreet", "A gift, open"]
    assert search("A present", clerk) == ["A gift, open"]
    assert search("Oak table", clerk)[0] == "Oak table"
