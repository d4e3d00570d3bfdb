"""Makes a document's missing language, or brings the one that it has up to date."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _
from djangocms_versioning.constants import UNPUBLISHED

from aitools import Change
from aitools.cms.change_sets.companions import Companions
from aitools.cms.change_sets.tasks.base import Skip, Wanted, language_in_english
from aitools.cms.change_sets.tasks.editing import DocumentWork, by_path, wanted_from
from aitools.cms.change_sets.tasks.translation_update import Update
from aitools.cms.content.differences import change_of
from aitools.cms.content.documents import Document
from aitools.cms.editing import creation, drafts, publication
from aitools.cms.editing.edits import set_texts
from aitools.cms.translation import Translation, kept_attributes_note
from aitools.cms.translation_links import TranslatedLinks
from aitools.cms.translation_memory import memory
from aitools.cms.translation_memory.memory import Keyed
from aitools.toolkit import reference_to


class Translate(DocumentWork):
    follows_glossary = True

    @property
    def original(self) -> Document:
        return self.in_language(self.item.source_language)

    @cached_property
    def update(self) -> Update | None:
        """None while the language is missing."""
        existing = self.versions.get(self.item.language)
        links = TranslatedLinks(self.item.language, self.context, Companions(self.item))
        return Update(self.original, existing, links, self.context) if existing else None

    def fingerprint(self) -> str:
        existing = self.versions.get(self.item.language)
        return f"{self.original.fingerprint} {existing.fingerprint if existing else ''}"

    def wanted(self) -> list[Wanted]:
        found = self._to_translate()
        for each in (each for each in found if each.format == "html"):
            # The model is sent no attribute, so they all stay as in the source.
            note = kept_attributes_note(each.source, each.source)
            each.warning = f"{each.warning} {note}".strip()
        return found

    def _to_translate(self) -> list[Wanted]:
        source, update = self.original, self.update
        if update is None:
            self._untranslated_content()
            texts = Keyed(source).texts.items()
            return [wanted_from(source, key, unit, before="") for key, unit in texts]
        if update.memory is None and not self.item.overwrite:
            raise Skip(_("This translation was made by hand. Ask again to replace it."))
        if self.document.state == UNPUBLISHED and not self.item.overwrite:
            raise Skip(_("This translation has been unpublished. Ask again to update it."))
        if update.memory and update.memory.digest == update.source.digest():
            raise Skip(_("This translation is up to date."))
        drafts.require_draftable(self.document, self.context)
        return update.wanted()

    def prompt(self) -> str:
        source, target = map(language_in_english, (self.item.source_language, self.item.language))
        return f"Translate the texts of a web page from {source} into {target}."

    def warnings(self) -> list[str]:
        found = super().warnings()
        if fixed := {unit.label for unit in self.original.texts() if not unit.is_editable}:
            found.append(_("These keep their own words: %s.") % ", ".join(sorted(fixed)))
        if self.update and (names := self.update.copied_afresh()):
            message = _(
                "These have moved and are copied afresh: %s. They keep their translated texts, "
                "but no other change that someone has made in them."
            )
            found.append(message % ", ".join(names))
        coming, language = Companions(self.item), self.item.language
        found += publication.alias_notes(self.original, language, coming, self.context)
        parent = getattr(self.original.owner, "parent", None)
        if parent and not self.update and reference_to(parent) not in coming:
            found += self.original.kind.publishing_notes(self._untranslated_content(), coming)
        return found

    def changes(self) -> list[Change]:
        return self.update.changes(self.values()) if self.update else self._new().changes()

    def write(self) -> Document:
        draft = self.update.write(self.values()) if self.update else self._create()
        row = memory.remember(self.original, draft, frozenset(self.item.corrections))
        if not self.context.changes:
            note = _("The translation needs no change, and now counts as up to date.")
            self.context.record(change_of(draft, "", note=note, undo_data={"kind": "memory"}))
        self.context.changes[:] = [
            replace(each, undo_data=each.undo_data and {**each.undo_data, "memory": row.pk})
            for each in self.context.changes
        ]
        return draft

    def _untranslated_content(self) -> Any:
        """Unsaved, in the item's language. Raises unless the user could add that by hand."""
        source, language = self.original, self.item.language
        values = {"title": source.title}
        return source.kind.plan_translation(source.content, values, language, self.context).content

    def _new(self) -> Translation:
        source = self.original
        arguments: dict[str, Any] = {
            "resource": f"{source.kind.name}:{source.owner.pk}",
            "source_language": source.language,
            "language": self.item.language,
            "title": source.title,
            "texts": [],
        }
        for edit in set_texts(by_path(Keyed(source), self.values())):
            if not edit.block:
                arguments |= edit.values
            elif not source.tree()[edit.block].is_text:
                arguments["texts"].append({"block": edit.block, "fields": dict(edit.values)})
            elif edit.values["body"].strip():
                arguments["texts"].append({"block": edit.block, "html": edit.values["body"]})
        return Translation(arguments, self.context, Companions(self.item))

    def _create(self) -> Document:
        translation = self._new()
        head, *others = translation.changes()
        draft = translation.save()
        creation.record(head, draft, self.context, with_owner=False)
        for change in others:
            self.context.record(replace(change, url=draft.url))
        return draft
