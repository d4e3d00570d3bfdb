"""Makes the rows that hold a conversation's files."""

from io import BytesIO

from PIL import Image

from aitools.attachments.documents import read_document, require_file_size
from aitools.attachments.photos import SIDE_FOR_MODELS, SIDE_FOR_PAGES, prepare_photo
from aitools.models import Upload


def document_upload(name: str, data: bytes) -> Upload:
    """Unsaved. Raises UnreadableFile."""
    document = read_document(name, data)
    text, html = document.text.encode(), document.html.encode()
    return Upload(name=name, media_type=Upload.TEXT, data=text, for_pages=html)


def photo_upload(name: str, data: bytes) -> Upload:
    """Unsaved. Raises UnreadableFile."""
    require_file_size(len(data))
    media_type, large = prepare_photo(data, SIDE_FOR_PAGES)
    if max(Image.open(BytesIO(large)).size) <= SIDE_FOR_MODELS:
        return Upload(name=name, media_type=media_type, data=large)
    return Upload(name=name, media_type=media_type, data=prepare_photo(large)[1], for_pages=large)
