"""One item while it is planned: its questions, and what their answers make of it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from aitools.cms.change_sets.asking import Questions, problem_with
from aitools.cms.change_sets.models import ChangeItem
from aitools.cms.change_sets.tasks.base import Wanted, Work
from aitools.cms.content.blocks import digest
from aitools.cms.text.markup import readable
from aitools.cms.translation_memory.segments import Segment

State = ChangeItem.State
BrokenTerms = Callable[[str, str], list[Any]]


class ItemPlan:
    """Making one raises Skip, or ToolError. It holds no document, only the texts."""

    def __init__(self, work: Work) -> None:
        self.item = item = work.item
        self.fingerprint, self.wanted = work.fingerprint(), work.wanted()
        self.images, self.warnings = work.images(), work.warnings()
        self.follows_glossary = work.follows_glossary
        parts = (work.prompt(), item.change_set.instruction, item.wish)
        self.prompt = "\n".join(filter(None, parts))
        # An answer is not shared if it is about a picture, or if a reviewer wants another one.
        self._salt = [self.prompt, (item.pk, item.attempt) if self.images or item.attempt else ""]
        self.questions: Questions = defaultdict(list)
        for each in self.wanted:
            for segment in each.parted.segments:
                if segment.digest not in each.kept:
                    self.questions[self._key(segment)].append(segment)
        self.answers: dict[str, str] = {}
        self.problems: dict[str, str] = {}

    def open_questions(self) -> Questions:
        settled = self.answers.keys() | self.problems.keys()
        return {key: each for key, each in self.questions.items() if key not in settled}

    def offer(self, key: str, answer: str) -> None:
        """Take another item's answer, if it also fits this one's fields."""
        if not problem_with(answer, self.questions[key]):
            self.answers[key] = answer

    def result(self, broken_terms: BrokenTerms) -> dict[str, Any]:
        """The item's new values, once no question is open."""
        item, texts = self.item, []
        flags = [{"message": warning} for warning in self.warnings]
        earlier = {text["key"]: text["source"] for text in item.texts}
        corrections = {
            each.key: item.corrections[each.key]
            for each in self.wanted
            if each.key in item.corrections and earlier.get(each.key) == each.source
        }
        for each in self.wanted:
            after, messages = self._after(each)
            if after and self.follows_glossary:
                messages += _glossary_flags(each, after, broken_terms)
            if each.key not in corrections:
                flags += [{"key": each.key, "message": text} for text in messages]
            shown = {name: getattr(each, name) for name in ("label", "format", "source", "before")}
            if self.follows_glossary or after != each.before or each.key in corrections:
                texts.append({"key": each.key, **shown, "after": after})
        if not (texts or self.follows_glossary):
            return left_alone(State.SKIPPED, _("Nothing would change."))
        is_whole = all(text["after"] is not None or text["key"] in corrections for text in texts)
        return {
            "state": State.READY if is_whole else State.FLAGGED,
            "ticked": is_whole,
            "fingerprint": self.fingerprint,
            "texts": texts,
            "corrections": corrections,
            "flags": flags,
        }

    def _after(self, wanted: Wanted) -> tuple[str | None, list[str]]:
        pieces, problems = [], []
        for segment in wanted.parted.segments:
            if segment.digest in wanted.kept:
                pieces.append(wanted.kept[segment.digest])
            elif (key := self._key(segment)) in self.answers:
                pieces.append(segment.restore(self.answers[key]))
            else:
                problems.append(self.problems[key])
        if problems:
            return None, list(dict.fromkeys(problems))
        return wanted.parted.join(pieces), [wanted.warning] if wanted.warning else []

    def _key(self, segment: Segment) -> str:
        return digest([self._salt, segment.question])


def left_alone(state: str, reason: str) -> dict[str, Any]:
    """The values of an item that has nothing to write."""
    empty: dict[str, Any] = {"texts": [], "corrections": {}, "fingerprint": ""}
    return {"state": state, "ticked": False, "flags": [{"message": reason}], **empty}


def _glossary_flags(wanted: Wanted, after: str, broken_terms: BrokenTerms) -> list[str]:
    plain = readable if wanted.format == "html" else str
    broken = broken_terms(plain(wanted.source), plain(after))
    return [_("The glossary is not followed: %s") % term for term in broken]
