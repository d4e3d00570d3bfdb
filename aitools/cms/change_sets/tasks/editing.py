"""The tasks that change a document's texts in its own language."""

from collections.abc import Iterator
from functools import cached_property

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from djangocms_versioning.constants import DRAFT, PUBLISHED

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.change_sets.tasks.base import Skip, Wanted, Work, language_in_english
from aitools.cms.compat.permissions import fresh_user
from aitools.cms.content import lookup
from aitools.cms.content.blocks import Path, TextUnit
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import text_fields_of
from aitools.cms.editing import drafts, publication, writing
from aitools.cms.editing.edits import set_texts
from aitools.cms.text.markup import readable
from aitools.cms.translation_memory.memory import Keyed, split_key
from aitools.cms.translation_memory.segments import Parted

DESCRIPTION = "meta_description"
MAX_DESCRIBED = 3000
"""Characters of a page that the model reads to describe it."""


class DocumentWork(Work):
    @classmethod
    def scopes(cls, context: ToolContext) -> Iterator[tuple[str, QuerySet, QuerySet]]:
        for kind, visible in lookup.visible(context).items():
            owner = kind.owner_field
            yield kind.name, visible.values(owner), kind.current().values(owner)

    @cached_property
    def versions(self) -> dict[str, Document]:
        """The current one in each language."""
        kind = lookup.get_kind(self.item.kind)
        contents = kind.visible(self.context).filter(**{kind.owner_field: self.item.owner_id})
        return {content.language: Document(content) for content in contents}

    def in_language(self, language: str) -> Document:
        if document := self.versions.get(language):
            return document
        raise Conflict(_("The content is gone, or is hidden from you."))

    @property
    def document(self) -> Document:
        return self.in_language(self.item.language)

    @property
    def original(self) -> Document:
        """The version whose words the model gets."""
        return self.document

    @property
    def target(self) -> str:
        owner_model = lookup.get_kind(self.item.kind).owner_model
        return f"{owner_model._meta.label_lower}:{self.item.owner_id}"

    def fingerprint(self) -> str:
        return self.document.fingerprint

    def may_change(self) -> bool:
        user = fresh_user(self.context)
        return all(each.version.has_change_permission(user) for each in self.versions.values())

    def warnings(self) -> list[str]:
        if not self.original.live():
            return [_("Visitors do not see the original now. Publishing this shows it to them.")]
        if self.original.state == DRAFT:
            return [_("This rests on a draft that is not published.")]
        return []

    def written(self) -> Document | None:
        return self.versions.get(self.item.language)

    def require_publishable(self) -> None:
        document = self.written() or self.original
        if self.item.is_written and document.state != PUBLISHED:
            publication.check_publish(document, self.context)
        elif not document.version.has_publish_permission(fresh_user(self.context)):
            raise Denied(_("You may not publish %s.") % self.item.label)

    def changes(self) -> list[Change]:
        return self._plan().changes

    def write(self) -> Document:
        if not (plan := self._plan()).changes:
            raise ToolError(_("Nothing would change."))
        written = writing.write_plan(plan, self.context)
        for change in written.changes:
            self.context.record(change)
        return written.draft

    def _plan(self) -> writing.Plan:
        edits = set_texts(by_path(Keyed(self.document), self.values()))
        return writing.plan_edits(self.document, edits, self.context)


class Rewrite(DocumentWork):
    def wanted(self) -> list[Wanted]:
        drafts.require_draftable(self.document, self.context)
        found = [
            wanted_from(self.document, key, unit, before=unit.value, keeps_emphasis=False)
            for key, unit in Keyed(self.document).texts.items()
        ]
        if not any(each.parted.segments for each in found):
            raise Skip(_("It has no text."))
        return [each for each in found if each.parted.segments]

    def prompt(self) -> str:
        return (
            f"Rewrite the texts of a web page as told, in {language_in_english(self.item.language)}"
            ". Return a text as it is if the instruction does not concern it."
        )


class Describe(DocumentWork):
    def wanted(self) -> list[Wanted]:
        document = self.document
        if DESCRIPTION not in document.kind.fields:
            raise Skip(_("This kind of content has no description."))
        unit = document.field_text(DESCRIPTION)
        if unit.value.strip() and not self.item.overwrite:
            raise Skip(_("It has a description already."))
        drafts.require_draftable(document, self.context)
        others = (plain(each) for each in document.texts() if each.path != unit.path)
        words = " ".join(" | ".join(dict.fromkeys(filter(None, others))).split())
        source = TextUnit(unit.path, unit.label, "text", words[:MAX_DESCRIBED])
        return [wanted_from(document, f"/{DESCRIPTION}", source, before=unit.value)]

    def prompt(self) -> str:
        return (
            "The text is a web page. Answer with its description for search engines, in "
            f"{language_in_english(self.item.language)}: one or two plain sentences of at most 155 "
            "characters, which say only what the page says."
        )


def wanted_from(
    document: Document, key: str, unit: TextUnit, *, before: str, keeps_emphasis: bool = True
) -> Wanted:
    label, field = unit.label, None
    if not unit.path.block:
        field = document.kind.form_field(unit.path.field)
    elif (block := document.tree()[unit.path.block]).is_text:
        label = block.name
    else:
        label = f"{block.name}: {unit.label}"
        field = text_fields_of(block.type)[unit.path.field].form_field
    limit = getattr(field, "max_length", None)
    parted = Parted(unit.value, unit.format, limit, keeps_emphasis=keeps_emphasis)
    return Wanted(
        key=key, label=label, format=unit.format, source=unit.value, before=before, parted=parted
    )


def by_path(keyed: Keyed, values: dict[str, str]) -> dict[Path, str]:
    """Those of the texts whose blocks this document has."""
    found = {}
    for key, text in values.items():
        block, field = split_key(key)
        if not block or block in keyed.blocks:
            found[Path(field, keyed.blocks[block].address if block else "")] = text
    return found


def plain(unit: TextUnit) -> str:
    return readable(unit.value) if unit.format == "html" else unit.value
