"""A seal stands for what a reviewer was shown, so that nothing else is published for them."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aitools.api import Refused
from aitools.cms.change_sets.models import ChangeItem
from aitools.cms.content.blocks import digest


def seal_of(items: QuerySet[ChangeItem]) -> str:
    """No text is read: an answer changes only with its attempt or its fingerprint."""
    return f"{_choices(items)}-{digest(list(items.values_list('fingerprint')))}"


def require_same(seal: str | None, items: QuerySet[ChangeItem]) -> None:
    if seal is not None and seal != seal_of(items):
        raise _broken()


def require_same_choices(seal: str | None, items: QuerySet[ChangeItem]) -> None:
    """For after the items are written, which gives each the fingerprint of its draft."""
    if seal is not None and seal.partition("-")[0] != _choices(items):
        raise _broken()


def _choices(items: QuerySet[ChangeItem]) -> str:
    return digest(list(items.values_list("pk", "attempt", "corrections")))


def _broken() -> Refused:
    return Refused(_("The change set has been changed since you opened this page. Look again."))
