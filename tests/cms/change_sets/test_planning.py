"""The work on a set. In a test's transaction its requests are made one after the other."""

import json
import threading
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.utils import timezone

from aitools.calls.sync import sync_records
from aitools.cms.change_sets import asking, planning, progress, review
from aitools.cms.change_sets.models import ChangeSet
from aitools.models import GlossaryTerm, HouseStyle, Quota, Run, ToolRecord
from aitools.signals import background_work
from aitools.testing import fail, say
from tests.cluster.processes import wait_for
from tests.cms.change_sets.answers import answering, asked, in_capitals, texts_in
from tests.cms.content.test_races import connected
from tests.cms.site import bodies


def item_states(change_set):
    return list(change_set.items.values_list("state", flat=True))


@pytest.fixture
def after_first_answer(monkeypatch):
    """after_first_answer(action) does that once, when the first request has been answered."""

    def arrange(action):
        complete, pending = asking.api.complete, [action]

        def complete_and_act(*arguments, **options):
            answer = complete(*arguments, **options)
            while pending:
                pending.pop()()
            return answer

        monkeypatch.setattr(asking.api, "complete", complete_and_act)

    return arrange


@pytest.fixture(autouse=True)
def one_at_a_time(configure):
    configure(CHANGE_SET_REQUESTS=1)


def test_a_quota_stops_it_and_it_goes_on_where_it_was(start, services, editor, translator):
    quota = Quota.objects.create(user=editor, daily_tokens=1)
    change_set = start(parent="Services")
    assert (change_set.state, item_states(change_set)) == ("stopped", ["ready", *["waiting"] * 2])
    assert "token quota" in change_set.notice
    quota.delete()
    progress.resume(change_set, user=editor)
    assert (change_set.state, change_set.notice) == ("ready", "")
    assert len(asked(translator)) == len(set(asked(translator))) == 7
    assert sum(Run.objects.filter(user=editor).values_list("input_tokens", flat=True)) == 30


@pytest.mark.parametrize("switch", ["all", "tool", "purpose", "record", "right", "stop"])
def test_switches_and_stop_end_it_while_it_runs(
    start, services, editor, translator, configure, after_first_answer, switch
):
    actions = {
        "all": lambda: configure(ENABLED=False),
        "tool": lambda: configure(DISABLED_TOOLS=["start_change_set"]),
        "purpose": lambda: configure(DISABLED_TOOLS=["complete"]),
        "record": lambda: ToolRecord.objects.filter(name="start_change_set").update(enabled=False),
        "right": lambda: editor.user_permissions.remove(
            Permission.objects.get(codename="use_chat")
        ),
        "stop": lambda: progress.stop(ChangeSet.objects.get(), user=editor),
    }
    after_first_answer(actions[switch])
    change_set = start(parent="Services")
    assert (change_set.state, item_states(change_set)) == ("stopped", ["ready", *["waiting"] * 2])
    assert len(translator.requests) == 1
    assert bool(change_set.notice) == (switch != "stop")


def test_what_a_stopped_set_has_planned_can_be_applied(
    start, apply, services, editor, after_first_answer
):
    after_first_answer(lambda: progress.stop(ChangeSet.objects.get(), user=editor))
    change_set = apply(start(parent="Services"))
    assert item_states(change_set) == ["applied", "waiting", "waiting"]
    progress.resume(change_set, user=editor)
    assert item_states(apply(change_set)) == ["applied"] * 3


def test_an_answer_that_comes_late_does_not_join_a_scheduled_release(
    start, apply, services, editor, after_first_answer
):
    def stop_and_schedule():
        progress.stop(change_set, user=editor)
        apply(change_set, at=timezone.now() + timedelta(days=1))

    change_set = start("rewrite", parent="Services")
    after_first_answer(stop_and_schedule)
    review.ask_again(change_set.items.last(), user=editor)
    assert item_states(change_set) == ["applied", "applied", "waiting"]


def test_a_long_document_keeps_its_answers_when_it_is_cut_short(
    start, build, editor, translator, monkeypatch
):
    monkeypatch.setattr(asking, "MAX_REQUEST_SIZE", 30)
    build.page("Long", "<p>The first paragraph.</p><p>The second paragraph.</p>")
    quota = Quota.objects.create(user=editor, daily_tokens=20)
    change_set = start(parent="/")
    assert (change_set.state, len(translator.requests)) == ("stopped", 2)
    quota.delete()
    progress.resume(change_set, user=editor)
    assert asked(translator) == ["Long", "The first paragraph.", "The second paragraph."]


@pytest.mark.parametrize("revive", ["a look", "the command"])
def test_it_goes_on_after_a_crash_without_asking_again(
    start, services, translator, monkeypatch, revive
):
    def die_at_the_second(planner, plan, questions):
        if translator.requests:
            raise SystemExit
        return submit(planner, plan, questions)

    submit = planning.Planner._submit
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(planning.Planner, "_submit", die_at_the_second)
        start(parent="Services")
    change_set = ChangeSet.objects.get()
    assert progress.progress(change_set)["waiting"] == 2
    Run.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=1))
    progress.progress(change_set) if revive == "a look" else call_command("aitools_recover")
    assert item_states(change_set) == ["ready"] * 3
    assert len(asked(translator)) == len(set(asked(translator)))
    assert not Run.objects.filter(source=Run.BACKGROUND).exists()


def test_a_long_set_is_handed_from_run_to_run(start, services, translator, monkeypatch):
    monkeypatch.setattr(planning, "SHARE_OF_RUN_TIMEOUT", 0)
    runs = []
    with connected(background_work, lambda run, **kwargs: runs.append(run.pk)):
        assert item_states(start(parent="Services")) == ["ready"] * 3
    assert len(set(runs)) == 3
    assert len(translator.requests) == 3


def test_a_fault_in_the_worker_stops_the_set_and_is_logged(start, about, monkeypatch, caplog):
    monkeypatch.setattr(planning.ItemPlan, "result", None)
    change_set = start(parent="/")
    assert change_set.state == "stopped" and "log has the cause" in change_set.notice
    assert "TypeError" in caplog.text


LINKED = '<p>See <a href="https://example.com/a">our prices</a>.</p>'
BAD_ANSWERS = {
    "lost": lambda texts: {**texts, "2": "Siehe unsere Preise."},
    "longer than 255": lambda texts: {**texts, "1": "Preise " * 50},
    "markup that the text does not": lambda texts: {**texts, "2": texts["2"] + "<script>"},
    "takes plain text": lambda texts: {**texts, "1": "<b>Preise</b>"},
    "empty": lambda texts: {**texts, "1": " "},
    "required": lambda texts: {"1": "Preise"},
}


@pytest.mark.parametrize("problem", BAD_ANSWERS)
def test_a_bad_answer_is_asked_for_once_more(start, build, translator, problem):
    build.page("Prices", LINKED)
    translator.script(lambda body: say(json.dumps(BAD_ANSWERS[problem](texts_in(body)))))
    item = start(parent="/").items.get()
    assert (item.state, item.flags, len(translator.requests)) == ("ready", [], 2)
    assert problem in translator.requests[1]["messages"][0]["content"]
    assert "example.com" not in str(translator.requests)
    assert 'href="https://example.com/a"' in review.texts_of(item)[1].after


def test_a_second_bad_answer_flags_its_item_and_the_others_go_on(
    start, apply, build, translator, editor
):
    prices, other = build.page("Prices", LINKED), build.page("Other", "<p>Fine.</p>")
    translator.respond_with(answering(lambda text: "Preise" if "<a" in text else in_capitals(text)))
    change_set = apply(start(parent="/"))
    assert item_states(change_set) == ["flagged", "applied"]
    assert [len(texts_in(request)) for request in translator.requests] == [2, 1, 2]
    assert bodies(other, language="de") == ["<p>FINE.</p>"]

    item = change_set.items.first()
    text = review.texts_of(item)[1]
    assert text.after is None and "lost or repeated a link" in text.flags[0]
    review.correct(item, text.key, LINKED.replace("See", "Siehe"), user=editor)
    apply(change_set)
    assert "Siehe" in bodies(prices, language="de")[0]


def test_an_answer_that_is_no_json_is_flagged(start, about, translator):
    translator.respond_with(lambda body: say("Gern! Hier ist die Übersetzung."))
    assert item_states(start(parent="/")) == ["flagged"]
    assert len(translator.requests) == 2


def test_a_rate_limit_slows_it_down_and_fails_nothing(start, about, translator, monkeypatch):
    monkeypatch.setattr(asking, "FIRST_PAUSE", 0.02)
    translator.script(*[fail(429)] * 3, fail(429, headers={"Retry-After": "0.2"}))
    began = time.monotonic()
    assert item_states(start(parent="/")) == ["ready"]
    assert time.monotonic() - began > 0.02 + 0.04 + 0.08 + 0.2


def test_a_provider_that_is_down_stops_it(start, services, translator, editor, monkeypatch):
    monkeypatch.setattr(planning, "MAX_OUTAGES_IN_A_ROW", 2)
    translator.respond_with(lambda body: fail(500))
    change_set = start(parent="Services")
    assert item_states(change_set) == ["flagged", "flagged", "waiting"]
    assert change_set.state == "stopped" and change_set.notice
    translator.respond_with(answering())
    progress.resume(change_set, user=editor)
    assert item_states(change_set) == ["ready"] * 3


def test_each_request_has_the_house_style_and_a_broken_term_is_flagged(start, services, translator):
    style = HouseStyle.objects.create(language="de", rules="Say Sie.")
    GlossaryTerm.objects.create(style=style, term="oak", translation="Eiche")
    GlossaryTerm.objects.create(style=style, term="ash")
    items = start(parent="Services").items.all()
    for request in translator.requests:
        assert "Say Sie." in str(request) and 'write "Eiche"' in request["messages"][0]["content"]
    assert [bool(item.flags) for item in items] == [False, True, False]
    assert "Eiche" in review.texts_of(items[1])[1].flags[0]


def test_asking_again_sends_the_reviewers_wish_for_that_item_alone(
    start, services, translator, reviewer
):
    first, second, _ = start(parent="Services").items.all()
    translator.requests.clear()
    translator.respond_with(answering(str.lower))
    review.ask_again(second, user=reviewer, wish="More quietly.")
    (request,) = translator.requests
    assert "More quietly." in str(request)
    first.refresh_from_db()
    assert [review.texts_of(each)[2].after for each in (first, second)] == [
        "<p>CALL US.</p>",
        "<p>call us.</p>",
    ]


@pytest.mark.django_db(transaction=True)
def test_on_threads_it_asks_several_at_once_and_a_text_only_once(
    start, services, translator, configure
):
    sync_records()
    configure(RUNNER="thread", CHANGE_SET_REQUESTS=8)
    together = threading.Barrier(3, timeout=30)
    translator.respond_with(lambda body: (together.wait(), answering()(body))[1])
    change_set = start(parent="Services")
    wait_for(lambda: not Run.objects.filter(source=Run.BACKGROUND).exists(), "the set", 60)
    assert item_states(change_set) == ["ready"] * 3
    assert asked(translator).count("Call us.") == 1
