"""The documents on the left: one page of them, in the same few queries for a set of any size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from aitools.cms.change_sets.models import ChangeItem

PAGE_SIZE = 50
State = ChangeItem.State
TICKABLE = (State.READY, State.APPLIED, State.CONFLICT)
_NEEDS_A_LOOK = Q(state__in=(State.FLAGGED, State.CONFLICT)) | (Q(state=State.READY) & ~Q(flags=[]))
FILTERS = {
    "": (_("All"), Q()),
    "flagged": (_("Needs a look"), _NEEDS_A_LOOK),
    "unticked": (_("Not ticked"), Q(ticked=False)),
}


@dataclass
class ItemList:
    visible: QuerySet[ChangeItem]
    show: str
    chosen_id: int | None

    @cached_property
    def _filtered(self) -> QuerySet[ChangeItem]:
        """The chosen item stays in its place after an action has taken it out of the filter."""
        condition = FILTERS[self.show][1]
        return self.visible.filter(condition | Q(pk=self.chosen_id)) if condition else self.visible

    @cached_property
    def chosen(self) -> ChangeItem | None:
        return self.visible.filter(Q(pk=self.chosen_id)).first() or self._filtered.first()

    @cached_property
    def position(self) -> int:
        """That of the chosen item, from 1."""
        return self._filtered.filter(pk__lte=self.chosen.pk).count() if self.chosen else 0

    @cached_property
    def count(self) -> int:
        return self._filtered.count()

    @cached_property
    def rows(self) -> list[ChangeItem]:
        return list(self._filtered.defer("texts", "corrections")[self._start :][:PAGE_SIZE])

    @cached_property
    def neighbours(self) -> dict[str, int | None]:
        """The ids that the arrows lead to, where there is one."""
        first = max(0, self._start - PAGE_SIZE)
        ids = self._filtered.values_list("pk", flat=True)[first : self._start + PAGE_SIZE + 1]
        at = dict(enumerate(ids, first))
        return {
            "previous": at.get(self.position - 2),
            "next": at.get(self.position),
            "previous_page": at.get(self._start - PAGE_SIZE),
            "next_page": at.get(self._start + PAGE_SIZE),
        }

    @cached_property
    def filters(self) -> list[tuple[str, Any, int]]:
        counts = self.visible.aggregate(
            **{f"_{name}": Count("pk", filter=each or None) for name, (__, each) in FILTERS.items()}
        )
        return [(name, label, counts[f"_{name}"]) for name, (label, __) in FILTERS.items()]

    @property
    def tickable(self) -> list[ChangeItem]:
        return [row for row in self.rows if row.state in TICKABLE]

    @property
    def is_all_ticked(self) -> bool:
        return all(row.ticked for row in self.tickable)

    @property
    def span(self) -> tuple[int, int]:
        return self._start + 1, self._start + len(self.rows)

    @property
    def _start(self) -> int:
        return max(0, self.position - 1) // PAGE_SIZE * PAGE_SIZE
