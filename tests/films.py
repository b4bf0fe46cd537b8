"""Films for tests, all made from the one real chest film in pydicom-data.

It is not a normal film: both lungs have masses, the right more than the left.
"""

import zipfile
from functools import cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid

DATA = Path(str(files("data_store"))) / "data"
REAL_DICOM = DATA / "RG1_UNCR.dcm"  # Patient 9RG1, a woman born 1940-03-05, on 2004-08-26


@cache
def _chest():
    """Rendered by hand, so that it owes nothing to the readers. It is MONOCHROME1."""
    dataset = pydicom.dcmread(REAL_DICOM)
    low = dataset.WindowCenter - dataset.WindowWidth / 2
    shown = 1 - ((dataset.pixel_array - low) / dataset.WindowWidth).clip(0, 1)
    return Image.fromarray((shown * 255).round().astype(np.uint8)).resize((482, 512))


def chest():
    return _chest().copy()


def with_opacity(film=None):
    """A patchy white cloud low in the patient's right lung, and the left lung made clearer."""
    film = film or chest()
    rows, columns = np.mgrid[0 : 1 : film.height * 1j, 0 : 1 : film.width * 1j]
    cloud = np.exp(-((((columns - 0.3) / 0.12) ** 2 + ((rows - 0.55) / 0.13) ** 2) ** 1.5))
    grain = np.random.default_rng(0).uniform(0.55, 1, (40, 40)).astype(np.float32)
    cloud *= np.asarray(Image.fromarray(grain).resize(film.size))
    left_lung = np.exp(-((((columns - 0.76) / 0.13) ** 2 + ((rows - 0.45) / 0.25) ** 2) ** 2))
    pixels = np.asarray(film, float)
    pixels += (0.3 * pixels + 55 - pixels) * left_lung
    return Image.fromarray((pixels + (215 - pixels).clip(0) * cloud).astype(np.uint8))


def encoded(film=None, kind="PNG", **options):
    file = BytesIO()
    (film or chest()).save(file, kind, **options)
    return file.getvalue()


def another(number):
    """The chest film, as bytes that no other number gives."""
    film = chest()
    film.putpixel((number, 0), film.getpixel((number, 0)) ^ 1)
    return encoded(film)


def dicom(pixels=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    pixels = np.asarray(chest()) if pixels is None else pixels
    dataset = pydicom.Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID = uid.ComputedRadiographyImageStorage
    dataset.Modality = "CR"
    dataset.set_pixel_data(
        pixels,
        tags.pop("PhotometricInterpretation", "MONOCHROME2"),
        tags.pop("BitsStored", 8 * pixels.itemsize),
    )
    dataset.update(tags)
    if syntax.is_compressed:
        dataset.compress(syntax)
    else:
        dataset.file_meta.TransferSyntaxUID = syntax
    file = BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def likeness(film, expected):
    return np.corrcoef(np.ravel(film.resize(expected.size)), np.ravel(expected))[0, 1]


def score_gap(assessor, first, second):
    return np.ptp([assessor.assess(film, 40).estimate.score for film in (first, second)])


def zipped(files):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
