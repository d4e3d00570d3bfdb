"""A user's own notes, kept across conversations."""

from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from aitools import Change, Conflict, Tool, ToolContext, ToolError, register_tools
from aitools.builtin.keywords import stems
from aitools.builtin.paging import OFFSET, page
from aitools.models.memory import MemoryOptOut, Note

MAX_NOTES = 200
MAX_NOTE_LENGTH = 500
NOTES_PER_RESULT = 20


def _notes(context: ToolContext) -> QuerySet[Note]:
    return Note.objects.filter(user=context.user)


def _target(context: ToolContext) -> str:
    return f"memory:{context.user.pk}"


def _change(context: ToolContext, *, before: str | None = None, after: str | None = None) -> Change:
    return Change(label=_("Your notes"), target=_target(context), before=before, after=after)


def _add(text: str, context: ToolContext) -> Note:
    context.record(_change(context, after=text))
    return Note.objects.create(user=context.user, text=text)


def _remove(note: Note, context: ToolContext) -> None:
    context.record(_change(context, before=note.text))
    note.delete()


def _require_room(text: str, context: ToolContext) -> None:
    if _notes(context).filter(text=text).exists():
        raise ToolError(_("There is such a note already."))
    if _notes(context).count() >= MAX_NOTES:
        raise ToolError(_("Memory is full at %d notes. Forget one first.") % MAX_NOTES)


class MemoryTool(Tool):
    groups = ["Memory"]
    is_backstage = True

    def has_permission(self, user: Any) -> bool:
        return not MemoryOptOut.objects.filter(user=user).exists()

    def may_see(self, target: str, context: ToolContext) -> bool:
        return target == _target(context)


class Remember(MemoryTool):
    name = "remember"
    description = _("Keeps a note of the user's for later conversations.")
    prompt = (
        "Keep one short note for later conversations, such as a rule of house style. Use it when "
        "the user asks you to remember something."
    )
    parameters = {
        "type": "object",
        "properties": {"text": {"type": "string", "maxLength": MAX_NOTE_LENGTH}},
        "required": ["text"],
    }
    keeps_notes = True
    activity_label = _("Making a note…")
    done_label = _("Made a note")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        if not (text := arguments["text"].strip()):
            raise ToolError(_("The note is empty."))
        _require_room(text, context)
        return _change(context, after=text)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        return {"id": _add(self.preview(arguments, context).after, context).pk}

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        [change] = changes
        if not (note := _notes(context).filter(text=change.after).first()):
            raise Conflict(_("The note has been deleted since."))
        _remove(note, context)


class SearchMemory(MemoryTool):
    name = "search_memory"
    description = _("Reads the user's notes.")
    prompt = (
        "Read the notes that this user had you keep, such as their house style. Those that match "
        "the query come first, then the newest."
    )
    parameters = {"type": "object", "properties": {"query": {"type": "string"}, "offset": OFFSET}}
    read_only = True
    activity_label = _("Reading your notes…")
    done_label = _("Read your notes")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        context.record_read(_target(context))
        wanted = set(stems(arguments.get("query", "")))
        # None is left out: "Write in British English" bears on a message with none of its words.
        notes = sorted(
            _notes(context).values("id", "text"),
            key=lambda note: -len(wanted.intersection(stems(note["text"]))),
        )
        return page("notes", notes, arguments, NOTES_PER_RESULT)


class Forget(MemoryTool):
    name = "forget"
    description = _("Deletes one of the user's notes.")
    prompt = "Delete a note by the id that search_memory gave."
    parameters = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
    activity_label = _("Deleting a note…")
    done_label = _("Deleted a note")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        return _change(context, before=self._find(arguments, context).text)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        _remove(self._find(arguments, context), context)
        return {"forgotten": arguments["id"]}

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        [change] = changes
        _require_room(change.before, context)
        _add(change.before, context)

    def _find(self, arguments: dict[str, Any], context: ToolContext) -> Note:
        if note := _notes(context).filter(pk=int(arguments["id"])).first():
            return note
        raise ToolError(_("There is no such note. search_memory gives the ids."))


@receiver(register_tools)
def memory_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return [Remember, SearchMemory, Forget]
