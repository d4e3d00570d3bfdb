from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.conf import settings
from django.conf.locale import LANG_INFO
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aitools import Change, Conflict, ToolContext
from aitools.cms.change_sets.models import ChangeItem
from aitools.cms.content.documents import Document
from aitools.cms.translation_memory.segments import Parted
from aitools.providers import Image


class Skip(Exception):
    """There is nothing to do for an item. The text says why."""


@dataclass(kw_only=True)
class Wanted:
    """A text that an item is to write."""

    key: str
    label: str
    format: str = "text"
    source: str
    before: str = ""
    parted: Parted
    kept: dict[str, str] = field(default_factory=dict)
    """By their digests, the segments that need no asking, with what takes their place."""
    warning: str = ""


class Work:
    """One item's task, as one user. It reads once, so make a new one after a write."""

    is_live_at_once = False
    follows_glossary = False

    def __init__(self, item: ChangeItem, context: ToolContext) -> None:
        self.item, self.context = item, context

    @classmethod
    def scopes(cls, context: ToolContext) -> Iterator[tuple[str, QuerySet, QuerySet]]:
        """Each kind of its items, with the ids that the user may see and all that there are."""
        raise NotImplementedError

    @classmethod
    def take_back(cls, changes: list[Change], context: ToolContext) -> None:
        """Only for what is live at once. Documents are undone as any tool's are."""
        raise NotImplementedError

    @classmethod
    def clear_caches(cls, changes: list[Change]) -> None:
        """Those besides the caches of documents."""

    @property
    def target(self) -> str:
        """How the log names what is written."""
        raise NotImplementedError

    def fingerprint(self) -> str:
        """Of all that the plan rests on. Raises Conflict if that is gone or hidden."""
        raise NotImplementedError

    def may_change(self) -> bool:
        """Whether the user has the right to, even if a colleague's lock is in the way for now."""
        raise NotImplementedError

    # Asking the model.

    def wanted(self) -> list[Wanted]:
        """Raises Skip, or ToolError if the user could not do this by hand."""
        raise NotImplementedError

    def prompt(self) -> str:
        raise NotImplementedError

    def images(self) -> Sequence[Image]:
        return ()

    def warnings(self) -> list[str]:
        """What a reviewer should know about the item as a whole."""
        return []

    # Reviewing and writing.

    def picture(self) -> str:
        """The path of the picture that it is about, if there is one."""
        return ""

    def changes(self) -> list[Change]:
        """Checks everything, and writes nothing."""
        raise NotImplementedError

    def write(self) -> Document | None:
        """Records its changes in the context, and returns the draft if there is one."""
        raise NotImplementedError

    def written(self) -> Document | None:
        """The current version of the document that the item writes, if there is one."""
        return None

    def require_publishable(self) -> None:
        """Raise ToolError unless the user could take it live by hand."""
        raise NotImplementedError

    def basis(self) -> str:
        """What the item's fingerprint has to be. Once it is written, its source may change."""
        if not self.item.is_written:
            return self.fingerprint()
        if draft := self.written():
            return draft.fingerprint
        raise Conflict(_("The content is gone, or is hidden from you."))

    def require_unchanged(self) -> None:
        if self.basis() != self.item.fingerprint:
            raise Conflict(_("%s has been changed since.") % self.item.label)

    def values(self) -> dict[str, str]:
        """By key, the texts that have an answer or a correction."""
        return {key: text for key, text in self.item.final_texts().items() if text is not None}


def language_in_english(code: str) -> str:
    return str(LANG_INFO.get(code, {}).get("name") or dict(settings.LANGUAGES).get(code, code))
