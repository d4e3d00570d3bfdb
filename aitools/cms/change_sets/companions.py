from dataclasses import dataclass
from typing import Any

from aitools.cms.change_sets.models import ChangeItem
from aitools.cms.content.registry import owner_at


@dataclass(frozen=True)
class Companions:
    """The targets, such as "cms.page:5", that go live with an item and in its language.

    It asks for one at a time, since a set may be too large to list them for each of its items.
    """

    item: ChangeItem

    def __contains__(self, target: Any) -> bool:
        # While its card is worked out, a set is not stored yet.
        if not (self.item.pk and (found := owner_at(target))):
            return False
        own = {"kind": found[0].name, "owner_id": found[1].pk, "language": self.item.language}
        return self.item.change_set.items.filter(**own, ticked=True).exists()
