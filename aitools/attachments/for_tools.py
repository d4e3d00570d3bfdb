"""How a tool gets at the files of its conversation, and adds pictures to it."""

import csv
from dataclasses import dataclass
from pathlib import PurePath
from unicodedata import normalize

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from aitools.attachments.errors import UnreadableFile
from aitools.attachments.markup import clean_html, text_html
from aitools.attachments.photos import prepare_photo
from aitools.attachments.uploads import photo_upload
from aitools.exceptions import ToolError
from aitools.models import Message, Upload
from aitools.providers import get_provider
from aitools.tools.context import ToolContext

_NAMES_TOLD = 20


@dataclass(frozen=True, kw_only=True)
class Picture:
    """Upright, without metadata, and in the size for a page."""

    id: int
    name: str
    """Its suffix fits the media type, which a HEIC photo's own would not."""
    media_type: str
    data: bytes
    url: str
    """Where the conversation's user can see it."""


def attached_text(context: ToolContext, name: str) -> str:
    """A document as the model reads it. Raises ToolError, as all of these do."""
    return bytes(_find(context, name, is_picture=False).data).decode()


def attached_html(context: ToolContext, name: str) -> str:
    """A document as clean HTML, with its headings, lists, tables and links."""
    upload = _find(context, name, is_picture=False)
    if upload.for_pages:
        return clean_html(bytes(upload.for_pages).decode())
    try:
        return clean_html(text_html(upload.name, bytes(upload.data).decode()))
    except csv.Error:
        raise ToolError(_("“%s” cannot be read as a table.") % upload.name) from None


def attached_picture(context: ToolContext, name: str) -> Picture:
    return _picture(_find(context, name, is_picture=True))


def attach_picture(context: ToolContext, name: str, data: bytes) -> Picture:
    """Add a picture to the conversation, under a name that no other file of it has."""
    message = _current_step(context)
    try:
        upload = photo_upload(name, data)
    except UnreadableFile as problem:
        raise ToolError(str(problem)) from None
    taken = {_stem(other) for other in _attachments(context).values_list("name", flat=True)}
    stem = PurePath(name).stem
    stems = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    free = next(each for each in stems if _folded(each) not in taken)
    upload.message, upload.name = message, free + _suffix_for(upload.media_type)
    upload.save()
    return _picture(upload)


def show_picture(context: ToolContext, name: str, data: bytes) -> None:
    """Let the model see a picture along with the call's result. It becomes no attachment."""
    message = _current_step(context)
    if not get_provider(context.agent.provider if context.agent else "").takes_images:
        raise ToolError(_("This agent's model does not take images."))
    try:
        media_type, scaled = prepare_photo(data)
    except UnreadableFile as problem:
        raise ToolError(str(problem)) from None
    message.uploads.create(name=name, media_type=media_type, data=scaled, is_attachment=False)


def _current_step(context: ToolContext) -> Message:
    if not (context.run and context.run.uses_model and (step := context.run.messages.last())):
        raise ToolError(_("This works only in a chat."))
    return step


def _attachments(context: ToolContext) -> QuerySet[Upload]:
    if not context.conversation:
        return Upload.objects.none()
    return Upload.objects.filter(message__conversation=context.conversation, is_attachment=True)


def _find(context: ToolContext, name: str, *, is_picture: bool) -> Upload:
    """The newest of that name. A name without its suffix will do if only one file has it."""
    names = dict(_attachments(context).values_list("pk", "name"))
    found = [pk for pk, other in names.items() if _folded(other) == _folded(name)]
    if not found:
        found = [pk for pk, other in names.items() if _stem(other) in (_folded(name), _stem(name))]
    if len({_folded(names[pk]) for pk in found}) != 1:
        known = list(dict.fromkeys(names.values()))[-_NAMES_TOLD:]
        raise ToolError(_("No file “%s” is attached to this chat.") % name, attachments=known)
    upload = Upload.objects.get(pk=found[-1])
    if is_picture and not upload.is_picture:
        raise ToolError(_("“%s” is a document, not a picture.") % upload.name)
    if upload.is_picture and not is_picture:
        raise ToolError(_("“%s” is a picture, not a document.") % upload.name)
    return upload


def _picture(upload: Upload) -> Picture:
    media_type, data = upload.media_type, bytes(upload.for_pages or upload.data)
    return Picture(
        id=upload.pk,
        name=PurePath(upload.name).stem + _suffix_for(media_type),
        media_type=media_type,
        data=data,
        url=reverse("admin:aitools_chat_upload", args=[upload.pk]),
    )


def _suffix_for(media_type: str) -> str:
    return "." + media_type.removeprefix("image/").replace("jpeg", "jpg")


def _folded(name: str) -> str:
    # macOS spells an umlaut in a file's name as two characters, and a model as one.
    return normalize("NFKC", name).strip().casefold()


def _stem(name: str) -> str:
    return PurePath(_folded(name)).stem
