from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import ToolContext
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import FIELDS
from aitools.cms.content.lookup import find_page
from aitools.cms.content.tools import NAME, STRING, EditTool, schema


class EditResource(EditTool):
    name = "edit_resource"
    description = _("Changes the text, titles, description or slug in the draft of a page.")
    prompt = (
        "Change a page's draft. resource is its title, path or id. To change words, give find "
        "(text that occurs once) and replace. content (HTML) overwrites one whole text block; "
        "append (HTML) adds a block to a slot. Give only what changes."
    )
    parameters = schema(
        "resource",
        resource=NAME,
        **dict.fromkeys(["find", "replace", "content", "block", "append", "slot"], STRING),
        **dict.fromkeys(FIELDS, STRING),
        language=STRING,
    )
    permissions = ["cms.change_page"]
    activity_label = _("Changing the page…")
    done_label = _("Changed the page")

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        return find_page(arguments["resource"], context, arguments.get("language"))
