"""Reads the parts of an attached document that did not come with its message."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from aitools import Tool, ToolContext, register_tools
from aitools.builtin.paging import OFFSET, page
from aitools.toolkit import attached_text


class ReadAttachment(Tool):
    name = "read_attachment"
    description = _("Lets the model read a long attached document in parts.")
    prompt = "Read on in a long file that the user attached."
    parameters = {
        "type": "object",
        "properties": {"name": {"type": "string"}, "offset": OFFSET},
        "required": ["name"],
    }
    read_only = True
    needs_model = True
    reads_attachments = True
    starts_enabled = True
    activity_label = _("Reading the file…")
    done_label = _("Read the file")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        text = attached_text(context, arguments["name"])
        # Those who read the log see the result only if it is their own chat.
        context.record_read(f"chat of {context.user.pk}")
        return {"characters": len(text), **page("content", text, arguments, len(text))}

    def may_see(self, target: str, context: ToolContext) -> bool:
        return target == f"chat of {context.user.pk}"


@receiver(register_tools)
def attachment_tool(sender: Any, **kwargs: Any) -> type[Tool]:
    return ReadAttachment
