"""Finds categories by name, and knows their place in the tree."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

from django.utils.translation import gettext as _
from djangocms_alias.models import Category

from aitools import ToolError
from aitools.cms.models import CategoryLink

SUGGESTIONS = 10


class CategoryTree:
    """All categories, read in two queries. Names match in any language and letter case."""

    def __init__(self, language: str = "") -> None:
        self.names: dict[int, str] = {}
        self._ids: dict[str, int] = {}
        translations = Category._meta.get_field("translations").related_model.objects.order_by("pk")
        for pk, code, name in translations.values_list("master_id", "language_code", "name"):
            if code == language or pk not in self.names:
                self.names[pk] = name
            if code == language or name.casefold() not in self._ids:
                self._ids[name.casefold()] = pk
        self.parents = dict(CategoryLink.objects.values_list("category_id", "parent_id"))

    def id_of(self, name: str) -> int | None:
        return self._ids.get(name.strip().casefold())

    def require(self, reference: str | int) -> int:
        """The id of the category with this name or id."""
        text = str(reference).strip()
        if pk := self.id_of(text) or next((pk for pk in self.names if str(pk) == text), None):
            return pk
        nearest = get_close_matches(text[:120], self.names.values(), SUGGESTIONS, cutoff=0)
        message = _("There is no category “%s”. Use another, or create it first.")
        raise ToolError(message % text[:120], categories=nearest)

    def walk(self) -> Iterator[int]:
        """Every id, parents before their children and siblings by name."""
        children = defaultdict(list)
        for pk in sorted(self.names, key=lambda pk: self.names[pk].casefold(), reverse=True):
            parent = self.parents.get(pk)
            children[parent if parent in self.names else None].append(pk)
        waiting = children[None]
        while waiting:
            yield (pk := waiting.pop())
            waiting += children[pk]


def find_category(reference: str | int, language: str = "") -> Category:
    """The category with this name or id. The ToolError for an unknown one lists the nearest."""
    return Category.objects.get(pk=CategoryTree(language).require(reference))
