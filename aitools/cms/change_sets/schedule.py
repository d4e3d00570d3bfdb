"""Publishes the sets whose time has come. Any number of servers may run it at once."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.core.mail import send_mail
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.cms.change_sets import access, applying, progress
from aitools.cms.change_sets.models import ChangeSet, ScheduleCheck
from aitools.cms.full_urls import full_url
from aitools.signals import doctor_asks

MAX_SILENCE = timedelta(minutes=15)

logger = logging.getLogger("aitools")


def publish_due() -> list[ChangeSet]:
    """Returns the sets that this call dealt with. One that did not go live has a `notice`."""
    ScheduleCheck.objects.update_or_create(pk=1, defaults={"checked_at": timezone.now()})
    due = ChangeSet.objects.filter(state=ChangeSet.State.SCHEDULED, publish_at__lte=timezone.now())
    dealt_with = []
    for pk, locale in list(due.order_by("publish_at", "pk").values_list("pk", "locale")):
        with translation.override(locale):
            # The set's state changes in the transaction that publishes it, so it fires once, and
            # a crash leaves it for the next run.
            with transaction.atomic():
                change_set = access.locked(pk)
                if not due.filter(pk=pk).exists():
                    continue
                if problem := applying.go_live(change_set, change_set.applier):
                    notice = _("Nothing was published at the scheduled time. %s") % problem
                    state = progress.settled_state(change_set)
                    progress.update(change_set, state=state, publish_at=None, notice=notice)
            if problem:
                _tell(change_set)
        dealt_with.append(change_set)
    return dealt_with


def _tell(change_set: ChangeSet) -> None:
    people = dict.fromkeys([change_set.asker, change_set.reviewer, change_set.applier])
    for person in (each for each in people if each and each.is_active):
        try:
            _mail(change_set, person)
        except Exception:
            # The set keeps its notice, and the other sets that are due must still go live.
            logger.exception("Could not mail that change set %s was not published", change_set.pk)


def _mail(change_set: ChangeSet, person: Any) -> None:
    site = ToolContext(user=None, site_id=change_set.site_id).site
    link = full_url(path, site) if site and (path := change_set.get_absolute_url()) else ""
    body = f"{access.notice_for(change_set, person)}\n\n{link}".strip()
    if address := getattr(person, person.get_email_field_name(), ""):
        send_mail(_("Change set %s was not published") % change_set, body, None, [address])


@receiver(doctor_asks)
def _examine(**kwargs: Any) -> tuple[str, Iterator[tuple[str, str]]]:
    return _("Change sets"), _findings()


def _findings() -> Iterator[tuple[str, str]]:
    advice = _("Run manage.py aitools_publish_due each minute, or its task in Celery beat.")
    if is_attended():
        yield "ok", _("Scheduled change sets are published at their time.")
    elif count := ChangeSet.objects.filter(state=ChangeSet.State.SCHEDULED).count():
        text = _("Scheduled change sets that nothing will publish: %d.") % count
        yield "warning", f"{text} {advice}"
    else:
        yield "ok", f"{_('Nothing is scheduled, and nothing would publish it yet.')} {advice}"


def is_attended() -> bool:
    """Whether something has looked for due sets of late."""
    return ScheduleCheck.objects.filter(checked_at__gt=timezone.now() - MAX_SILENCE).exists()
