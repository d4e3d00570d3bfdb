"""Each write is a list of edits, from which its preview, its log entry and its undo follow."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import Change, Conflict, ToolContext, ToolError
from aitools.builtin.files.base import (
    PATH,
    READ_FILES,
    WRITE_FILES,
    FileTool,
    storage_errors,
    takes,
)
from aitools.builtin.files.roots import MAX_FILE_SIZE, Location, Root, as_text


@dataclass(frozen=True)
class Edit:
    """None stands for no file."""

    location: Location
    before: bytes | None
    after: bytes | None

    def as_change(self, context: ToolContext) -> Change:
        return Change(
            label=f"{self.location.root.name}: {self.location.path}",
            target=self.location.target,
            before=_shown(self.before, context.user.has_perm(READ_FILES)),
            after=_shown(self.after, readable=True),
            live=True,
        )

    def undo_data(self) -> dict[str, Any]:
        return {
            "version": 1,
            "root": self.location.root.name,
            "path": self.location.path,
            "before": None if self.before is None else b64encode(self.before).decode(),
            "after_digest": _digest(self.after),
        }

    @classmethod
    def taking_back(cls, change: Change) -> "Edit":
        data = change.undo_data
        location = Root.from_settings(data["root"]).locate(data["path"]).require_writable()
        grown = location.is_file() and location.size() > MAX_FILE_SIZE
        if grown or _digest(now := location.read()) != data["after_digest"]:
            raise Conflict(_("“%s” has been changed since.") % location.path)
        return cls(location, now, None if data["before"] is None else b64decode(data["before"]))


def _digest(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def _shown(data: bytes | None, readable: bool) -> str | None:
    if data is None:
        return None
    text = as_text(data) if readable else None
    # The digest lets the core notice a change between the preview and the approval.
    return f"[{len(data)} B, SHA-256 {_digest(data)}]" if text is None else text


def _apply(edits: list[Edit]) -> None:
    """All or nothing, as far as a storage with no transactions allows."""
    for position, edit in enumerate(edits):
        try:
            edit.location.store(edit.after)
        except Exception:
            for done in reversed(edits[:position]):
                done.location.store(done.before)
            raise


class WritingTool(FileTool):
    permissions = [WRITE_FILES]
    groups = ["Manage files"]

    def plan(self, arguments: dict[str, Any]) -> list[Edit]:
        """What is written comes before what is removed, so that a crash loses nothing."""
        raise NotImplementedError

    @storage_errors()
    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return [edit.as_change(context) for edit in self.plan(arguments)]

    @storage_errors()
    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        edits = self.plan(arguments)
        _apply(edits)
        for edit in edits:
            context.record(replace(edit.as_change(context), undo_data=edit.undo_data()))
        return {
            "deleted" if edit.after is None else "written": edit.location.path for edit in edits
        }

    @storage_errors()
    def undo(self, changes: list[Change], context: ToolContext) -> None:
        edits = [Edit.taking_back(change) for change in reversed(changes)]
        _apply(edits)
        for edit in edits:
            change = edit.as_change(context)
            after = _shown(edit.after, context.user.has_perm(READ_FILES))
            context.record(replace(change, after=after))


class WriteFile(WritingTool):
    name = "write_file"
    description = _("Creates a text file, or replaces one.")
    prompt = "Create a text file, or replace the whole of one. Folders are made as needed."
    parameters = takes("path", "content", path=PATH, content={"type": "string"})
    activity_label = _("Writing the file…")
    done_label = _("Wrote the file")

    def plan(self, arguments: dict[str, Any]) -> list[Edit]:
        location = self.locate(arguments["path"]).require_writable()
        data = arguments["content"].encode()
        if len(data) > MAX_FILE_SIZE:
            raise ToolError(_("The content is larger than 256 KB. Split it over several files."))
        return [Edit(location, location.read(), data)]


class CopyFile(WritingTool):
    name = "copy_file"
    description = _("Copies a file.")
    prompt = "Copy a file. destination is the full new path, with the file's name."
    parameters = takes(
        "source", "destination", source=PATH, destination=PATH, overwrite={"type": "boolean"}
    )
    # A copy under an address of one's choice is a way to read.
    permissions = [READ_FILES, WRITE_FILES]
    activity_label = _("Copying the file…")
    done_label = _("Copied the file")

    def plan(self, arguments: dict[str, Any]) -> list[Edit]:
        source = self.locate(arguments["source"]).require_file()
        destination = self.locate(arguments["destination"]).require_writable()
        if destination.is_file():
            if _same_file(source, destination):
                raise ToolError(_("The source and the destination are the same file."))
            if not arguments.get("overwrite"):
                raise ToolError(_("“%s” exists. Set overwrite to replace it.") % destination.path)
        return [Edit(destination, destination.read(), source.read())]


def _same_file(one: Location, other: Location) -> bool:
    # Many disks ignore case, and moving a file onto itself would delete it.
    if one.on_disk and other.on_disk:
        return one.on_disk.samefile(other.on_disk)
    return one.path == other.path


class MoveFile(CopyFile):
    name = "move_file"
    description = _("Moves or renames a file.")
    prompt = "Move or rename a file. destination is the full new path, with the file's name."
    activity_label = _("Moving the file…")
    done_label = _("Moved the file")

    def plan(self, arguments: dict[str, Any]) -> list[Edit]:
        [copy] = super().plan(arguments)
        return [copy, Edit(self.locate(arguments["source"]).require_writable(), copy.after, None)]


class DeleteFile(WritingTool):
    name = "delete_file"
    description = _("Deletes a file.")
    prompt = "Delete one file."
    activity_label = _("Deleting the file…")
    done_label = _("Deleted the file")

    def plan(self, arguments: dict[str, Any]) -> list[Edit]:
        location = self.locate(arguments["path"]).require_file().require_writable()
        return [Edit(location, location.read(), None)]
