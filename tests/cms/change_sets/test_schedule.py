from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.utils import timezone
from djangocms_versioning.signals import pre_version_operation

from aitools import doctor
from aitools.api import Refused
from aitools.calls.sync import sync_records
from aitools.cms.api import apply_change_set, undo_change_set
from aitools.cms.change_sets import applying, review
from aitools.cms.change_sets.celery import publish_due_task
from aitools.cms.change_sets.models import ChangeSet
from aitools.cms.change_sets.schedule import publish_due
from aitools.models import Call
from tests.cms.content.test_races import race
from tests.cms.site import states, visit


def tomorrow():
    return timezone.now() + timedelta(days=1)


def make_due():
    ChangeSet.objects.update(publish_at=timezone.now())


@pytest.fixture
def scheduled(start, apply, services, editor, reviewer):
    sync_records()
    editor.email = "editor@example.com"
    editor.save()
    return apply(start("rewrite", parent="Services"), reviewer, at=tomorrow())


@pytest.fixture
def cron(committing):
    def run():
        with committing():
            call_command("aitools_publish_due", stdout=(output := StringIO()))
        return output.getvalue()

    return run


def test_the_old_version_stays_live_until_the_time_and_it_fires_once(scheduled, cron, reviewer):
    assert (scheduled.state, cron()) == ("scheduled", "")
    assert "What we do." in visit("/en/services/")
    make_due()
    assert "published" in cron()
    assert "WHAT WE DO." in visit("/en/services/")
    assert cron() == ""
    assert Call.objects.get(tool_name="publish_change_set").user == reviewer


def test_celery_beat_has_a_task(scheduled):
    make_due()
    publish_due_task.apply()
    assert ChangeSet.objects.get().state == "published"


def test_a_time_without_a_zone_is_in_the_sites(start, apply, about, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    change_set = start("rewrite", parent="/")
    with pytest.raises(Refused, match="That time has passed"):
        apply(change_set, at=timezone.now())
    assert states(about) == ["published"]
    with timezone.override("Asia/Tokyo"):
        change_set = apply(change_set, at=datetime(2099, 7, 1, 9))
    assert change_set.publish_at == datetime(2099, 7, 1, 7, tzinfo=UTC)


@pytest.mark.parametrize("since", ["edited", "right lost", "deactivated", "switched off"])
def test_if_anything_differs_nothing_goes_live_and_both_are_told(
    scheduled, cron, services, build, reviewer, mailoutbox, configure, since
):
    if since == "edited":
        build.edit(services[2], "<p>Not reviewed.</p>")
    elif since == "right lost":
        reviewer.user_permissions.remove(Permission.objects.get(codename="publish_page"))
    elif since == "deactivated":
        type(reviewer).objects.filter(pk=reviewer.pk).update(is_active=False)
    else:
        configure(DISABLED_TOOLS=["publish_change_set"])
    make_due()
    assert "Nothing was published" in cron() and cron() == ""
    assert [states(page) for page in services] == [["published", "draft"]] * 3
    scheduled.refresh_from_db()
    assert (scheduled.state, scheduled.publish_at) == ("applied", None)
    told = {mail.to[0] for mail in mailoutbox if "Nothing was published" in mail.body}
    assert told == {"editor@example.com", *["rita@example.com"] * (since != "deactivated")}


def test_the_mail_names_no_page_that_is_hidden_from_its_reader(
    scheduled, cron, services, build, editor, reviewer, hide, mailoutbox
):
    hide(services[2], but=reviewer, others=[editor])
    build.edit(services[2], "<p>Not reviewed.</p>")
    make_due()
    cron()
    named = {mail.to[0]: "Stairs" in mail.body for mail in mailoutbox}
    assert named == {"editor@example.com": False, "rita@example.com": True}


def test_a_mail_that_fails_holds_up_no_other(scheduled, cron, configure, monkeypatch, mailoutbox):
    def send(backend, messages):
        if messages[0].to == ["editor@example.com"]:
            raise RuntimeError("The mail service has refused this address.")
        mailoutbox.extend(messages)

    monkeypatch.setattr("django.core.mail.backends.locmem.EmailBackend.send_messages", send)
    configure(DISABLED_TOOLS=["publish_change_set"])
    make_due()
    assert "Nothing was published" in cron()
    assert [mail.to for mail in mailoutbox] == [["rita@example.com"]]


def test_a_scheduled_set_is_closed_until_that_is_cancelled(scheduled, cron, editor):
    item = scheduled.items.first()
    with pytest.raises(Refused, match="Cancel that first"):
        review.tick(item, False, user=editor)
    applying.unschedule(scheduled, user=editor)
    make_due()
    assert (scheduled.state, cron()) == ("applied", "")


def test_an_undone_set_does_not_fire(scheduled, cron, undo):
    undo(scheduled)
    make_due()
    assert cron() == "" and "What we do." in visit("/en/services/")


def test_the_doctor_says_when_nothing_will_fire_it(scheduled, cron):
    (finding,) = doctor.examine(round_trip=False)["Change sets"]
    assert finding.level == "warning" and "aitools_publish_due" in finding.text
    cron()
    assert [each.level for each in doctor.examine(round_trip=False)["Change sets"]] == ["ok"]


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
class TestTwoServers:
    """The second begins while the first is at its first document."""

    @pytest.fixture
    def planned(self, start, services):
        sync_records()
        return start("rewrite", parent="Services")

    def test_it_fires_once(self, planned, services, editor):
        apply_change_set(planned.pk, user=editor, at=tomorrow())
        make_due()
        assert race(publish_due, pre_version_operation, publish_due) == ([planned], [])
        assert [states(page) for page in services] == [["unpublished", "published"]] * 3
        assert Call.objects.filter(tool_name="publish_change_set").count() == 1

    def test_two_reviewers_write_each_item_once(self, planned, services, editor, reviewer):
        race(
            lambda: apply_change_set(planned.pk, user=editor),
            pre_version_operation,
            lambda: apply_change_set(planned.pk, user=reviewer),
        )
        written = Call.objects.filter(tool_name="apply_change_item")
        assert list(written.values_list("status", flat=True)) == ["succeeded"] * 3

    def test_an_undo_waits_for_the_release_and_takes_it_back(self, planned, editor):
        apply_change_set(planned.pk, user=editor, at=tomorrow())
        make_due()
        race(publish_due, pre_version_operation, lambda: undo_change_set(planned.pk, user=editor))
        assert ChangeSet.objects.get().state == "undone"
        assert "What we do." in visit("/en/services/")
