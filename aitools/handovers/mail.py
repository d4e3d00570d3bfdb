"""Tells the other person of an entry. The mail holds none of the changes."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.utils import translation
from django.utils.translation import gettext as _

from aitools.models import Handover, HandoverEntry, Run
from aitools.tools.context import ToolContext

logger = logging.getLogger("aitools")


def send_entry(entry: HandoverEntry, to: Any) -> None:
    """The entry is stored already, and the panel tells of it whatever becomes of the mail."""
    if not (to.is_active and (address := getattr(to, to.get_email_field_name(), ""))):
        return
    last_locale = Run.objects.filter(user=to).order_by("pk").values_list("locale", flat=True).last()
    with translation.override(last_locale or settings.LANGUAGE_CODE):
        subject = " ".join(f"{entry}: {entry.handover}".split())
        link = _("Open it here: %s") % _address_of(entry.handover)
    body = "\n\n".join(filter(None, [subject, entry.text, link]))
    try:
        is_sent = send_mail(subject, body, None, [address])
    except Exception:
        logger.exception("Could not send a mail about hand-over %s", entry.handover_id)
    else:
        HandoverEntry.objects.filter(pk=entry.pk).update(is_mailed=bool(is_sent))


def _address_of(handover: Handover) -> str:
    origin = handover.origin
    if not origin and (site := ToolContext(user=None, site_id=handover.site_id).site):
        origin = f"https://{site.domain}"
    return origin + handover.get_absolute_url()
