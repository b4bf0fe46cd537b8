import struct
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from apps.studies.readers import UnusableFile, read_header, read_pixels
from tests.films import chest, encoded, score_gap


def difference(image, expected):
    return np.abs(np.asarray(image, float) - np.asarray(expected, float)).mean()


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("L", "JPEG", {"progressive": True}),
        ("RGB", "JPEG", {}),
        ("CMYK", "JPEG", {}),
        ("P", "PNG", {}),
        ("RGBA", "PNG", {}),
        ("L", "TIFF", {}),
        ("RGB", "BMP", {}),
        ("RGB", "WEBP", {}),
    ],
)
def test_each_format_gives_the_same_picture_and_score(assessor, mode, kind, options):
    data = encoded(chest().convert(mode), kind, **options)
    assert read_header(data).media_type == f"image/{kind.lower()}"
    assert difference(read_pixels(data), chest()) < 2
    assert score_gap(assessor, read_pixels(data), chest()) < 0.03


@pytest.mark.parametrize("channels", ["g", "ga", "ggg", "ggga"])
def test_twelve_bits_in_a_16_bit_png_are_neither_clipped_nor_dark(assessor, channels):
    grey = np.asarray(chest(), np.uint16) * 16
    planes = [grey if channel == "g" else np.full_like(grey, 65535) for channel in channels]
    film = read_pixels(imagecodecs.png_encode(np.dstack(planes).squeeze()))
    assert score_gap(assessor, film, chest()) < 0.03
    pixels = np.asarray(film)
    assert np.corrcoef(pixels.ravel(), np.ravel(chest()))[0, 1] > 0.999
    assert (pixels.min(), pixels.max()) == (0, 255)


def test_a_phones_orientation_tag_is_applied_and_no_tag_is_kept():
    exif = Image.Exif()
    exif[0x0112] = 6  # "Turn it clockwise to show it"
    film = read_pixels(encoded(chest().rotate(90, expand=True), "JPEG", exif=exif, comment="Ana"))
    assert difference(film, chest()) < 2
    assert b"Ana" not in encoded(film, "JPEG")


def claiming_size(width, height):
    png = encoded()
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def two_pages():
    file = BytesIO()
    chest().save(file, "TIFF", save_all=True, append_images=[chest()])
    return file.getvalue()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: b"", "empty_file"),
        (lambda: b"Dear colleague,", "unsupported_type"),
        (lambda: encoded(kind="GIF"), "unsupported_type"),
        (two_pages, "unsupported_type"),
        (lambda: encoded(chest().resize((199, 900))), "too_small"),
        (lambda: claiming_size(10_001, 10_000), "too_large"),
        (lambda: claiming_size(60_000, 60_000), "too_large"),
    ],
)
def test_a_file_that_is_no_film_is_refused_from_its_header(make, fault):
    with pytest.raises(UnusableFile) as refusal:
        read_header(make())
    assert refusal.value.fault == fault


def test_a_thumbnail_after_a_tiff_is_ignored():
    data = encoded(kind="TIFF", save_all=True, append_images=[chest().resize((60, 64))])
    assert difference(read_pixels(data), chest()) == 0


def test_a_heic_photo_is_refused_with_how_to_convert_it():
    with pytest.raises(UnusableFile, match=r"HEIC photo\. Save it as JPEG"):
        read_header(b"\0\0\0\x18ftypheic" + bytes(500))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "WEBP"])
def test_half_a_file_is_never_read_as_a_film(kind):
    data = encoded(kind=kind)
    with pytest.raises(UnusableFile):
        read_pixels(data[: len(data) // 2])
