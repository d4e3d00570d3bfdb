import mimetypes
from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import ToolContext, ToolError
from aitools.builtin.files.base import PATH, READ_FILES, FileTool, storage_errors, takes
from aitools.builtin.files.roots import MAX_FILE_SIZE, Location
from aitools.builtin.paging import OFFSET, page
from aitools.toolkit import UnreadableFile, is_document, read_document, require_file_size

PATHS_PER_RESULT = 200


class ReadingTool(FileTool):
    read_only = True
    permissions = [READ_FILES]
    groups = ["Read files", "Manage files"]

    @storage_errors()
    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        location = self.locate(arguments.get("path", ""))
        context.record_read(location.target)
        return {"path": location.path, **self.look(location, arguments)}

    def look(self, location: Location, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class ListFiles(ReadingTool):
    name = "list_files"
    description = _("Lists the files and folders in a folder.")
    prompt = "List a folder, or with no path the root. Folders end in a slash."
    parameters = takes(path={"type": "string"}, offset=OFFSET)
    activity_label = _("Listing files…")
    done_label = _("Listed files")

    def look(self, location: Location, arguments: dict[str, Any]) -> dict[str, Any]:
        if not location.is_folder():
            raise ToolError(_("There is no folder “%s”.") % location.path)
        paths = location.children()
        return {"total": len(paths), **page("entries", paths, arguments, PATHS_PER_RESULT)}


class ReadFile(ReadingTool):
    name = "read_file"
    description = _("Reads a text file, or a Word, Excel, PowerPoint or PDF file.")
    prompt = "Read a text, Word, Excel, PowerPoint or PDF file. A long one comes in parts."
    parameters = takes("path", path=PATH, offset=OFFSET)
    activity_label = _("Reading the file…")
    done_label = _("Read the file")

    def look(self, location: Location, arguments: dict[str, Any]) -> dict[str, Any]:
        location.require_file()
        try:
            text = read_document(location.path, self._bytes_of(location)).text
        except UnreadableFile as problem:
            message = _("“%(path)s” cannot be read. %(cause)s get_file_url gives its address.")
            raise ToolError(message % {"path": location.path, "cause": problem}) from None
        return page("content", text, arguments, MAX_FILE_SIZE)

    def _bytes_of(self, location: Location) -> bytes:
        if not is_document(location.path):
            return location.read() or b""
        require_file_size(location.size())
        with location.storage.open(location.name, "rb") as file:
            return file.read()


class FileExists(ReadingTool):
    name = "file_exists"
    description = _("Tells whether a file or folder exists.")
    prompt = "Check whether a file or folder exists."
    activity_label = _("Looking for the file…")
    done_label = _("Looked for the file")

    def look(self, location: Location, arguments: dict[str, Any]) -> dict[str, Any]:
        if location.is_file():
            return {"exists": True, "type": "file"}
        return {"exists": True, "type": "folder"} if location.is_folder() else {"exists": False}


class GetFileMetadata(ReadingTool):
    name = "get_file_metadata"
    description = _("Gives a file's size, type and time of change.")
    prompt = "Get a file's size in bytes, its media type and when it was last changed."
    activity_label = _("Inspecting the file…")
    done_label = _("Inspected the file")

    def look(self, location: Location, arguments: dict[str, Any]) -> dict[str, Any]:
        location.require_file()
        modified = location.storage.get_modified_time(location.name)
        return {
            "size": location.size(),
            "media_type": mimetypes.guess_type(location.path)[0],
            "modified": modified.isoformat(timespec="seconds"),
        }


class GetFileUrl(ReadingTool):
    name = "get_file_url"
    description = _("Gives the address of a file of any size or type.")
    prompt = "Get the URL at which the user can open a file of any size or type."
    activity_label = _("Getting the file's address…")
    done_label = _("Got the file's address")

    def look(self, location: Location, arguments: dict[str, Any]) -> dict[str, Any]:
        location.require_file()
        try:
            return {"url": location.storage.url(location.name)}
        except (ValueError, NotImplementedError):
            raise ToolError(_("This storage gives its files no address.")) from None
