"""Turns stored pixel values into the picture that a viewer shows (PS3.4 N.2)."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi, pixel_array
from pydicom.pixels.processing import apply_windowing

from .. import levels
from ..refusals import check_not_large
from . import jpeg
from .attributes import numbers, text

# Named, so that the picture doesn't depend on which other plugins happen to be installed.
jpeg.register()
DECODERS = {
    uid.JPEGBaseline8Bit: "pillow",
    **dict.fromkeys(jpeg.SYNTAXES, jpeg.NAME),
    uid.RLELossless: "pydicom",
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "pyjpegls"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "pylibjpeg"),
}

# PS3.3 C.7.6.1.1.1: where rows and columns run. A film is shown with rows to the patient's left
# and columns to the feet, which is what lets the heat map name the patient's side.
TO_STANDARD_ORIENTATION = {
    "RF": Image.Transpose.FLIP_LEFT_RIGHT,
    "LH": Image.Transpose.FLIP_TOP_BOTTOM,
    "RH": Image.Transpose.ROTATE_180,
    "FL": Image.Transpose.TRANSPOSE,
    "HR": Image.Transpose.TRANSVERSE,
    "FR": Image.Transpose.ROTATE_270,
    "HL": Image.Transpose.ROTATE_90,
}
MALFORMED = (ValueError, TypeError, IndexError, AttributeError)


def render(dataset: Dataset) -> Image.Image:
    decoder = DECODERS.get(dataset.file_meta.TransferSyntaxUID, "")
    pixels = pixel_array(dataset, decoding_plugin=decoder, index=0)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    if pixels.ndim == 3:
        colours = levels.to_8_bits(pixels[..., :3], 0, max(255, int(pixels.max())))
        film = Image.fromarray(colours).convert("L")
    else:
        film = _grey(dataset, pixels)
    return _oriented(dataset, _with_square_pixels(dataset, film))


def _grey(dataset: Dataset, pixels: NDArray) -> Image.Image:
    """Works out the grey of each stored value once, and looks every pixel up in that table."""
    lowest, highest = int(pixels.min()), int(pixels.max())
    if highest - lowest > 2**16:
        raise ValueError("More than 16 bits of grey")
    stored = np.arange(lowest, highest + 1).astype(pixels.dtype)
    padding = _is_padding(dataset, stored)
    seen = levels.sample(pixels).ravel().astype(np.int32) - lowest
    seen = seen[~padding[seen]] if not padding[seen].all() else seen

    table = _grey_table(dataset, _modality_values(dataset, stored), seen)
    # MONOCHROME1 and an INVERSE shape say the same thing (PS3.3 C.8.11.3.1.2): invert once.
    inverted = (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or text(dataset, "PresentationLUTShape") == "INVERSE"
    )
    table[padding] = 255 if inverted else 0
    film = Image.fromarray(table[(pixels - pixels.dtype.type(lowest)).view(f"u{pixels.itemsize}")])
    return ImageOps.invert(film) if inverted else film


def _modality_values(dataset: Dataset, stored: NDArray) -> NDArray:
    """PS3.3 C.11.1. A malformed LUT or rescale is taken out, since windowing would trip on it."""
    slope, intercept = numbers(dataset, "RescaleSlope"), numbers(dataset, "RescaleIntercept")
    dataset.pop("RescaleSlope", None)
    dataset.pop("RescaleIntercept", None)
    with suppress(*MALFORMED):
        lut = dataset.ModalityLUTSequence[0]
        if lut.LUTDescriptor[2] != 8:  # Writers give 10 or 12 for entries stored in 16 bits.
            lut.LUTDescriptor = [*lut.LUTDescriptor[:2], 16]
        return apply_modality_lut(stored, dataset)
    dataset.pop("ModalityLUTSequence", None)
    if not slope or slope[0] == 0 or (slope[0] == 1 and not any(intercept)):
        return stored
    return stored * slope[0] + sum(intercept[:1])


def _grey_table(dataset: Dataset, values: NDArray, seen: NDArray) -> NDArray[np.uint8]:
    """The first of the file's own windows that shows the film; failing that, its used range."""
    for shown in _voi_outputs(dataset, values):
        table = levels.to_8_bits(shown, shown.min(), shown.max())
        greys = table[seen]
        if np.mean((greys > 0) & (greys < 255)) > 0.4 and len(np.unique(greys)) >= 64:
            return table
    if dataset.BitsStored == 8 and values.dtype == np.uint8:
        return values.copy()
    return levels.to_8_bits(values, *levels.used_range(values[seen]))


def _voi_outputs(dataset: Dataset, values: NDArray) -> Iterator[NDArray]:
    """PS3.3 C.11.2: the values under each VOI LUT, then each window, skipping malformed ones."""
    for index in range(len(dataset.get("VOILUTSequence") or [])):
        with suppress(*MALFORMED):
            yield apply_voi(np.rint(values).astype(np.int64), dataset, index)
    for index in range(len(numbers(dataset, "WindowCenter"))):
        with suppress(*MALFORMED):
            yield apply_windowing(values, dataset, index)


def _is_padding(dataset: Dataset, stored: NDArray) -> NDArray[np.bool_]:
    """PS3.3 C.7.5.1.1.2: values that fill the frame outside the exposure."""
    ends = numbers(dataset, "PixelPaddingValue") + numbers(dataset, "PixelPaddingRangeLimit")
    if not ends:
        return np.zeros(stored.shape, bool)
    return (stored >= min(ends)) & (stored <= max(ends))


def _with_square_pixels(dataset: Dataset, film: Image.Image) -> Image.Image:
    """PS3.3 10.7.1.3 and C.7.6.3.1.7: each of these gives a pixel's height, then its width."""
    for keyword in ("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio"):
        match numbers(dataset, keyword):
            case [tall, wide] if wide > 0 and 0.25 <= tall / wide <= 4:
                size = (film.width, round(film.height * tall / wide))
                check_not_large(*size)
                return film if size == film.size else film.resize(size)
    return film


def _oriented(dataset: Dataset, film: Image.Image) -> Image.Image:
    directions = "".join(part[:1] for part in text(dataset, "PatientOrientation").split("\\"))
    move = TO_STANDARD_ORIENTATION.get(directions)
    return film if move is None else film.transpose(move)
