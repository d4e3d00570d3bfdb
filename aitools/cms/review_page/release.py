"""What publishing a set would take live, for the page that shows it first."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.contenttypes.models import ContentType
from django.db.models import OuterRef, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _
from djangocms_versioning.constants import DRAFT
from djangocms_versioning.models import Version

from aitools import ToolContext
from aitools.api import Refused
from aitools.cms.change_sets import access, applying, review
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import work_on
from aitools.cms.content.registry import get_kinds
from aitools.cms.review_page.item_pane import can_be_shown
from aitools.toolkit import shown_change

PAGE_SIZE = 10


@dataclass
class Release:
    change_set: ChangeSet
    context: ToolContext

    @cached_property
    def ids(self) -> list[int]:
        """Those that bring more than the set's own changes come first, so nobody misses them."""
        ids = self._visible.values_list("pk", flat=True)
        return sorted(ids, key=lambda pk: pk not in self.with_other_changes)

    @cached_property
    def with_other_changes(self) -> set[int]:
        """The items whose draft was begun before the set wrote to it, or was worked on later."""
        found: set[int] = set()
        for kind in get_kinds().values():
            own = {kind.owner_field: OuterRef(OuterRef("owner_id"))}
            drafts = kind.current().filter(**own, language=OuterRef(OuterRef("language")))
            versions = Version.objects.filter(
                content_type=ContentType.objects.get_for_model(kind.model),
                object_id__in=drafts.values("pk"),
                state=DRAFT,
            )
            rows = self._visible.filter(kind=kind.name).values_list(
                "pk",
                Subquery(versions.values("created")[:1]),
                "applied_by_call__created_at",
                "flags",
            )
            found |= {
                pk
                for pk, begun, applied, flags in rows
                if (begun and not (applied and applied <= begun))
                or any(flag.get("is_from_outside") for flag in flags)
            }
        return found

    def entries(self, ids: Iterable[int]) -> list[dict[str, Any]]:
        items = self.change_set.items.in_bulk(ids := list(ids))
        return [self._entry(items[pk]) for pk in ids]

    def obstacle(self) -> str:
        """What is known against publishing without reading any document. Ask it last."""
        try:
            applying.require_may_begin(self.change_set, self.context, goes_live=True, seal=None)
        except Refused as refusal:
            return str(refusal)
        if conflict := self._visible.filter(state=ChangeItem.State.CONFLICT).first():
            return _("%s has been changed since. Plan it again, or untick it.") % conflict.label
        return ""

    @property
    def left_out(self) -> int:
        """Items that have or await changes which stay behind."""
        settled = (ChangeItem.State.SKIPPED, ChangeItem.State.PUBLISHED, ChangeItem.State.UNDONE)
        items = access.items_in_sight(self.change_set, self.context).exclude(state__in=settled)
        return items.count() - len(self.ids)

    @property
    def _visible(self) -> Any:
        in_sight = access.items_in_sight(self.change_set, self.context)
        return applying.to_release(self.change_set) & in_sight

    def _entry(self, item: ChangeItem) -> dict[str, Any]:
        changes, problem = [], ""
        try:
            review.refresh(item, user=self.context.user)
            changes = review.going_live(item, user=self.context.user)
            with review.refusing():
                work_on(item, self.context).require_publishable()
        except Refused as refusal:
            problem = str(refusal)
        return {
            "item": item,
            "changes": [shown_change(change) for change in changes],
            "problem": problem,
            "has_other_changes": item.pk in self.with_other_changes,
            "can_be_shown": can_be_shown(item),
        }


def read_time(typed: str) -> Any:
    """In the site's zone, where a change of the clocks can make a time unclear. Raises Refused."""
    with timezone.override(timezone.get_default_timezone()):
        try:
            return forms.DateTimeField(error_messages={"required": _("Choose a time.")}).clean(
                typed
            )
        except forms.ValidationError as error:
            raise Refused(error.messages[0]) from None
