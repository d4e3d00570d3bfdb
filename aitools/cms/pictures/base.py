from typing import Any

from filer.models import Folder

from aitools import ToolContext
from aitools.cms.media_library import folder_paths, image_model, may_browse, visible_files
from aitools.cms.tool_base import ContentTool
from aitools.toolkit import resolve_reference


class PictureTool(ContentTool):
    def has_permission(self, user: Any) -> bool:
        return may_browse(user)

    def may_see(self, target: str, context: ToolContext) -> bool:
        row: Any = resolve_reference(target)
        if isinstance(row, image_model()):
            return visible_files(context).filter(pk=row.pk).exists()
        if isinstance(row, Folder):
            return row.pk in folder_paths(context)
        return super().may_see(target, context)
