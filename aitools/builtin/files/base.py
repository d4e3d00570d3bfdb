import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from aitools import Tool, ToolContext, ToolError
from aitools.builtin.files.roots import Location, Root, root_problem
from aitools.conf import get_settings

READ_FILES = "aitools.read_files"
WRITE_FILES = "aitools.write_files"
PATH = {"type": "string", "description": "Relative to the root, such as notes/style.md"}

logger = logging.getLogger("aitools")


@contextmanager
def storage_errors() -> Iterator[None]:
    """Tell the model that the storage is slow, full or down. Each backend has its own errors."""
    try:
        yield
    except ToolError:
        raise
    except Exception as error:
        logger.exception("A file storage failed")
        # Not the error's text, which may hold a path on the server or a signed address.
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise ToolError(_("The storage failed: %s.") % reason) from error


def takes(*required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


class FileTool(Tool):
    atomic = False
    parameters = takes("path", path=PATH)

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        names = list(get_settings().FILE_ROOTS)
        root = {
            "type": "string",
            "enum": names,
            "title": _("Root"),
            "description": _("One of the folders that FILE_ROOTS in the settings allows."),
        }
        return takes("root", root={**root, "default": names[0]} if len(names) == 1 else root)

    def clean_config(self) -> None:
        if problem := root_problem(get_settings().FILE_ROOTS[self.config["root"]]):
            raise ValidationError({"root": problem})

    def may_see(self, target: str, context: ToolContext) -> bool:
        return context.user.has_perm(READ_FILES)

    def locate(self, path: str) -> Location:
        return Root.from_settings(self.config["root"]).locate(path)
