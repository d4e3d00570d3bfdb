"""Leaves permanent redirects at old addresses, where django.contrib.redirects is installed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.conf import settings
from django.dispatch import receiver
from django.utils.translation import gettext as _
from djangocms_versioning.constants import OPERATION_PUBLISH
from djangocms_versioning.signals import post_version_operation, pre_version_operation

from aitools import Change, ToolContext
from aitools.cms.assisted_versions import AssistedVersion
from aitools.cms.content.differences import change_of
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import kind_of
from aitools.cms.content.spelled_links import documents_linking_to
from aitools.cms.editing.history import is_assisting
from aitools.cms.limits import filled

MAX_LISTED = 20

Redirects = dict[str, str | None]
"""Where each address leads. None stands for no redirect."""


def is_installed() -> bool:
    return apps.is_installed("django.contrib.redirects")


def fate_of(addresses: Sequence[str]) -> str:
    """For a card: what becomes of addresses that are given up."""
    if is_installed():
        return _("Visitors to %s will be redirected to the new address.") % ", ".join(addresses)
    return _("The old address will stop working: %s.") % ", ".join(addresses)


def notes(addresses: Sequence[str], context: ToolContext) -> list[str]:
    """As `fate_of`, and where links still lead there."""
    if not (documents := documents_linking_to(addresses, context)):
        return [fate_of(addresses)]
    message = _("These spell out the old address in a link, which the assistant can correct: %s.")
    return [fate_of(addresses), message % listed([each.label for each in documents])]


def corrections(moves: Mapping[str, str], context: ToolContext) -> dict[str, Any]:
    """For a result: the calls that correct the links to the old addresses."""
    outermost = (old for old in moves if not _moved_above(old, moves))
    # Without the last slash, which many links lack.
    calls = [
        {"tool": "replace_text", "find": old.rstrip("/"), "replace": moves[old].rstrip("/")}
        for old in outermost
        if documents_linking_to([old], context)
    ]
    return filled({"offer_to_correct_links": calls})


def listed(names: Sequence[str], separator: str = ", ") -> str:
    more = [_("and %d more") % len(names[MAX_LISTED:])] if names[MAX_LISTED:] else []
    return separator.join([*names[:MAX_LISTED], *more])


class Readdressing:
    """Make it before an owner's addresses change."""

    def __init__(self, owner: Any, site_id: int | None) -> None:
        self.owner, self.site_id = owner, site_id
        kind = kind_of(owner)
        if kind is None:
            raise TypeError(f"{owner!r} belongs to no content kind.")
        self.kind = kind
        self.before = kind.live_addresses(owner)
        self.hosted = kind.hosted_addresses(owner)

    def moves(self) -> dict[str, str]:
        """The new address for each old one."""
        now = self.kind.live_addresses(self.owner)
        moves = {old: now[key] for key, old in self.before.items() if now.get(key, old) != old}
        for address in self.hosted:
            if above := _moved_above(address, moves):
                moves[address] = moves[above] + address.removeprefix(above)
        return moves

    def redirect(self, moves: Mapping[str, str]) -> dict[str, Redirects]:
        """Returns the redirects that it has changed, as they were and as they are."""
        if not (moves and self.site_id and is_installed()):
            return {}
        stored, limit = _stored(self.site_id), _model()._meta.get_field("old_path").max_length
        wanted: Redirects = {old: moves[new] for old, new in stored.items() if new in moves}
        wanted |= moves
        # A page is there now, and a redirect from it could close a loop.
        wanted |= dict.fromkeys(moves.values())
        wanted = {
            old: new
            for old, new in wanted.items()
            if new != stored.get(old) and max(len(old), len(new or "")) <= limit
        }
        _store(wanted, self.site_id)
        return {"was": {old: stored.get(old) for old in wanted}, "now": wanted} if wanted else {}


@contextmanager
def following(document: Document, context: ToolContext) -> Iterator[dict[str, str]]:
    """Redirects from the addresses that change inside. Afterwards, what it gave holds the moves."""
    readdressing, moves = Readdressing(document.owner, context.site_id), dict[str, str]()
    yield moves
    moves |= readdressing.moves()
    if changed := readdressing.redirect(moves):
        undo = {"version": 1, "kind": "redirects", "moves": moves, **changed}
        too_long = [old for old in moves if old not in changed["now"] and old not in moves.values()]
        note = _("Too long for a redirect: %s.") % listed(too_long) if too_long else ""
        context.record(_change(document, changed["was"], changed["now"], undo_data=undo, note=note))


@receiver(pre_version_operation)
def _before_publishing_by_hand(operation: str, obj: Any, **kwargs: Any) -> None:
    """A draft that the assistant has written to is often published with the CMS's own button."""
    if operation != OPERATION_PUBLISH or is_assisting() or not is_installed():
        return
    kind = AssistedVersion.objects.filter(version=obj.pk).exists() and kind_of(obj.content)
    if kind and kind.address_given_up(obj.content):
        site_id = getattr(obj.grouper, "site_id", None) or getattr(settings, "SITE_ID", None)
        obj.aitools_readdressing = Readdressing(obj.grouper, site_id)


@receiver(post_version_operation)
def _after_publishing_by_hand(operation: str, obj: Any, **kwargs: Any) -> None:
    if operation == OPERATION_PUBLISH and (noted := vars(obj).pop("aitools_readdressing", None)):
        noted.redirect(noted.moves())


def undo_redirects(document: Document, change: Change, context: ToolContext) -> None:
    """What someone has changed since stays, and later redirects follow the page back."""
    if not is_installed():
        return
    data, stored = change.undo_data, _stored(context.site_id)
    back = {new: old for old, new in data["moves"].items()}
    wanted: Redirects = {old: back[new] for old, new in stored.items() if new in back}
    wanted = {old: None if old == new else new for old, new in wanted.items()}
    wanted |= {old: data["was"][old] for old, new in data["now"].items() if stored.get(old) == new}
    _store(wanted, context.site_id)
    context.record(_change(document, {old: stored.get(old) for old in wanted}, wanted))


def _moved_above(address: str, moves: Mapping[str, str]) -> str:
    """The nearest of the old addresses that this one is below."""
    cuts = (index for index in range(len(address) - 1, 0, -1) if address[index - 1] == "/")
    return next((address[:cut] for cut in cuts if address[:cut] in moves), "")


def _change(document: Document, before: Redirects, after: Redirects, **extra: Any) -> Change:
    was, now = (
        listed([f"{old} → {new}" for old, new in sorted(side.items()) if new], "\n") or None
        for side in (before, after)
    )
    return change_of(document, _("Redirects"), before=was, after=now, live=True, **extra)


def _model() -> Any:
    return apps.get_model("redirects", "Redirect")


def _stored(site_id: int | None) -> dict[str, str]:
    return dict(_model().objects.filter(site=site_id).values_list("old_path", "new_path"))


def _store(redirects: Redirects, site_id: int | None) -> None:
    rows = _model().objects
    for old, new in redirects.items():
        if new is None:
            rows.filter(site=site_id, old_path=old).delete()
        else:
            rows.update_or_create(site_id=site_id, old_path=old, defaults={"new_path": new})
