"""Plans one item of create_resource, and writes it."""

from itertools import starmap
from typing import Any

from django.contrib.admin.models import ADDITION
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from aitools import Change, ToolContext, ToolError
from aitools.cms.content import descriptions, lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import NewContent
from aitools.cms.content.registry import DEFAULT_KIND
from aitools.cms.editing import creation, history, writing
from aitools.cms.editing.attached_documents import document_html, with_documents
from aitools.cms.editing.copying import Copy
from aitools.cms.editing.edit_arguments import own_values
from aitools.cms.editing.edits import SetFields, nested_blocks
from aitools.cms.editing.places import Place
from aitools.cms.limits import filled
from aitools.cms.text.bodies import TEXT_PLUGIN
from aitools.cms.text.model_output import as_html

_MAX_LISTED = 40


class NewResource:
    """Checks everything when it is made. `earlier` are the same call's items before it."""

    def __init__(
        self,
        item: dict[str, Any],
        language: str | None,
        earlier: list[NewContent],
        context: ToolContext,
    ) -> None:
        self.context, source = context, _find_original(item, language, context)
        kind = source.kind if source else lookup.get_kind(item.get("kind") or DEFAULT_KIND)
        values = _values(item, source, context)
        fields = values["fields"]
        # These decide on the address and the slots, so the kind needs them from the start.
        for name in (name for name in (*kind.fields, "slug", "template") if name in fields):
            values = {**values, name: values.get(name) or fields[name]}
            del fields[name]
        values |= own_values(kind, values)
        code = source.language if source else lookup.get_language(language, context)
        self.new = kind.plan_new(values, code, context, earlier)
        self.document = document = Document(self.new.content)
        self.copy = source and Copy(source, document, item.get("changes", {}), context)
        self.settings = [SetFields(values=fields)] if fields else []
        blocks = values["blocks"]
        self.additions = nested_blocks(blocks, slot=_slot_for_text(document)) if blocks else []
        self.change = self._change()

    def write(self) -> dict[str, Any]:
        """Returns the item's result."""
        context, draft = self.context, Document(self.new.save())
        if self.copy:
            draft = self.copy.write(draft)
        draft = creation.fill(draft, [*self.settings, *self.additions], context)
        history.log_version(draft, context, pgettext("history", "Created"), ADDITION)
        creation.record(self.change, draft, context, with_owner=True)
        details = {**self.new.details, "edit_url": draft.url, "note": self.change.note}
        return draft.summary() | filled(details)

    def _change(self) -> Change:
        document, copy = self.document, self.copy
        settings, added = (
            writing.changes_of(document, edits, self.context)
            for edits in (self.settings, self.additions)
        )
        facts = dict(self.new.facts)
        facts |= {each.label.removeprefix(f"{document.label}: "): each.after for each in settings}
        notes = [*self.new.notes, *(each.note for each in (*settings, *added))]
        copied = copy.shown() if copy else []
        if copy:
            facts[_("Copy of")] = copy.source.label
            notes += [*copy.notes, _unchanged_note(copy)]
        pieces = [descriptions.describe(block.subtree()) for block in copied]
        pieces += [(each.format, each.after) for each in added]
        pictures = [
            path for block in copied for path in descriptions.thumbnails_in(block.subtree())
        ]
        pictures += [path for each in (*settings, *added) for path in each.pictures_after]
        head = "".join(format_html("<p>{}: {}</p>", *fact) for fact in facts.items() if fact[1])
        names = {"kind": document.kind.owner_model._meta.verbose_name, "name": document.label}
        return Change(
            label=_("New %(kind)s: %(name)s") % names,
            format="html",
            after=f"{head}<hr>{''.join(starmap(_as_html, pieces))}",
            note=" ".join(filter(None, notes)),
            live=False,
            basis=copy.fingerprint if copy else "",
            pictures_after=list(dict.fromkeys(pictures)),
        )


def _find_original(
    item: dict[str, Any], language: str | None, context: ToolContext
) -> Document | None:
    if not item.get("copy_of"):
        if item.get("changes"):
            raise ToolError(_("changes are for a copy. Give copy_of."))
        return None
    source = lookup.find_document(item["copy_of"], context, language, kind=item.get("kind", ""))
    if source.kind.copied_fields is None:
        raise ToolError(_("Content of this kind cannot be copied."))
    context.record_read(source.target)
    return source


def _values(item: dict[str, Any], source: Document | None, context: ToolContext) -> dict[str, Any]:
    """For `plan_new`. The texts are the first of the blocks."""
    content = as_html(item.get("content", ""))
    if name := item.get("attachment"):
        content += document_html(name, context)
    text = [{"type": TEXT_PLUGIN, "fields": {"body": content}}] if content else []
    copied = {}
    if source:
        names = source.kind.copied_fields or ()
        copied = {name: source.kind.field_value(source.content, name) for name in names}
    fields = {name: value for name, value in copied.items() if value or value is False}
    return {
        **item,
        "content": content,
        "copy_of": source and source.content,
        "fields": fields | item.get("fields", {}),
        "blocks": [*text, *with_documents(item.get("blocks", []), context)],
    }


def _as_html(format: str, text: str) -> str:
    lines = ([line] for line in text.splitlines())
    return text if format == "html" else format_html_join("", "<p>{}</p>", lines)


def _unchanged_note(copy: Copy) -> str:
    if not (copy.edits and (blocks := copy.unchanged())):
        return ""
    briefs = [descriptions.brief(each) for each in blocks[:_MAX_LISTED]]
    return _("These keep the words of the original: %s.") % ", ".join(briefs)


def _slot_for_text(document: Document) -> str:
    slots = [
        each for each in document.slots if TEXT_PLUGIN in Place(document, each).allowed_types()
    ]
    if not slots:
        raise ToolError(_("That template has no slot for text. Give another template."))
    return main if (main := document.find_slot("")) in slots else slots[0]
