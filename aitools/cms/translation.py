"""translate_resource: a document's blocks in another language, with the model's words."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import replace
from html.parser import HTMLParser
from typing import Any

from cms.utils.permissions import has_plugin_permission
from django.contrib.admin.models import ADDITION
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Conflict, ToolContext, ToolError
from aitools.cms.content import descriptions, lookup
from aitools.cms.content.blocks import Block, Path, TextUnit
from aitools.cms.content.documents import Document, language_name
from aitools.cms.content.plugin_fields import fields_of, hides_words
from aitools.cms.editing import creation, history, writing
from aitools.cms.editing.edit_arguments import field_parameters, own_values
from aitools.cms.editing.edits import SetFields
from aitools.cms.editing.places import MAX_LISTED, find_block
from aitools.cms.editing.plugin_rights import require_plugin_right
from aitools.cms.limits import filled, naming_item
from aitools.cms.preview.tools import ShownOnPage
from aitools.cms.text.markup import readable, words_in_attributes
from aitools.cms.text.model_output import as_html
from aitools.cms.tool_base import FIELDS, NAME, STRING, DocumentTool, allows_any, list_of, schema
from aitools.cms.translation_links import TranslatedLinks
from aitools.cms.translation_memory import memory

_PIECE = re.compile(r"<(?:p|h[1-6]|li|t[dh])[\s>]")


class Translation:
    """Checks everything when it is made, and writes nothing before `save`."""

    def __init__(
        self, arguments: dict[str, Any], context: ToolContext, coming: Container[str] | None = None
    ) -> None:
        """`coming` has the targets that get the language along with it, and its own."""
        self.context = context
        self.language = lookup.get_language(arguments["language"], context)
        self.source = source = lookup.find_document(
            arguments["resource"], context, arguments.get("source_language")
        )
        self._require_absent()
        self.links = TranslatedLinks(self.language, context, coming or [source.target])
        values = {"title": arguments["title"], **own_values(source.kind, arguments)}
        for name in values.keys() & set(source.kind.fields):
            if source.field_text(name).format == "html":
                values[name] = self.links.in_html(values[name])
        self.new = source.kind.plan_translation(source.content, values, self.language, context)
        for plugin_type in sorted({block.type for block in source.tree().values()}):
            require_plugin_right(context, "add", plugin_type)
        self.edits: dict[str, SetFields] = {}
        self.planned: dict[str, list[Change]] = {}
        for item in arguments.get("texts", []):
            with naming_item(item["block"]):
                self._plan_block(find_block(source, item["block"]), item)

    def untranslated(self) -> list[TextUnit]:
        """The source's words that are copied as they are, or in its own fields left empty."""
        given = {Path(name, at) for at, edit in self.edits.items() for name in edit.values}
        given |= {Path(name) for name in self.source.kind.fields if getattr(self.new.content, name)}
        return [
            unit
            for unit in self.source.texts()
            if not {unit.path, replace(unit.path, field=unit.path.field.partition(".")[0])} & given
            and readable(unit.value)
        ]

    def not_covered(self) -> list[str]:
        """Where visitors may read words that belong to other records, such as a picture's."""
        blocks = self.source.tree().values()
        fields = ((block, each) for block in blocks for each in fields_of(block.type).values())
        found = (
            f"{b.name}: {f.label}"
            for b, f in fields
            if hides_words(f) and not f.is_default(b.values[f.name])
        )
        return list(dict.fromkeys(found))

    def changes(self) -> list[Change]:
        name, left = Document(self.new.content).label, self.untranslated()
        notes = []
        if empty := ", ".join(unit.label for unit in left if not unit.path.block):
            notes.append(_("Not translated, and left empty: %s.") % empty)
        if others := ", ".join(self.not_covered()):
            notes.append(_("These keep their own words: %s.") % others)
        head = Change(
            label=_("New translation: %s") % name,
            target=self.source.target,
            language=self.language,
            live=False,
            after="\n".join(
                f"{label}: {value}" for label, value in self.new.facts.items() if value
            ),
            note=" ".join(notes),
            basis=self.source.fingerprint,
        )
        changes = [head]
        for address, block in self.source.tree().items():
            own = [(each.format, each.after, each.note) for each in self.planned.get(address, ())]
            copied = _("Copied, not translated.")
            own += [
                (unit.format, self._as_copied(unit), copied)
                for unit in left
                if unit.path.block == address
            ]
            if own:
                format, after = descriptions.joined([piece[:2] for piece in own])
                note = " ".join(dict.fromkeys(piece[2] for piece in own if piece[2]))
                shown: dict[str, Any] = {
                    "after": after,
                    "format": format,
                    "note": note,
                    "basis": "",
                }
                changes.append(replace(head, label=f"{name}: {block.name}", **shown))
        return changes

    def save(self) -> Document:
        if self.source.reload().fingerprint != self.source.fingerprint:
            raise Conflict(_("%s has been changed since.") % self.source.label)
        self._require_absent()
        draft = creation.copy_blocks(self.source, Document(self.new.save()), self.context)
        draft = creation.fill(draft, [*self.edits.values(), *self._link_edits()], self.context)
        message = _("Translated from %s") % language_name(self.source.language)
        history.log_version(draft, self.context, message, ADDITION)
        return draft

    def _as_copied(self, unit: TextUnit) -> str:
        return self.links.in_html(unit.value) if unit.format == "html" else unit.value

    def _link_edits(self) -> list[SetFields]:
        """For the blocks whose words are copied as they are."""
        return [
            SetFields(block=address, values=values)
            for address, block in self.source.tree().items()
            if address not in self.edits
            and has_plugin_permission(self.context.user, block.type, "change")
            and (values := self.links.in_block(block, {}))
        ]

    def _require_absent(self) -> None:
        if existing := Document.load(self.source.owner, self.language):
            message = _("%s exists already. Change it with edit_resource and its language.")
            raise ToolError(message % existing.label)

    def _plan_block(self, block: Block, item: dict[str, Any]) -> None:
        if block.address in self.edits:
            raise ToolError(_("It is in the list twice. Give all its text at once."))
        if block.is_text and (not item.get("html", "").strip() or item.get("fields")):
            raise ToolError(_("This is a text block. Give its html."))
        if not block.is_text and (not item.get("fields") or item.get("html")):
            names = [unit.path.field for unit in block.texts() if unit.is_editable]
            raise ToolError(_("This is no text block. Give fields."), fields=names)
        values = {"body": as_html(item["html"])} if block.is_text else item["fields"]
        values = self.links.in_block(block, values)
        edit = self.edits[block.address] = SetFields(block=block.address, values=values)
        changes = writing.changes_of(self.source, [edit], self.context)
        self.planned[block.address] = [
            _checked(replace(each, before=self.links.in_html(each.before)))
            if each.format == "html"
            else each
            for each in changes
        ]


class TranslateResource(ShownOnPage, DocumentTool[Translation]):
    name = "translate_resource"
    description = gettext_lazy(
        "Copies a page or post into another language as a draft, with new texts."
    )
    prompt = (
        "Make a draft of a page or post in another language (a code). Read it first. Translate its "
        "titles, its description and, in texts, the html of each block, keeping all tags. For a "
        "block of another type give its translated fields."
    )
    activity_label = gettext_lazy("Translating the page…")
    done_label = gettext_lazy("Translated the page")

    @property
    def parameters(self) -> dict[str, Any]:  # type: ignore[override]
        return schema(
            "resource",
            "language",
            "title",
            resource=NAME,
            language=STRING,
            **field_parameters(),
            texts=list_of(schema("block", block=STRING, html=STRING, fields=FIELDS)),
            source_language=STRING,
        )

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "change")

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> Translation:
        return Translation(arguments, context)

    def show(self, plan: Translation, context: ToolContext) -> list[Change]:
        return plan.changes()

    def carry_out(
        self, plan: Translation, arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        head, *others = plan.changes()
        draft = plan.save()
        memory.remember(plan.source, draft)
        creation.record(head, draft, context, with_owner=False)
        for change in others:
            context.record(replace(change, url=draft.url))
        left = [str(unit.path) for unit in plan.untranslated()]
        notes = (each.note for own in plan.planned.values() for each in own)
        details = {
            **plan.new.details,
            "edit_url": draft.url,
            "untranslated": left[:MAX_LISTED],
            "more_untranslated": len(left[MAX_LISTED:]),
            "note": _("Use edit_resource for these.") if left else "",
            "not_covered": plan.not_covered(),
            "warning": " ".join(dict.fromkeys(filter(None, notes))),
        }
        return draft.summary() | filled(details)


def _checked(change: Change) -> Change:
    """The card shows only the new text, where nobody would notice what a model left out."""
    if lost := _Links(change.before).targets - _Links(change.after).targets:
        keep = [target[:300] for target in lost][:MAX_LISTED]
        raise ToolError(_("Keep the text's links and images as they are."), keep=keep)
    notes = [change.note, kept_attributes_note(change.before, change.after)]
    if len(_PIECE.findall(change.after)) < len(_PIECE.findall(change.before)):
        notes.append(
            _("The original has more paragraphs, headings or cells. Something may be missing.")
        )
    return replace(change, note=" ".join(filter(None, notes)))


def kept_attributes_note(original: str, translated: str) -> str:
    """Names the tooltips and alt texts that both have, which no diff of the words shows."""
    now = set(words_in_attributes(translated))
    kept = [f"“{each[:60]}”" for each in words_in_attributes(original) if each in now]
    message = _("These tooltips and alt texts are not translated: %s.")
    return message % ", ".join(kept[:MAX_LISTED]) if kept else ""


class _Links(HTMLParser):
    """Counts what a text links to or shows."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.targets: Counter[str] = Counter()
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        pointers = (pair for pair in attrs if pair[0] in ("href", "data-cms-href", "src"))
        self.targets.update(f'{name}="{value}"' for name, value in pointers)
