"""Finds every place that holds a text, and tells those that can be changed from the rest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from operator import and_, or_

from cms.models import PageContent
from django.contrib.contenttypes.models import ContentType
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_text.models import AbstractText
from djangocms_versioning.constants import DRAFT, PUBLISHED

from aitools import ToolContext, ToolError
from aitools.cms.content import edits, links, lookup, markup
from aitools.cms.content.documents import Document, with_state
from aitools.cms.content.searching import contains, has_split_word, plugin_models, text_fields_of
from aitools.cms.content.snapshots import plugin_fields
from aitools.cms.content.texts import is_text

MAX_PLACES = 500


@dataclass(frozen=True)
class Replacement:
    find: str
    replace: str
    ignore_case: bool = False

    def matches(self, text: str, *, is_html: bool) -> list[markup.Match]:
        terms, case = (text, self.find, self.replace), self.ignore_case
        found = markup.find_text(*terms, is_html=is_html, ignore_case=case)
        if is_html:
            found += links.find_links(*terms, ignore_case=case)
        return [match for match in found if not match.is_done and markup.changes(text, match)]

    def other_spellings(self, text: str, *, is_html: bool) -> list[str]:
        """Of the phone number to find. How the new one is to be spelled there, nobody has said."""
        if not self.changes_number:
            return []
        found = links.spellings(markup.readable(text) if is_html else text, self.find)
        return [each for each in found if not (_holds(each, self.find) or _holds(self.find, each))]

    @cached_property
    def changes_number(self) -> bool:
        old = links.phone_number(self.find)
        return bool(old) and links.phone_number(self.replace) not in (None, old)

    def is_in(self, text: str, *, is_html: bool) -> bool:
        found = self.matches(text, is_html=is_html) or self.other_spellings(text, is_html=is_html)
        return bool(found) or links.dials(text, self.find, self.replace)

    def might_be_in(self, fields: Iterable[str]) -> Q:
        """A filter that is cheap, and lets through more than really matches."""
        words = markup.search_words(self.find)
        conditions = []
        for name in fields:
            has_words = reduce(and_, (contains(name, word) for word in words), Q(pk__isnull=False))
            conditions += [has_words, has_split_word(name)]
            if self.changes_number:
                last_digits = "[^0-9]{0,7}".join(re.findall("[0-9]", self.find)[-4:])
                conditions += [contains(name, "tel:"), Q(**{f"{name}__regex": last_digits})]
        return reduce(or_, conditions)


@dataclass(frozen=True)
class Hit:
    """The matches in one field or text block."""

    place: str
    text: str
    matches: list[markup.Match]

    def edit(self, matches: Iterable[markup.Match]) -> edits.Edit:
        after = markup.replace_matches(self.text, matches)
        if self.place in edits.FIELDS:
            return edits.Edit(self.place, self.text, edits.field_value(self.place, after))
        return edits.block_edit(self.place, self.text, after)


@dataclass
class Survey:
    replacement: Replacement
    context: ToolContext
    hits: list[tuple[Document, list[Hit]]] = field(default_factory=list)
    skipped: list[tuple[Document, str]] = field(default_factory=list)
    """Each with the reason."""
    places: int = 0

    def search(self, contents: QuerySet) -> None:
        found = self.candidates(contents)
        for content_id in sorted(found):
            self._examine(Document(contents.get(pk=content_id)))
            if self.places > MAX_PLACES:
                message = _(
                    "That text is in more than %d places. Split the job: give parent for one "
                    "part of the site at a time, or a language, or a longer text to find."
                )
                raise ToolError(message % MAX_PLACES)
        self._tell_of_live_versions(contents.filter(state=DRAFT).exclude(pk__in=found))

    def candidates(self, contents: QuerySet) -> set[int]:
        """In a query for each kind of plugin, so that only pages with a match are loaded."""
        found: set[int] = set()
        if contents.model is PageContent:
            found |= self._matching(contents, "pk", edits.TEXT_FIELDS, is_html=False)
        for model in plugin_models():
            if not (fields := text_fields_of(model)):
                continue
            plugins = model.objects.filter(
                placeholder__content_type=ContentType.objects.get_for_model(contents.model),
                placeholder__object_id__in=contents.values("pk"),
            )
            is_html = issubclass(model, AbstractText)
            found |= self._matching(plugins, "placeholder__object_id", fields, is_html=is_html)
        return found

    def _tell_of_live_versions(self, drafts: QuerySet) -> None:
        """These drafts no longer have the text, but visitors may still see it."""
        owner = "page" if drafts.model is PageContent else "alias"
        draft = drafts.filter(**{owner: OuterRef(owner)}, language=OuterRef("language"))
        live = with_state(drafts.model).filter(Exists(draft), state=PUBLISHED)
        reason = _("Only the live version still has it. Publishing the draft removes it.")
        for content in live.filter(pk__in=self.candidates(live)).order_by("pk"):
            self.skipped.append((Document(content), reason))

    def _breaks_link(self, match: markup.Match) -> bool:
        """“delivery” to “shipping” is about words, and /delivery/ has to go on leading there."""
        find, replace = self.replacement.find, self.replacement.replace
        if "/" in find or not match.excerpt.startswith("/"):
            return False
        flags = re.IGNORECASE * self.replacement.ignore_case
        changed = re.sub(re.escape(find), lambda __: replace, match.excerpt, flags=flags)
        leads_to = partial(lookup.pages_at, lookup.visible_pages(self.context))
        return bool(leads_to(match.excerpt, self.context)) and not leads_to(changed, self.context)

    def _matching(
        self, rows: QuerySet, key: str, fields: Iterable[str], *, is_html: bool
    ) -> set[int]:
        rows = rows.filter(self.replacement.might_be_in(fields)).order_by()
        return {
            pk
            for pk, *values in rows.values_list(key, *fields).iterator()
            if any(self.replacement.is_in(str(each), is_html=is_html) for each in values if each)
        }

    def _examine(self, document: Document) -> None:
        reasons, allowed = list(self._in_other_plugins(document)), []
        for place, text in (edits.text_fields(document) | edits.text_blocks(document)).items():
            is_html = place not in edits.FIELDS
            for spelling in self.replacement.other_spellings(text, is_html=is_html):
                reasons.append(_("The number is written “%s” here. Replace that too.") % spelling)
            matches = self.replacement.matches(text, is_html=is_html)
            for match in list(filter(self._breaks_link, matches)):
                matches.remove(match)
                reasons.append(_("The link to %s stays, as it would lead nowhere.") % match.excerpt)
            if matches:
                hit = Hit(place, text, matches)
                try:
                    edits.check_edits(document, [hit.edit(matches)], self.context)
                except ToolError as error:
                    reasons.append(str(error).removeprefix(f"{document.label}: "))
                else:
                    allowed.append(hit)
                    self.places += len(matches)
        if allowed:
            self.hits.append((document, allowed))
        if reasons:
            self.skipped.append((document, " ".join(dict.fromkeys(reasons))))

    def _in_other_plugins(self, document: Document) -> Iterator[str]:
        for address, plugin in document.plugins.items():
            if is_text(plugin):
                continue
            searched = text_fields_of(type(plugin))
            for name, text in plugin_fields(plugin).items():
                if name in searched and self.replacement.is_in(text, is_html=False):
                    names = {"field": name, "plugin": plugin.get_plugin_name(), "block": address}
                    yield _("It is in “%(field)s” of a %(plugin)s plugin (%(block)s).") % names


def _holds(text: str, part: str) -> bool:
    return bool(markup.find_text(text, part, "", is_html=False))
