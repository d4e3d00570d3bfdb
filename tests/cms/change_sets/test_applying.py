"""Applying, publishing and undoing, and what a reviewer can do before."""

from types import SimpleNamespace

import pytest

from aitools.api import Refused
from aitools.cms.change_sets import access, applying, progress, review
from aitools.models import Call
from tests.cms.change_sets.answers import asked
from tests.cms.site import EDIT, bodies, states, version, visit


@pytest.fixture
def louder(start, services):
    return start("rewrite", parent="Services")


def item_states(change_set):
    return list(change_set.items.values_list("state", flat=True))


def test_drafts_are_written_under_the_reviewers_name_and_visitors_see_nothing(
    louder, apply, services, reviewer
):
    review.tick(louder.items.last(), False, user=reviewer)
    apply(louder, reviewer)
    assert item_states(louder) == ["applied", "applied", "ready"]
    assert bodies(services[1]) == ["<p>MADE OF OAK.</p>", "<p>CALL US.</p>"]
    assert version(services[1]).created_by == reviewer
    assert "Made of oak." in visit("/en/services/kitchens/")
    assert states(services[2]) == ["published"]
    apply(louder, reviewer)
    assert Call.objects.filter(tool_name="apply_change_item", user=reviewer).count() == 2


def test_what_is_written_is_what_the_review_showed(louder, apply, reviewer):
    item = louder.items.first()
    shown = [(each.before, each.after) for each in review.changes_of(item, user=reviewer)]
    apply(louder, reviewer)
    item.refresh_from_db()
    assert [(each.before, each.after) for each in item.applied_by_call.get_changes()] == shown


def test_a_page_that_has_changed_is_a_conflict_and_can_be_planned_again(
    louder, apply, services, build, reviewer, translator
):
    first = louder.items.all()[1]
    review.correct(first, review.texts_of(first)[2].key, "<p>Ring us.</p>", user=reviewer)
    build.edit(services[1], "<p>Made of elm.</p>")
    with pytest.raises(Refused, match=r"Kitchens \(English\) has been changed since"):
        apply(louder, reviewer, publish=True)
    assert "What we do." in visit("/en/services/")
    assert item_states(apply(louder, reviewer)) == ["applied", "conflict", "applied"]
    assert bodies(services[1])[0] == "<p>Made of elm.</p>"

    translator.requests.clear()
    review.plan_again(louder.items.get(state="conflict"), user=reviewer)
    assert asked(translator) == ["Made of elm."]
    apply(louder, reviewer, publish=True)
    assert bodies(services[1], "published") == ["<p>MADE OF ELM.</p>", "<p>Ring us.</p>"]


def test_a_draft_that_changes_after_it_was_applied_has_to_be_looked_at_again(
    louder, apply, services, build, reviewer
):
    apply(louder, reviewer)
    build.edit(services[2], "<p>A secret.</p>")
    with pytest.raises(Refused, match="changed since"):
        apply(louder, reviewer, publish=True)
    item = louder.items.get(state="conflict")
    assert "<p>A secret.</p>" in [each.after for each in review.going_live(item, user=reviewer)]
    review.plan_again(item, user=reviewer)
    assert apply(louder, reviewer, publish=True).state == "published"


def test_what_would_go_live_includes_a_colleagues_draft(start, about, build, reviewer):
    build.edit(about, "<p>We are 15.</p>")
    item = start("describe", resources=["About us"]).items.get()
    theirs, ours = review.going_live(item, user=reviewer)
    assert theirs.after == "<p>We are 15.</p>" and "colleague" in theirs.note
    assert "Description" in ours.label


def test_a_set_goes_live_whole_or_not_at_all(louder, apply, services, monkeypatch):
    def fail_for_stairs(kind, owner):
        if owner == services[2]:
            raise RuntimeError

    monkeypatch.setattr("aitools.cms.kinds.page.PageKind.after_publishing", fail_for_stairs)
    with pytest.raises(Refused, match="went wrong"):
        apply(louder, publish=True)
    assert [states(page) for page in services] == [["published", "draft"]] * 3
    assert item_states(louder) == ["applied"] * 3


def test_a_reviewer_without_the_right_to_publish_writes_nothing(louder, apply, services, make_user):
    writer = make_user("writer", "aitools.use_chat", *EDIT)
    with pytest.raises(Refused, match="may not publish"):
        apply(louder, writer, publish=True)
    assert states(services[0]) == ["published"]
    assert apply(louder, writer).state == "applied"


@pytest.mark.parametrize("rights", [EDIT, ("aitools.use_chat",)])
def test_who_lacks_a_right_can_do_nothing(louder, apply, undo, services, make_user, rights):
    user, item = make_user("user", *rights), louder.items.first()
    for attempt in (
        lambda: apply(louder, user),
        lambda: undo(louder, user),
        lambda: review.tick(item, False, user=user),
        lambda: review.ask_again(item, user=user),
        lambda: review.correct(item, "/title", "Mine", user=user),
        lambda: progress.stop(louder, user=user),
    ):
        with pytest.raises(Refused):
            attempt()
    assert item_states(louder) == ["ready"] * 3 and states(services[0]) == ["published"]


def test_hidden_items_are_not_shown_applied_or_published(
    louder, apply, undo, services, editor, reviewer, hide
):
    hide(services[1], but=editor, others=[reviewer])
    secret = louder.items.all()[1]
    assert secret not in access.visible_items(louder, reviewer)
    for attempt in (
        lambda: review.going_live(secret, user=reviewer),
        lambda: review.tick(secret, False, user=reviewer),
        lambda: apply(louder, reviewer, publish=True),
        lambda: undo(louder, reviewer),
    ):
        with pytest.raises(Refused, match="hidden from you") as refusal:
            attempt()
        assert "Kitchens" not in str(refusal.value)
    assert item_states(apply(louder, reviewer)) == ["applied", "ready", "applied"]
    review.tick(secret, False, user=editor)
    assert item_states(apply(louder, reviewer, publish=True)) == ["published", "ready", "published"]


def test_a_deleted_page_is_a_conflict_that_the_asker_can_untick(louder, apply, services, editor):
    services[2].delete()
    with pytest.raises(Refused, match="is gone"):
        apply(louder, publish=True)
    review.tick(louder.items.get(state="conflict"), False, user=editor)
    assert apply(louder, publish=True).state == "published"


def test_a_correction_is_checked_as_the_form_would(louder, apply, services, reviewer):
    item = louder.items.first()
    with pytest.raises(Refused, match="255"):
        review.correct(item, "/title", "x" * 300, user=reviewer)
    with pytest.raises(Refused, match="cannot be corrected"):
        review.correct(item, "/slug", "other", user=reviewer)
    key = review.texts_of(item)[1].key
    review.correct(item, key, '<p onclick="go()">Hello.</p>', user=reviewer)
    apply(louder, reviewer)
    assert bodies(services[0])[0] == "<p>Hello.</p>"


@pytest.mark.parametrize("publish", [False, True])
def test_one_undo_takes_back_what_two_people_did(
    louder, apply, undo, services, editor, reviewer, publish
):
    before = visit("/en/services/stairs/")
    apply(louder, editor)
    apply(louder, reviewer, publish=publish)
    assert item_states(undo(louder, reviewer)) == ["undone"] * 3
    assert visit("/en/services/stairs/") == before
    assert not any("draft" in states(page) for page in services)
    for attempt in (undo, apply):
        with pytest.raises(Refused, match="already been undone"):
            attempt(louder)


def test_an_undo_leaves_a_colleagues_earlier_draft(start, apply, undo, about, build):
    build.edit(about, "<p>We are 15.</p>")
    undo(apply(start("describe", resources=["About us"]), publish=True))
    assert "12" in visit("/en/about-us/") and bodies(about) == ["<p>We are 15.</p>"]
    assert not version(about).content.meta_description


def test_an_undo_that_meets_later_work_takes_back_nothing(louder, apply, undo, services, build):
    apply(louder)
    build.edit(services[0], "<p>Later.</p>")
    with pytest.raises(Refused, match="changed since"):
        undo(louder)
    assert bodies(services[2])[0] == "<p>MADE OF ASH.</p>"
    assert item_states(louder) == ["applied"] * 3
    assert Call.objects.get(source="undo").status == "conflict"


def test_an_undo_needs_the_right_to_publish_if_it_is_live(louder, apply, undo, make_user):
    apply(louder, publish=True)
    with pytest.raises(Refused):
        undo(louder, make_user("writer", "aitools.use_chat", *EDIT))
    assert "WHAT WE DO." in visit("/en/services/")


def test_a_set_whose_calls_were_pruned_is_not_half_undone(louder, apply, undo):
    apply(louder, publish=True)
    louder.items.first().applied_by_call.delete()
    with pytest.raises(Refused, match="The log no longer has all"):
        undo(louder)


def test_one_item_undone_from_the_log_leaves_the_rest(louder, apply, undo, take_back):
    apply(louder)
    assert take_back(louder.items.first().applied_by_call) is None
    assert item_states(apply(louder, publish=True)) == ["undone", "published", "published"]
    assert item_states(undo(louder)) == ["undone"] * 3


def test_sqlite_publishes_a_large_set_in_parts(louder, apply, undo, configure, editor, monkeypatch):
    monkeypatch.setattr(applying, "connection", SimpleNamespace(vendor="sqlite"))
    configure(MAX_PUBLISHED_ON_SQLITE=2)
    with pytest.raises(Refused, match=r"at most 2 items.*Untick some"):
        apply(louder, publish=True)
    last = louder.items.last()
    review.tick(last, False, user=editor)
    apply(louder, publish=True)
    review.tick(last, True, user=editor)
    assert item_states(apply(louder, publish=True)) == ["published"] * 3
    assert item_states(undo(louder)) == ["undone"] * 3
