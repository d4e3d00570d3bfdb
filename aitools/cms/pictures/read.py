from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from aitools import ToolContext, ToolError
from aitools.cms import media_library
from aitools.cms.content.registry import get_kinds
from aitools.cms.content.text_filters import contains
from aitools.cms.limits import OFFSET, filled, paged
from aitools.cms.pictures.base import PictureTool
from aitools.cms.pictures.usage import places_of
from aitools.cms.tool_base import BOOLEAN, NAME, STRING, schema
from aitools.toolkit import UnreadableFile, require_file_size, show_picture

PLACES_TOLD = 10
_SEARCHED = (
    *("name", "original_filename", "folder__name"),
    *("default_alt_text", "default_caption", "description"),
)


class GetImages(PictureTool):
    name = "get_images"
    description = _("Finds images in the media library, and tells where they are used.")
    prompt = "Find pictures in the media library, with where each is used."
    parameters = schema(query=STRING, folder=STRING, missing_alt=BOOLEAN, offset=OFFSET)
    read_only = True
    groups = ("Read content",)
    activity_label = _("Looking for images…")
    done_label = _("Looked for images")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        images = media_library.visible_files(context).order_by("-pk")
        if arguments.get("folder"):
            folder = media_library.find_folder(arguments["folder"], context)
            images = images.filter(folder__in=[folder.pk, *folder.get_descendants_ids()])
        for word in arguments.get("query", "").split()[:20]:
            images = images.filter(reduce(or_, (contains(each, word) for each in _SEARCHED)))
        if arguments.get("missing_alt"):
            images = images.filter(Q(default_alt_text=None) | Q(default_alt_text__regex=r"^\s*$"))
        found = paged(images, arguments, lambda rows: describe_images(rows, context))
        return {"count": images.count(), **found}


class ViewImage(PictureTool):
    name = "view_image"
    description = _("Lets the model look at an image in the media library.")
    prompt = "Look at a picture of the media library, as before writing its alt text."
    parameters = schema("image", image=NAME)
    read_only = True
    needs_model = True
    groups = ("Read content",)
    activity_label = _("Looking at the image…")
    done_label = _("Looked at the image")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        image = media_library.find_file(arguments["image"], context)
        show_picture(context, image.label, bytes_of(image))
        return describe_images([image], context)[0]


def bytes_of(image: Any) -> bytes:
    """From its storage, so that a private file needs no address."""
    if image.mime_type == "image/svg+xml":
        raise ToolError(_("A model cannot look at an SVG image."))
    try:
        require_file_size(image.size)
        with image.file.open("rb") as file:
            return file.read()
    except UnreadableFile as problem:
        raise ToolError(str(problem)) from None
    except (OSError, ValueError):
        raise ToolError(_("The image's file is missing from the storage.")) from None


def describe_images(images: list[Any], context: ToolContext) -> list[dict[str, Any]]:
    places, folders = places_of(images, context), media_library.folder_paths(context)
    described = []
    for image in images:
        used_in = places[image.pk][:PLACES_TOLD]
        context.record_read(image)
        for place in used_in:
            context.record_read(get_kinds()[place["kind"]].owner_model(pk=place["id"]))
        more = {
            "file_name": image.original_filename != image.label and image.original_filename,
            "folder": folders.get(image.folder_id),
            "caption": image.default_caption,
            "size": image.width and f"{image.width:.0f}x{image.height:.0f}",
            "private": not image.is_public,
            "url": image.is_public and image.url,
            "more_uses": len(places[image.pk]) - len(used_in),
        }
        named = {"id": image.pk, "name": image.label, "alt_text": image.default_alt_text or ""}
        described.append({**named, **filled(more), "used_in": used_in})
    return described
