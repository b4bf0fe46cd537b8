"""Reads ordinary image files."""

import warnings
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from . import levels
from .archives import is_zip
from .header import Header
from .refusals import MAX_PIXELS, FileFault, UnusableFile, check_not_large, too_many_pixels
from .wording import _

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # `_open` refuses it instead.


def read_header(data: bytes) -> Header:
    picture = _open(data)
    # Phones save a JPEG with a second, hidden picture, which Pillow calls MPO.
    kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()
    return Header(f"image/{kind}", kind, picture.width, picture.height)


def read_pixels(data: bytes) -> Image.Image:
    picture = _open(data)
    picture.load()
    if _is_deep_colour_png(data):
        import imagecodecs

        channels = imagecodecs.png_decode(data)
        grey = channels[..., 0] if channels.shape[2] < 3 else channels[..., :3].mean(axis=2)
        info, picture = picture.info, Image.fromarray(grey.astype(np.uint16))
        picture.info = info
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith(("I", "F")):  # convert("L") would clip these to white.
        pixels = np.asarray(picture)
        return Image.fromarray(levels.to_8_bits(pixels, *levels.used_range(levels.sample(pixels))))
    if picture.has_transparency_data:
        backdrop = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(backdrop, picture.convert("RGBA"))
    film = picture.convert("L")
    film.info.clear()  # Or EXIF data and colour profiles would follow the pixels into copies.
    return film


def might_crash(data: bytes) -> bool:
    """JPEG and PNG go through the best-tested decoders there are, and are the common case."""
    return _open(data).format in ("TIFF", "WEBP") or _is_deep_colour_png(data)


def _open(data: bytes) -> Image.Image:
    try:
        picture = Image.open(BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        raise UnusableFile(FileFault.UNSUPPORTED, _advice(data)) from None
    except Image.DecompressionBombError:
        raise too_many_pixels() from None
    check_not_large(picture.width, picture.height)
    if picture.format != "MPO" and _has_several_images(picture):
        raise UnusableFile(
            FileFault.UNSUPPORTED, _("The file holds several images. Send one film in each file.")
        )
    return picture


def _has_several_images(picture: Image.Image) -> bool:
    """A scanner's TIFF can have a thumbnail as its second page."""
    if not getattr(picture, "is_animated", False):
        return False
    width, pages = picture.width, getattr(picture, "n_frames", 0)
    if picture.format != "TIFF" or pages > 2:
        return True
    picture.seek(1)
    is_thumbnail = picture.width <= width / 4
    picture.seek(0)
    return not is_thumbnail


def _is_deep_colour_png(data: bytes) -> bool:
    """Pillow keeps only the high byte of these, which of 12-bit data is nearly nothing."""
    return data.startswith(b"\x89PNG") and data[24] == 16 and data[25] != 0


def _advice(data: bytes) -> str:
    if data[4:8] == b"ftyp" and data[8:12] in (b"heic", b"heix", b"mif1", b"msf1"):
        return _(
            "The file is a HEIC photo. Save it as JPEG and send that. On an iPhone, Settings, "
            "Camera, Formats, Most Compatible makes the camera take JPEGs."
        )
    if is_zip(data):
        return _("The file is a ZIP or an office document, not one film. Use Import for a ZIP.")
    return _(
        "The file is not an image that PulmoScan can read. "
        "Send DICOM, JPEG, PNG, TIFF, BMP or WebP."
    )
