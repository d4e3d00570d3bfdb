"""Stores an attached picture as filer's own upload would."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import models, transaction
from django.forms import modelform_factory
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _
from filer import settings as filer_settings
from filer.models import File
from filer.validation import validate_upload

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms import media_library
from aitools.cms.content.blocks import digest, stored_values
from aitools.cms.pictures import texts
from aitools.cms.pictures.base import PictureTool
from aitools.cms.pictures.usage import is_needed
from aitools.cms.tool_base import STRING, schema
from aitools.toolkit import Picture, attached_picture, resolve_reference


class AddImage(PictureTool):
    name = "add_image"
    description = _("Stores a picture of the chat in the media library.")
    prompt = (
        "Store an attached or generated picture in the media library. "
        "Plugins and posts then take it by its name."
    )
    parameters = schema(
        "attachment",
        attachment={"type": "string", "description": "The file's name"},
        folder=STRING,
        alt_text=STRING,
        caption=STRING,
    )
    permissions = ("filer.add_file",)
    needs_model = True
    takes_pictures = True
    # No page shows the picture until a draft that has it is published.
    is_backstage = True
    groups = ("Edit content",)
    activity_label = _("Adding the image…")
    done_label = _("Added the image")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        return preview(arguments, context)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        image = store(arguments, context)
        return {"id": image.pk, "name": image.label, "image": media_library.reference(image)}

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        [change] = changes
        _remove(change, context)


def preview(arguments: dict[str, Any], context: ToolContext) -> Change:
    picture = attached_picture(context, arguments["attachment"])
    return _change(new_image(arguments, context), picture)


def store(arguments: dict[str, Any], context: ToolContext) -> Any:
    """Records the change, and returns the image."""
    image = new_image(arguments, context)
    change = _change(image, attached_picture(context, arguments["attachment"]))
    image.save()
    stored = {
        "target": image,
        "url": image.get_admin_change_url(),
        "pictures_after": [media_library.thumbnail(image)],
        "undo_data": {"version": 1, "fingerprint": _fingerprint(image)},
    }
    context.record(replace(change, **stored))
    return image


def remove_unused(change: Change, context: ToolContext) -> None:
    """Takes `store` back, unless something speaks against that."""
    with suppress(Conflict, Denied):
        _remove(change, context)


def _remove(change: Change, context: ToolContext) -> None:
    image: Any = resolve_reference(change.target)
    if image is None:
        raise Conflict(_("The image has been deleted."))
    texts.require_editable(image, context)
    if _fingerprint(image) != change.undo_data["fingerprint"]:
        raise Conflict(_("“%s” has been changed since.") % image.label)
    if is_needed(image):
        raise Conflict(_("“%s” is in use, if only in an old version.") % image.label)
    # filer's own delete() removes the file at once, though a rollback may still follow.
    models.Model.delete(image)
    if not File.objects.filter(file=image.file.name, is_public=image.is_public).exists():
        transaction.on_commit(lambda: image.file.delete(save=False), robust=True)
    context.record(Change(label=change.label, target=change.target, before=change.after))


def new_image(arguments: dict[str, Any], context: ToolContext) -> Any:
    """Unsaved, and past filer's rights and validators."""
    picture = attached_picture(context, arguments["attachment"])
    name = arguments.get("folder", "").strip("/ ")
    folder = media_library.find_folder(name, context) if name else None
    if folder and not folder.has_add_children_permission(context.request):
        raise Denied(_("You may not add files to this folder."))
    given = {texts.COLUMNS[key]: text for key, text in texts.clean_texts(arguments).items() if text}
    if given and not texts.may_change_images(context.user):
        raise Denied(_("You may not change this image."))
    file = SimpleUploadedFile(picture.name, picture.data, picture.media_type)
    image = media_library.image_model()(
        folder=folder, owner=context.user, is_public=filer_settings.FILER_IS_PUBLIC_DEFAULT, **given
    )
    image.mime_type = picture.media_type
    form_class = modelform_factory(type(image), fields=("original_filename", "file"))
    files: MultiValueDict[str, Any] = MultiValueDict({"file": [file]})
    form = form_class({"original_filename": picture.name}, files, instance=image)
    if not form.is_valid():
        raise ToolError(" ".join(str(text) for errors in form.errors.values() for text in errors))
    validate_upload(picture.name, file, context.user, picture.media_type)
    return form.save(commit=False)


def _change(image: Any, picture: Picture) -> Change:
    facts = {
        _("Folder"): str(image.logical_folder.pretty_logical_path) if image.folder else "",
        **{texts.LABELS[name]: getattr(image, column) for name, column in texts.COLUMNS.items()},
    }
    lines = [image.label, *(f"{label}: {text}" for label, text in facts.items() if text)]
    return Change(
        label=_("New image: %s") % image.label,
        target=image.folder,
        after="\n".join(lines),
        live=True,
        note=_("Anyone who knows its address can open it.") if image.is_public else "",
        basis=hashlib.sha256(picture.data).hexdigest(),
        pictures_after=[picture.url],
    )


def _fingerprint(image: Any) -> str:
    stored = type(image).objects.get(pk=image.pk)
    # filer fills in the date by itself.
    values = stored_values(stored, without=["date_taken"])
    return digest({name: value or None for name, value in values.items()})
