import re

import pytest

from aitools import api
from aitools.cms.change_sets.models import ChangeSet
from aitools.models import Agent, Quota, Run, ToolRecord
from aitools.testing import calls, say
from tests.cms.change_sets.answers import answering
from tests.cms.components import post


def labels(change_set):
    return list(change_set.items.values_list("label", flat=True))


def test_a_list_is_put_in_order_with_parents_first_and_nothing_twice(start, services):
    change_set = start(resources=["Stairs", "Services", "/services/stairs/"])
    assert labels(change_set) == ["Services (German)", "Stairs (German)"]


def test_a_parent_is_that_page_and_those_below_it(start, services, about):
    assert len(labels(start("describe", parent="Services"))) == 3


def test_the_whole_site_has_pages_posts_and_aliases(start, build, blog, superuser):
    post(build, "News", "<p>We moved.</p>")
    build.chunk("Footer", "<p>Berlin</p>")
    kinds = start(user=superuser, parent="/").items.values_list("kind", flat=True)
    assert sorted(kinds) == ["chunk", "page", "post"]


def test_an_audits_rows_are_the_items(start, services, build):
    build.edit(services[1], meta_description="Kitchens of oak.")
    build.translation(services[0], "fr", "Prestations")
    undescribed = start("describe", check="missing_descriptions", language="en")
    assert labels(undescribed) == ["Services (English)", "Stairs (English)"]
    in_all_languages = start(check="missing_translations", language="")
    assert len(labels(in_all_languages)) == 5
    assert "Services (French)" not in labels(in_all_languages)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Give resources, or else a parent"),
        ({"resources": ["About us"], "parent": "/"}, "Give resources, or else a parent"),
        ({"resources": ["Nowhere"]}, "Nowhere"),
        ({"parent": "/", "language": ""}, "Give the language"),
        ({"parent": "/", "language": "tlh"}, "language"),
        ({"parent": "/", "language": "en"}, "nothing to do"),
        ({"parent": "/", "task": "rewrite", "instruction": " "}, "Give the instruction"),
        ({"parent": "/", "task": "summarise"}, "must be one of"),
        ({"check": "missing_descriptions"}, "does not solve this check"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(start, about, translator, arguments, cause):
    with pytest.raises(api.Refused, match=cause):
        start(**arguments)
    assert not ChangeSet.objects.exists() and not translator.requests


def test_more_than_5000_are_refused_with_the_way_to_split_them(start, services, configure):
    with pytest.raises(api.Refused, match=r"at most 5000 documents. Split the work"):
        start(resources=list(range(1, 5002)))
    configure(MAX_CHANGE_SET_SIZE=2)
    with pytest.raises(api.Refused, match=r"at most 2 documents.*each section"):
        start(parent="Services")


def test_who_could_not_change_the_pages_by_hand_starts_nothing(start, about, make_user):
    with pytest.raises(api.Refused):
        start(user=make_user("reader", "aitools.use_chat"), parent="/")
    with pytest.raises(api.Refused, match="may not add a language"):
        start(user=make_user("writer", "aitools.use_chat", "cms.change_page"), parent="/")


def test_hidden_pages_are_not_among_the_items(start, services, editor, reviewer, hide):
    hide(services[1], but=reviewer, others=[editor])
    assert labels(start(parent="Services")) == ["Services (German)", "Stairs (German)"]


def test_the_card_says_how_many_documents_and_tokens(services, editor, model, take_back):
    agent = Agent.objects.create(name="Editor", prompt="Always use the tools.", model="small")
    agent.tools.set(ToolRecord.objects.filter(name="start_change_set"))
    editor.is_superuser = True
    editor.save()
    arguments = {"task": "translate", "language": "de", "parent": "Services", "overwrite": True}
    model.script(calls(("start_change_set", arguments)))
    run = api.ask("Translate the section.", user=editor, agent=agent)
    (card,) = run.calls.get().get_preview()
    assert "Translate: 3 documents (German)" in card.after
    assert 300 < int(re.search(r"About (\d+) tokens", card.after)[1]) < 1000
    assert "replaces what people have written" in card.after
    assert not ChangeSet.objects.exists()

    model.script(*[answering()] * 3, say("It is ready for review."))
    call = api.decide(run, user=editor, approve=True).calls.get()
    change_set = ChangeSet.objects.get(state="ready")
    assert (call.result["id"], call.result["url"]) == (change_set.pk, change_set.get_absolute_url())
    request = model.requests[1]
    assert request["model"] == "small" and "tools" not in request
    assert "Always use the tools" not in str(request)
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["1", "2", "3"]

    assert take_back(call) is None
    assert ChangeSet.objects.get().state == "undone"


def test_it_has_a_limit_of_its_own_and_uses_up_no_chats(start, services, editor, configure, model):
    configure(MESSAGES_PER_MINUTE=1, MAX_RUNS_PER_USER=1, MAX_CHANGE_SETS_PER_USER=1)
    assert start(parent="Services").state == "ready"
    configure(RUNNER="builtins.id")
    assert start(parent="Services").state == "planning"
    with pytest.raises(api.Refused, match="Too many of your change sets"):
        start(parent="Services")
    model.script(say("Hello."))
    assert api.ask("Hello.", user=editor).status == Run.Status.COMPLETED


def test_a_quota_that_is_used_up_starts_nothing(start, about, editor):
    Quota.objects.create(user=editor, daily_tokens=0)
    with pytest.raises(api.Refused, match="token quota"):
        start(parent="/")
