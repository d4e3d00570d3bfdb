"""A folder on a storage, and the paths that stay inside it."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage, storages
from django.utils.translation import gettext as _

from aitools import Denied, ToolError
from aitools.conf import get_settings

MAX_FILE_SIZE = 256 * 1024
# File systems take 255 bytes, and a storage adds a suffix while it replaces a file.
_MAX_NAME_BYTES = 240
_MAX_PATH_BYTES = 800
# Control and direction characters would disguise a name on the approval card.
_FORBIDDEN = re.compile(r"[\\\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Apache acts on every extension in a name, so it may run "notes.php.txt".
_ACTIVE_EXTENSION = re.compile(r"php\d?|phtml|phar|cgi|pl|py|[sx]?html?|svg|js")


def root_problem(given: Any) -> str:
    """What is wrong with an entry of FILE_ROOTS; else empty."""
    if not (
        isinstance(given, dict)
        and given.keys() <= {"STORAGE", "ROOT"}
        and given.get("STORAGE", "default") in settings.STORAGES
        and isinstance(given.get("ROOT"), str)
    ):
        return _("In FILE_ROOTS it needs a ROOT folder, and a STORAGE that is in STORAGES.")
    if given["ROOT"].startswith("/") or ".." in given["ROOT"].split("/"):
        return _("Its ROOT must be a folder inside the storage, with no “..” or leading slash.")
    return ""


@dataclass(frozen=True)
class Root:
    name: str
    storage: Storage
    folder: str

    @classmethod
    def from_settings(cls, name: str) -> "Root":
        if (given := get_settings().FILE_ROOTS.get(name)) is None:
            raise Denied(_("Settings do not allow the file root “%s”.") % name)
        return cls(name, storages[given.get("STORAGE", "default")], given["ROOT"].strip("/"))

    def locate(self, path: str) -> "Location":
        """The place that a model's path names. Nothing need be there."""
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if problem := _path_problem(parts):
            raise ToolError(problem)
        location = Location(self, "/".join(parts))
        if location.is_linked():
            raise Denied(_("“%s” goes through a link, and links are not followed.") % location.path)
        return location


def _path_problem(parts: list[str]) -> str:
    if any(part.startswith(".") for part in parts):
        return _("A path stays inside the root: no part of it may start with a dot.")
    if any(_FORBIDDEN.search(part) for part in parts):
        return _("A path may hold neither backslashes nor control characters.")
    sizes = [len(part.encode()) for part in parts]
    if max(sizes, default=0) > _MAX_NAME_BYTES or sum(sizes) + len(sizes) > _MAX_PATH_BYTES:
        return _("The path is too long.")
    return ""


@dataclass(frozen=True)
class Location:
    root: Root
    path: str

    @property
    def storage(self) -> Storage:
        return self.root.storage

    @property
    def name(self) -> str:
        """What the storage calls it."""
        return posixpath.join(self.root.folder, self.path).rstrip("/")

    @property
    def target(self) -> str:
        return f"file:{self.root.name}/{self.path}"

    @property
    def on_disk(self) -> Path | None:
        """None on an object store, which has neither links nor real folders."""
        if isinstance(self.storage, FileSystemStorage):
            return Path(self.storage.path(self.name))
        return None

    def is_linked(self) -> bool:
        """The root itself may be a link: settings chose it."""
        if not self.on_disk:
            return False
        root = os.path.realpath(self.storage.path(self.root.folder))
        direct = Path(root, self.path)
        return direct.is_symlink() or Path(os.path.realpath(self.on_disk)) != direct

    def is_file(self) -> bool:
        if self.on_disk:
            return self.on_disk.is_file()
        if not (self.path and self.storage.exists(self.name)):
            return False
        try:
            self.size()
        except IsADirectoryError:  # On InMemoryStorage a folder exists too.
            return False
        return True

    def is_folder(self) -> bool:
        if not self.path:
            return True
        return self.on_disk.is_dir() if self.on_disk else any(self._listing())

    def require_file(self) -> "Location":
        if self.is_file():
            return self
        if self.is_folder():
            raise ToolError(_("“%s” is a folder, not a file.") % self.path)
        raise ToolError(_("There is no file “%s”.") % self.path)

    def require_writable(self) -> "Location":
        allowed = [each.lower().lstrip(".") for each in get_settings().FILE_EXTENSIONS]
        extensions = posixpath.basename(self.path).lower().split(".")[1:]
        active = (each for each in extensions if _ACTIVE_EXTENSION.fullmatch(each))
        if not extensions or not {extensions[-1], *active} <= set(allowed):
            message = _("Settings do not allow changes to files of the type of “%s”.")
            raise Denied(message % self.path, extensions=allowed)
        if self.is_folder():
            raise ToolError(_("“%s” is a folder, not a file.") % self.path)
        for parent in map(str, Path(self.path).parents[:-1]):
            if Location(self.root, parent).is_file():
                raise ToolError(_("“%s” is a file, not a folder.") % parent)
        return self

    def _listing(self) -> tuple[list[str], list[str]]:
        try:
            return self.storage.listdir(self.name)
        except (FileNotFoundError, FileExistsError, NotADirectoryError):
            return [], []

    def children(self) -> list[str]:
        """The paths that `locate` accepts: folders first, each ending in a slash."""

        def usable(names: list[str]) -> list[str]:
            paths = (posixpath.join(self.path, n) for n in names if not _path_problem([n]))
            return sorted(path for path in paths if not Location(self.root, path).is_linked())

        folders, files = self._listing()
        return [f"{folder}/" for folder in usable(folders)] + usable(files)

    def size(self) -> int:
        return self.storage.size(self.name)

    def read(self) -> bytes | None:
        """None if there is no such file."""
        if not self.is_file():
            return None
        if self.size() > MAX_FILE_SIZE:
            message = _(
                "“%s” is larger than 256 KB, so it can be neither read nor changed here. "
                "get_file_url gives its address."
            )
            raise ToolError(message % self.path)
        with self.storage.open(self.name, "rb") as file:
            return file.read()

    def store(self, data: bytes | None) -> None:
        """Make the file hold this, or with None remove it."""
        if data is None:
            self.storage.delete(self.name)
        elif (spare := self.storage.save(self.name, ContentFile(data))) != self.name:
            # This storage never overwrites. The old file goes only now that the new one is safe.
            self.storage.delete(self.name)
            self.storage.save(self.name, ContentFile(data))
            self.storage.delete(spare)


def as_text(data: bytes) -> str | None:
    """None if it is not UTF-8 text."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None
