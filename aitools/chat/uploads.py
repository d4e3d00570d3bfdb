"""Which files a message takes."""

from collections.abc import Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from aitools.exceptions import Refused
from aitools.models import Upload
from aitools.text import storable

MAX_FILES = 4
MAX_IMAGE_BYTES = 4 * 1024 * 1024
MAX_TEXT_BYTES = 100 * 1024
# What the providers take. None of them can hold a script.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")


def upload_limits() -> dict[str, Any]:
    text = _(
        "Attach up to %(count)d files: images (PNG, JPEG, WebP, GIF) of up to %(image)s, "
        "and UTF-8 text of up to %(text)s."
    )
    sizes = {"image": filesizeformat(MAX_IMAGE_BYTES), "text": filesizeformat(MAX_TEXT_BYTES)}
    return {
        "count": MAX_FILES,
        "image_size": MAX_IMAGE_BYTES,
        "text_size": MAX_TEXT_BYTES,
        "text": text % {"count": MAX_FILES, **sizes},
        "no_images": _("This agent's model does not take images."),
    }


def read_uploads(files: Sequence[UploadedFile], *, takes_images: bool) -> list[Upload]:
    """Unsaved rows for the files, or Refused."""
    if len(files) > MAX_FILES:
        raise Refused(upload_limits()["text"])
    return [_read(file, takes_images) for file in files]


def _read(file: UploadedFile, takes_images: bool) -> Upload:
    name = storable(file.name)
    is_image = file.content_type in IMAGE_TYPES
    if is_image and not takes_images:
        raise Refused(upload_limits()["no_images"])
    if not file.size or file.size > (MAX_IMAGE_BYTES if is_image else MAX_TEXT_BYTES):
        raise _not_taken(name)
    if is_image:
        return Upload(name=name, media_type=str(file.content_type), data=file.read())
    try:
        text = file.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _not_taken(name) from None
    return Upload(name=name, media_type="text/plain", data=storable(text).encode())


def _not_taken(name: str) -> Refused:
    message = _("“%(name)s” cannot be attached.") % {"name": name}
    return Refused(f"{message} {upload_limits()['text']}")
