"""A text as the boxes in which a person corrects it: a paragraph each, without attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from aitools.api import Refused
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.review import Text, texts_of
from aitools.cms.content.blocks import digest
from aitools.cms.translation_memory.segments import BadAnswer, Parted


@dataclass
class Correction:
    item: ChangeItem
    text: Text

    @classmethod
    def named(cls, item: ChangeItem, name: str) -> "Correction":
        for text in texts_of(item):
            if (found := cls(item, text)).name == name:
                return found
        raise Refused(_("This text has been changed meanwhile. Look at it again."))

    @property
    def name(self) -> str:
        """It changes with the text, so nobody overwrites a correction that they did not see."""
        return digest([self.place, self.text.after])

    @property
    def place(self) -> str:
        """It stays, so that what was typed finds its box again."""
        return digest([self.item.pk, self.text.key])

    @property
    def boxes(self) -> list[str]:
        if self.text.format != "html":
            return [self._value]
        return [segment.question for segment in self._parted.segments]

    @property
    def has_tags(self) -> bool:
        return self.text.format == "html" and any(' id="' in box for box in self.boxes)

    def result(self, typed: Sequence[str]) -> str:
        """The whole text, with its links and other markup put back. Raises Refused."""
        typed = [each.replace("\r\n", "\n") for each in typed]
        if len(typed) != len(self.boxes):
            raise Refused(_("This text has been changed meanwhile. Look at it again."))
        if self.text.format != "html":
            return typed[0].strip()
        try:
            return self._parted.join(
                segment.raw if words == segment.question else segment.restore(words)
                for segment, words in zip(self._parted.segments, typed, strict=True)
            )
        except BadAnswer as problem:
            raise Refused(str(problem)) from None

    @cached_property
    def _parted(self) -> Parted:
        return Parted(self._value, "html", keeps_emphasis=False)

    @property
    def _value(self) -> str:
        """Without an answer, a translator starts from the source and others from what is there."""
        if self.text.after is not None:
            return self.text.after
        translates = self.item.change_set.task == ChangeSet.Task.TRANSLATE
        return self.text.source if translates else self.text.before
