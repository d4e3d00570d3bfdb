"""An edit of one field or text block: checked, shown, written to the draft and taken back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cms import operations
from cms.api import add_plugin
from cms.plugin_pool import plugin_pool
from cms.utils.page import get_clean_username
from cms.utils.permissions import has_plugin_permission
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import PUBLISHED, UNPUBLISHED

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content import history, rights, texts
from aitools.cms.content.documents import Document, address_of
from aitools.cms.content.slugs import Siblings
from aitools.cms.content.snapshots import fingerprint

FIELDS = {
    "title": gettext_lazy("Title"),
    "page_title": gettext_lazy("Title in the browser"),
    "menu_title": gettext_lazy("Title in the menu"),
    "meta_description": gettext_lazy("Description for search engines"),
    "slug": gettext_lazy("Address (slug)"),
}
TEXT_FIELDS = ("title", "page_title", "menu_title", "meta_description")


@dataclass(frozen=True)
class Edit:
    place: str
    """A name in FIELDS, the address of a text block, or "slot:" for a block to be added."""
    before: str | None
    after: str | None
    """None removes the block."""
    note: str = ""

    @property
    def is_field(self) -> bool:
        return self.place in FIELDS

    @property
    def slot(self) -> str:
        return self.place.rpartition(":")[0]

    def label(self, document: Document) -> str:
        if self.is_field:
            return str(FIELDS[self.place])
        name = _("New text") if self.before is None else _("Text")
        return name if [self.slot] == document.slots[:1] else f"{name} ({self.slot})"

    def as_change(self, document: Document, **extra: Any) -> Change:
        return Change(
            label=f"{document.label}: {self.label(document)}",
            target=document.target,
            before=self.before,
            after=self.after,
            format="text" if self.is_field else "html",
            note=self.note,
            **{"url": document.url, "live": False, **extra},
        )


def text_blocks(document: Document) -> dict[str, str]:
    """The portable HTML of each text plugin, by address."""
    plugins = document.plugins.items()
    return {place: texts.read_body(plugin) for place, plugin in plugins if texts.is_text(plugin)}


def text_fields(document: Document) -> dict[str, str]:
    names = TEXT_FIELDS if document.is_page else ()
    return {name: getattr(document.content, name) or "" for name in names}


def block_edit(place: str, before: str | None, body: str) -> Edit:
    """An edit to what the sanitiser leaves of the body."""
    after = texts.clean_body(body, before or "")
    return Edit(place, before, after, texts.sanitiser_note(body, after))


def field_value(name: str, given: str) -> str:
    """As the CMS's page form would take it, where only the description has more than one line."""
    value = given.strip() if name == "meta_description" else " ".join(given.strip().splitlines())
    return value.strip("/") if name == "slug" else value


def check_field(name: str, value: str) -> None:
    """The limits of the CMS's page form."""
    limit = 320 if name == "meta_description" else 255
    if len(value) > limit:
        message = _("%(field)s may have at most %(limit)d characters.")
        raise ToolError(message % {"field": name, "limit": limit})
    if name == "title" and not value.strip():
        raise ToolError(_("The title cannot be empty."))


def require_plugin_right(context: ToolContext, action: str, plugin_type: str) -> None:
    if not has_plugin_permission(context.user, plugin_type, action):
        messages = {
            "add": _("You may not add “%s” plugins."),
            "change": _("You may not change “%s” plugins."),
            "delete": _("You may not delete “%s” plugins."),
        }
        raise Denied(messages[action] % plugin_pool.get_plugin(plugin_type).name)


def check_edits(document: Document, edits: Sequence[Edit], context: ToolContext) -> None:
    """Raise unless the user could make these edits by hand. It writes nothing."""
    document.require_editable(context)
    for edit in edits:
        if edit.place == "slug":
            page = document.owner
            Siblings(page.parent, document.language, page.site_id, page).check(edit.after or "")
        elif edit.is_field:
            check_field(edit.place, edit.after or "")
        elif edit.before is None:
            require_plugin_right(context, "add", texts.TEXT_PLUGIN)
            _check_room(document, edit.slot)
        else:
            action = "delete" if edit.after is None else "change"
            require_plugin_right(context, action, document.plugins[edit.place].plugin_type)


def write_edits(
    document: Document,
    edits: Sequence[Edit],
    context: ToolContext,
    *,
    live: bool = False,
    offer_publishing: bool = True,
) -> Document:
    """Write to the draft and record it. `live` says that the caller goes on to publish it."""
    draft = document.open_draft(context)
    opened = draft.content.pk != document.content.pk
    written = _write(draft, edits, context)
    draft = draft.reload()
    bodies = list(text_blocks(draft).values())
    publish = draft.publish_call if offer_publishing and not live else None
    for index, edit in enumerate(written):
        undo = {"version": 1, "kind": "edit", "language": draft.language, "place": edit.place}
        undo["opened_draft"] = opened and index == 0
        undo["is_unique"] = not edit.is_field and bodies.count(edit.after or "") == 1
        change = edit.as_change(document, url=draft.url, live=live, publish=publish, undo_data=undo)
        context.record(change)
    return draft


def undo_edit(change: Change, context: ToolContext) -> None:
    document = Document.lock(change.target, change.undo_data["language"])
    edit = Edit(_place_now(change, document), change.after, change.before)
    _write(document.open_draft(context), [edit], context)
    context.record(edit.as_change(document, **finish_undo(change, document, context)))


def _place_now(change: Change, document: Document) -> str:
    """A block that has shifted or moved since is known by its text."""
    if change.undo_data["is_unique"]:
        places = [at for at, body in text_blocks(document).items() if body == change.after]
        if len(places) == 1:
            return places[0]
    return change.undo_data["place"]


def finish_undo(change: Change, found: Document, context: ToolContext) -> dict[str, Any]:
    """Archives a draft that the undone call had opened for nothing. Returns the undo's links.

    `found` is the version that was current before the undo.
    """
    draft = found.reload()
    released = draft.siblings().filter(language=draft.language, state__in=(PUBLISHED, UNPUBLISHED))
    content = released.order_by("pk").last() if change.undo_data["opened_draft"] else None
    if content and fingerprint(earlier := Document(content)) == fingerprint(draft):
        draft.require(draft.version.check_archive, context)
        draft.version.archive(context.user)
        return {"url": earlier.url}
    # The change may have been published by hand, and then its undo needs publishing too.
    return {"url": draft.url, "publish": draft.publish_call if found.state == PUBLISHED else None}


def add_text(draft: Document, slot: str, body: str, context: ToolContext) -> str:
    """Add a text block at the end of a slot, and return its address."""
    placeholder = draft.placeholders[slot]
    rights.require_source(placeholder, context)
    operation = history.plugin_operation(
        operations.ADD_PLUGIN, draft, context, placeholder=placeholder, plugin=None
    )
    with operation as details:
        details["plugin"] = add_plugin(placeholder, texts.TEXT_PLUGIN, draft.language, body=body)
    return address_of(details["plugin"])


def takes_text(slot: str, content: Any) -> bool:
    allowed = plugin_pool.get_all_plugins(slot, content)
    return any(plugin.__name__ == texts.TEXT_PLUGIN for plugin in allowed)


def _check_room(document: Document, slot: str) -> None:
    if not takes_text(document.find_slot(slot), document.content):
        raise ToolError(_("The slot “%s” takes no text.") % slot, slots=document.slots)
    document.require_room(slot, texts.TEXT_PLUGIN)


def _write(draft: Document, edits: Sequence[Edit], context: ToolContext) -> list[Edit]:
    for edit in edits:
        if edit.before is not None and _read(draft, edit.place) != edit.before:
            message = _("%(document)s: “%(part)s” has been changed since.")
            raise Conflict(message % {"document": draft.label, "part": edit.label(draft)})
    check_edits(draft, edits, context)
    if fields := {edit.place: edit.after for edit in edits if edit.is_field}:
        operation = operations.CHANGE_PAGE_TRANSLATION
        with history.page_operation(operation, draft.owner, context, language=draft.language):
            vars(draft.content).update(fields, changed_by=get_clean_username(context.user))
            draft.content.save()
    written = [edit if edit.is_field else _write_block(draft, edit, context) for edit in edits]
    parts = ", ".join(dict.fromkeys(edit.label(draft) for edit in edits))
    history.log_version(draft, context, _("Changed: %s") % parts)
    return written


def _read(document: Document, place: str) -> str | None:
    if place in FIELDS:
        return getattr(document.content, place) or ""
    plugin = document.plugins.get(place)
    return texts.read_body(plugin) if plugin and texts.is_text(plugin) else None


def _write_block(draft: Document, edit: Edit, context: ToolContext) -> Edit:
    if edit.before is None:
        return replace(edit, place=add_text(draft, edit.slot, edit.after or "", context))
    plugin = draft.plugins[edit.place]
    placeholder = plugin.placeholder
    rights.require_source(placeholder, context)
    if edit.after is None:
        details = {"placeholder": placeholder, "plugin": plugin}
        with history.plugin_operation(operations.DELETE_PLUGIN, draft, context, **details):
            placeholder.delete_plugin(plugin)
    else:
        old = type(plugin).objects.get(pk=plugin.pk)
        details = {"placeholder": placeholder, "old_plugin": old, "new_plugin": plugin}
        with history.plugin_operation(operations.CHANGE_PLUGIN, draft, context, **details):
            texts.write_body(plugin, edit.after)
    return edit
