from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import ToolContext
from aitools.cms.content.chunk_usage import Usage
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import find_document
from aitools.cms.draft_tools import EditTool
from aitools.cms.tool_base import BOOLEAN, NAME, STRING, schema


class EditChunk(EditTool):
    name = "edit_chunk"
    description = _("Changes the text in the draft of a chunk (alias).")
    prompt = (
        "Change a chunk's draft. To change words, give find (text that occurs once) and replace. "
        "content (HTML) overwrites one whole text block; append (HTML) adds one."
    )
    parameters = schema(
        "name",
        name=NAME,
        **dict.fromkeys(["find", "replace", "content", "block", "append", "language"], STRING),
        partial=BOOLEAN,
    )
    permissions = ["djangocms_alias.change_aliascontent"]
    activity_label = _("Changing the alias…")
    done_label = _("Changed the alias")

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        return find_document(arguments["name"], context, arguments.get("language"), kind="chunk")

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        used_in = Usage(context).of(self.find_document(arguments, context).owner)
        return {**super().write(arguments, context), "used_in": used_in}
