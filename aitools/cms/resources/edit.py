from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import ToolContext
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import find_document
from aitools.cms.draft_tools import EditTool
from aitools.cms.editing.edit_arguments import field_parameters
from aitools.cms.editing.whereabouts import document_holding
from aitools.cms.grounding import intent
from aitools.cms.tool_base import BOOLEAN, NAME, STRING, allows_any, schema


class EditResource(EditTool):
    name = "edit_resource"
    description = _(
        "Changes the words, titles, description or slug in the draft of a page or post."
    )
    prompt = (
        "Change the draft of a page or post. resource is its title, path or id. To change words "
        "anywhere in it, buttons and headings too, give find (text that occurs once) and replace. "
        "content (HTML) overwrites one whole text block; append (HTML) adds a block to a slot. "
        "Give only what changes."
    )
    required_if_limited = ["resource"]
    activity_label = _("Changing the page…")
    done_label = _("Changed the page")

    @property
    def parameters(self) -> dict[str, Any]:  # type: ignore[override]
        return schema(
            resource=NAME,
            **dict.fromkeys(["find", "replace", "content", "block", "append", "slot"], STRING),
            **field_parameters(),
            language=STRING,
            partial=BOOLEAN,
        )

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "change", but="chunk")

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        return intent.for_editing(self.parameters["properties"], context)

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        if arguments.get("resource", "") == "":
            return document_holding(arguments.get("find", ""), arguments.get("language"), context)
        return find_document(arguments["resource"], context, arguments.get("language"))
