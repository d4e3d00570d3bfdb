from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import Change, ToolContext, ToolError
from aitools.cms.grounding import intent
from aitools.cms.media_library import find_file
from aitools.cms.pictures import texts
from aitools.cms.pictures.base import PictureTool
from aitools.cms.tool_base import NAME, STRING, schema


class EditImage(PictureTool):
    name = "edit_image"
    description = _("Sets the alt text and caption of an image. Visitors get them at once.")
    prompt = "Set the alt text or caption of a picture in the media library. It is live at once."
    parameters = schema("image", image=NAME, alt_text=STRING, caption=STRING)
    groups = ("Edit content",)
    activity_label = _("Changing the image…")
    done_label = _("Changed the image")

    def has_permission(self, user: Any) -> bool:
        return texts.may_change_images(user)

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        return intent.for_pictures(context)

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        changes = texts.plan_texts(find_file(arguments["image"], context), arguments, context)
        if not changes:
            raise ToolError(_("Nothing would change."))
        return changes

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        texts.write_texts(changes := self.preview(arguments, context), context)
        return {"live": True, **{change.undo_data["name"]: change.after for change in changes}}

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        texts.undo_texts(changes, context)

    def clear_caches(self, changes: list[Change]) -> None:
        texts.clear_for_images(changes)
