"""Which files a message takes."""

from collections.abc import Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from aitools.attachments.documents import MAX_FILE_BYTES, require_file_size
from aitools.attachments.errors import UnreadableFile
from aitools.attachments.photos import is_photo
from aitools.attachments.uploads import document_upload, photo_upload
from aitools.exceptions import Refused
from aitools.models import Upload
from aitools.text import storable

MAX_FILES = 4


def upload_limits() -> dict[str, Any]:
    text = _("Attach up to %(count)d files of up to %(size)s each: documents, text or images.")
    return {
        "count": MAX_FILES,
        "size": MAX_FILE_BYTES,
        "text": text % {"count": MAX_FILES, "size": filesizeformat(MAX_FILE_BYTES)},
        "no_images": _("This agent's model does not take images."),
    }


def read_uploads(files: Sequence[UploadedFile], *, takes_images: bool) -> list[Upload]:
    """Unsaved rows for the files, or Refused."""
    if len(files) > MAX_FILES:
        raise Refused(upload_limits()["text"])
    uploads: list[Upload] = []
    for file in files:
        name = _unique(storable(file.name), [upload.name for upload in uploads])
        try:
            uploads.append(_read(name, file, takes_images))
        except UnreadableFile as problem:
            message = _("“%(name)s” cannot be attached.") % {"name": name}
            raise Refused(f"{message} {problem}") from None
    return uploads


def _unique(name: str, taken: list[str]) -> str:
    """Tools find a file by its name, and browsers call every pasted picture image.png."""
    return _unique(f"{len(taken) + 1}-{name[-240:]}", taken) if name in taken else name


def _read(name: str, file: UploadedFile, takes_images: bool) -> Upload:
    require_file_size(file.size or 0)
    if is_photo(name, file.content_type):
        if not takes_images:
            raise UnreadableFile(upload_limits()["no_images"])
        return photo_upload(name, file.read())
    upload = document_upload(name, file.read())
    if not bytes(upload.data).strip():
        raise UnreadableFile(_("It holds no text."))
    return upload
