from io import BytesIO

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from aitools.attachments.errors import UnreadableFile
from aitools.attachments.photos import SIDE_FOR_MODELS, prepare_photo


def saved(image, format, **options):
    image.save(output := BytesIO(), format, **options)
    return output.getvalue()


def opened(data):
    return Image.open(BytesIO(prepare_photo(data)[1]))


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG"])
@pytest.mark.parametrize("width", [40, 2000])
def test_a_photo_comes_out_small_upright_and_without_metadata(format, width):
    photo = Image.new("RGB", (width, width // 2), "blue")
    photo.paste("red", (0, 0, width // 2, width // 2))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Private"
    data = saved(photo, format, exif=exif, comment=b"Private", xmp=b"Private")
    result = opened(data)
    assert result.height == min(width, SIDE_FOR_MODELS) == result.width * 2
    assert result.getpixel((2, 2))[0] > 200
    assert b"Private" not in prepare_photo(data)[1]


def test_a_png_loses_its_text_and_keeps_its_transparency():
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Private")
    result = opened(saved(Image.new("RGBA", (9, 9)), "PNG", pnginfo=text))
    assert (result.text, result.getpixel((0, 0))[3]) == ({}, 0)


@pytest.mark.parametrize(
    ("mode", "format"), [("CMYK", "JPEG"), ("L", "JPEG"), ("P", "GIF"), ("1", "PNG"), ("LA", "PNG")]
)
def test_other_colour_modes(mode, format):
    assert opened(saved(Image.new(mode, (1600, 16)), format)).width == SIDE_FOR_MODELS


def test_what_is_no_image_or_too_large_is_refused_with_the_reason():
    whole = saved(Image.effect_noise((99, 99), 50), "JPEG")
    for data in (b"words", whole[:999], saved(Image.new("RGB", (9, 9)), "TIFF")):
        with pytest.raises(UnreadableFile, match="damaged"):
            prepare_photo(data)
    with pytest.raises(UnreadableFile, match="50 megapixels"):
        prepare_photo(saved(Image.new("1", (8000, 8000)), "PNG"))
