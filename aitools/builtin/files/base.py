from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from aitools import Tool, ToolContext
from aitools.builtin.files.roots import Location, Root, root_problem
from aitools.conf import get_settings

READ_FILES = "aitools.read_files"
WRITE_FILES = "aitools.write_files"
PATH = {"type": "string", "description": "Relative to the root, such as notes/style.md"}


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
