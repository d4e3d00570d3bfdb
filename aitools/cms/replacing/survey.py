"""Finds every place that holds a text, and tells those that can be changed from the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import and_

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_versioning.constants import DRAFT, PUBLISHED

from aitools import Change, ToolContext, ToolError
from aitools.cms.content import descriptions
from aitools.cms.content.blocks import TextUnit
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.lookup import Scopes
from aitools.cms.content.searching import stored_where
from aitools.cms.content.text_filters import EVERYTHING, contains, has_split_word
from aitools.cms.editing import drafts, miss_hints, writing
from aitools.cms.editing.occurrences import Occurrence, as_edits, find_occurrences
from aitools.cms.replacing import attributes, embedded, phone_links
from aitools.cms.text.markup import search_words
from aitools.cms.text.matching import Terms

MAX_PLACES = 500
# Each change on the card holds its whole text, so a long text full of matches gets one tick box.
_MAX_SHOWN_PER_TEXT = 50_000


@dataclass(frozen=True)
class Choice:
    """One tick box."""

    occurrences: list[Occurrence]
    change: Change


@dataclass
class Survey:
    terms: Terms
    context: ToolContext
    choices: dict[Document, list[Choice]] = field(default_factory=dict)
    skipped: dict[Document, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Each with the reasons."""
    left: Counter[str] = field(default_factory=Counter)
    """How many matches there are of each doubt."""

    def search(self, scopes: Scopes) -> None:
        found: dict[Document, list[Occurrence]] = {}
        for kind, contents in scopes.items():
            for document in self.candidates(kind, contents):
                found[document] = self._replaceable(document)
                if sum(map(len, found.values())) > MAX_PLACES:
                    message = _(
                        "That text is in more than %d places. Split the job: give parent for one "
                        "part of the site at a time, or a language, or a longer text to find."
                    )
                    raise ToolError(message % MAX_PLACES)
        unsure = phone_links.unsure([each for own in found.values() for each in own], self.terms)
        for document, own in found.items():
            self.skipped[document] += [unsure[each] for each in own if each in unsure]
            if certain := [each for each in own if each not in unsure]:
                self._offer(document, certain)
        for kind, contents in scopes.items():
            holding = [each.content.pk for each in found if each.kind is kind and found[each]]
            self._tell_of_live_versions(kind, contents.filter(state=DRAFT).exclude(pk__in=holding))

    def candidates(self, kind: ContentKind, contents: QuerySet) -> Iterator[Document]:
        """A cheap filter in SQL lets through more than really matches, but not the whole site."""
        return Document.read_all(stored_where(kind, contents, self._might_be_in).order_by("pk"))

    def occurrences(self, document: Document) -> list[Occurrence]:
        return find_occurrences(document.texts(), document.links(), self.terms)

    def _might_be_in(self, column: str) -> Q:
        words = (contains(column, word) for word in search_words(self.terms.find))
        condition = reduce(and_, words, EVERYTHING) | has_split_word(column)
        condition |= embedded.might_be_in(column, self.terms)
        return condition | phone_links.might_be_in(column, self.terms)

    def _replaceable(self, document: Document) -> list[Occurrence]:
        found, reasons = [], self.skipped[document]
        for each in self.occurrences(document):
            self.left[each.doubt] += 1
            if each.doubt == "unclear":
                reasons.append(f"“{each.excerpt}”: {miss_hints.unclear()}")
            elif not each.doubt and not all(unit.is_editable for unit in each.splices):
                reasons.append(miss_hints.not_editable(each.unit))
            elif not each.doubt and each.changes_anything:
                found.append(each)
        reasons += phone_links.left_behind(document, found, self.terms)
        reasons += embedded.left_behind(document, self.terms)
        reasons += attributes.left_behind(document, self.terms)
        return found

    def _offer(self, document: Document, found: list[Occurrence]) -> None:
        by_unit: dict[TextUnit, list[Occurrence]] = defaultdict(list)
        for each in found:
            by_unit[each.unit].append(each)
        for unit, own in by_unit.items():
            try:
                if document not in self.choices:
                    drafts.require_draftable(document, self.context)
                choices = self._choices(document, unit, own)
            except ToolError as error:
                self.skipped[document].append(str(error).removeprefix(f"{document.label}: "))
            else:
                self.choices.setdefault(document, []).extend(choices)

    def _choices(self, document: Document, unit: TextUnit, own: list[Occurrence]) -> list[Choice]:
        key = f"{document.target}/{document.language}/{unit.path}"
        whole = self._choice(document, own, key)
        if len(own) * len(unit.value) > _MAX_SHOWN_PER_TEXT:
            return [whole]
        if len(own) == 1:
            return [Choice(own, replace(whole.change, key=f"{key}/{own[0].number}"))]
        return [self._choice(document, [each], f"{key}/{each.number}") for each in own]

    def _choice(self, document: Document, own: list[Occurrence], key: str) -> Choice:
        if not (changes := writing.changes_of(document, as_edits(own), self.context)):
            raise ToolError(_("Nothing would change: it already reads like that."))
        if len(changes) == 1:
            return Choice(own, replace(changes[0], key=key))
        # A button's label and its link are two fields, and one choice.
        format, before = descriptions.joined([(each.format, each.before) for each in changes])
        after = descriptions.joined([(each.format, each.after) for each in changes])[1]
        return Choice(own, replace(changes[0], key=key, before=before, after=after, format=format))

    def _tell_of_live_versions(self, kind: ContentKind, drafts: QuerySet) -> None:
        """These drafts no longer have the text, but visitors may still see it."""
        draft = drafts.filter(**{name: OuterRef(name) for name in (kind.owner_field, "language")})
        live = kind.versions().filter(Exists(draft), state=PUBLISHED)
        for document in self.candidates(kind, live):
            if any(not each.doubt and each.changes_anything for each in self.occurrences(document)):
                reason = _("Only the live version still has it. Publishing the draft removes it.")
                self.skipped[document].append(reason)
