"""Makes a picture fit to store and to send: small, upright and without metadata."""

from io import BytesIO
from pathlib import PurePath

from django.utils.translation import gettext as _
from PIL import Image, ImageOps

from aitools.attachments.errors import UnreadableFile, require_extra

# Providers scale larger ones down to about this themselves.
SIDE_FOR_MODELS = 1568
# Enough for a picture across a large screen.
SIDE_FOR_PAGES = 2560
MAX_MEGAPIXELS = 50
# None of them can hold a script.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".heic", ".heif")
_MEDIA_TYPES = tuple(f"image/{suffix[1:]}" for suffix in _SUFFIXES)
# What a PNG may say of itself and still be kept byte for byte.
_ABOUT_PIXELS = {"dpi", "gamma", "srgb", "transparency"}


def is_photo(name: str, media_type: str | None) -> bool:
    """The name counts too, as browsers on Windows know no media type for HEIC."""
    return media_type in _MEDIA_TYPES or PurePath(name).suffix.lower() in _SUFFIXES


def prepare_photo(data: bytes, longest_side: int = SIDE_FOR_MODELS) -> tuple[str, bytes]:
    """The media type and the bytes. Of an animation, the first frame is kept."""
    try:
        with Image.open(BytesIO(data), formats=_formats_for(data)) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
                raise Image.DecompressionBombError
            if _is_ready(image, longest_side):
                return "image/png", data
            return _scaled(image, longest_side)
    except Image.DecompressionBombError:
        raise UnreadableFile(_("It has more than %d megapixels.") % MAX_MEGAPIXELS) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise UnreadableFile(_("It is damaged, or is not an image.")) from None


def _formats_for(data: bytes) -> tuple[str, ...]:
    if data[4:8] != b"ftyp":
        return _FORMATS
    require_extra("pillow_heif")
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return ("HEIF",)


def _is_ready(image: Image.Image, longest_side: int) -> bool:
    if image.format != "PNG" or max(image.size) > longest_side:
        return False
    # Text chunks may follow the pixels.
    image.load()
    return image.info.keys() <= _ABOUT_PIXELS


def _scaled(source: Image.Image, longest_side: int) -> tuple[str, bytes]:
    # PNG keeps the lettering of a screenshot sharp, and transparency.
    is_transparent = source.has_transparency_data
    format = "PNG" if is_transparent or source.format in ("PNG", "GIF") else "JPEG"
    # Without its colour profile, a phone's photo looks dull.
    profile = source.info.get("icc_profile") if source.mode in ("RGB", "RGBA") else None
    source.draft("RGB", (longest_side, longest_side))
    image = ImageOps.exif_transpose(source).convert("RGBA" if is_transparent else "RGB")
    image.thumbnail((longest_side, longest_side))
    image.info.clear()
    image.save(output := BytesIO(), format, quality=85, icc_profile=profile)
    return f"image/{format.lower()}", output.getvalue()
