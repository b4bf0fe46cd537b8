"""DCMTK makes each form of the real film, and renders what it should look like."""

import subprocess

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageOps
from pydicom import Dataset
from pydicom.encaps import encapsulate, generate_frames

from apps.studies.readers import UnusableFile, read_pixels
from tests.films import DATA, REAL_DICOM, chest, score_gap


def dcmtk(*command):
    subprocess.run(command, check=True, capture_output=True)


def rendered(path, tmp_path, *voi):
    dcmtk("dcmj2pnm", *voi, "--write-png", path, tmp_path / "expected.png")
    return Image.open(tmp_path / "expected.png").convert("L")


def assert_alike(assessor, path, expected):
    """Ours is stretched to the greys that the film uses, so compare after that."""
    film = read_pixels(path.read_bytes())
    ours, theirs = (np.asarray(ImageOps.autocontrast(f, cutoff=1), float) for f in (film, expected))
    assert np.abs(ours - theirs).mean() < 2
    assert score_gap(assessor, film, expected) < 0.03


def table(values, first=0):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(values), first, 12])
    item.add_new("LUTData", "OW", np.rint(values).astype("<u2").tobytes())
    return [item]


@pytest.fixture
def source():
    """A quarter of the real film's size, in 12 bits. It is MONOCHROME1."""
    dataset = pydicom.dcmread(REAL_DICOM)
    pixels = dataset.pixel_array[:1952, :1840].reshape(488, 4, 460, 4).mean(axis=(1, 3)) / 8
    dataset.set_pixel_data(pixels.astype(np.uint16), "MONOCHROME1", 12)
    dataset.WindowCenter, dataset.WindowWidth = 1875, 3750
    return dataset


ENCODINGS = {
    "implicit": ["dcmconv", "+ti"],
    "big endian": ["dcmconv", "+tb"],
    "deflated": ["dcmconv", "+td"],
    "no preamble, implicit": ["dcmconv", "-F", "+ti"],
    "no preamble, explicit": ["dcmconv", "-F", "+te"],
    "RLE": ["dcmcrle"],
    "JPEG, 8 bits": ["dcmcjpeg", "+eb", "+Wi", "1"],
    "JPEG, 12 bits": ["dcmcjpeg", "+ee"],
    "lossless JPEG": ["dcmcjpeg", "+el", "+sv", "6"],
    "lossless JPEG, first order": ["dcmcjpeg", "+e1"],
    "lossless JPEG in fragments": ["dcmcjpeg", "+e1", "+fs", "16"],
    "JPEG-LS": ["dcmcjpls", "+el"],
    "JPEG-LS, near lossless": ["dcmcjpls", "+en"],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(assessor, source, tmp_path, encoding):
    source.save_as(tmp_path / "source")
    dcmtk(*ENCODINGS[encoding], tmp_path / "source", tmp_path / "film")
    assert_alike(assessor, tmp_path / "film", rendered(tmp_path / "source", tmp_path, "+Wi", "1"))


def test_jpeg_2000(assessor, tmp_path):
    assert_alike(
        assessor, DATA / "RG1_J2KI.dcm", rendered(DATA / "RG1_UNCI.dcm", tmp_path, "+Wi", "1")
    )


def signed(dataset):
    dataset.set_pixel_data(dataset.pixel_array.astype(np.int16) - 2048, "MONOCHROME1", 12)
    dataset.WindowCenter -= 2048


def monochrome2(dataset):
    dataset.set_pixel_data(4095 - dataset.pixel_array, "MONOCHROME2", 12)
    dataset.WindowCenter = 4095 - dataset.WindowCenter


def overlay_in_the_high_bits(dataset):
    pixels = dataset.pixel_array.copy()
    pixels[::7] |= 0x8000
    dataset.PixelData = pixels.tobytes()


CURVE = 4095 * np.linspace(0, 1, 4096) ** 1.4
WINDOW, LUT = ["+Wi", "1"], ["+Wl", "1"]
GREY_PIPELINES = {
    "signed": (signed, WINDOW),
    "MONOCHROME2": (monochrome2, WINDOW),
    "high bits": (overlay_in_the_high_bits, WINDOW),
    "rescale": ({"RescaleSlope": 0.5, "RescaleIntercept": 900, "WindowWidth": 1700}, WINDOW),
    "modality LUT": ({"ModalityLUTSequence": table(CURVE), "WindowCenter": 1500}, WINDOW),
    "VOI LUT": ({"VOILUTSequence": table(CURVE)}, LUT),
    "VOI LUT that starts late": ({"VOILUTSequence": table(CURVE[::2], first=200)}, LUT),
    "narrow window": ({"WindowCenter": 1200, "WindowWidth": 1900}, WINDOW),
    "sigmoid": ({"VOILUTFunction": "SIGMOID", "WindowCenter": 1200, "WindowWidth": 2500}, WINDOW),
    "first window useless": ({"WindowCenter": [5, 1875], "WindowWidth": [4, 3750]}, ["+Wi", "2"]),
    "INVERSE as well": ({"PresentationLUTShape": "INVERSE"}, WINDOW),
}


@pytest.mark.parametrize("compress", [["dcmconv"], ["dcmcjpeg", "+e1"]], ids=["plain", "lossless"])
@pytest.mark.parametrize("pipeline", GREY_PIPELINES)
def test_grey_pipelines(assessor, source, tmp_path, pipeline, compress):
    change, voi = GREY_PIPELINES[pipeline]
    change(source) if callable(change) else source.update(change)
    source.save_as(tmp_path / "source")
    dcmtk(*compress, tmp_path / "source", tmp_path / "film")
    assert_alike(assessor, tmp_path / "film", rendered(tmp_path / "source", tmp_path, *voi))


@pytest.mark.parametrize(
    "convert",
    [["dcmconv"], ["dcmcrle"], ["dcmcjpls"], *(["dcmcjpeg", e] for e in ("+e1", "+eb", "+ee"))],
    ids=" ".join,
)
def test_a_secondary_capture_in_colour(assessor, tmp_path, convert):
    chest().convert("RGB").save(tmp_path / "scan.bmp")
    dcmtk("img2dcm", "-i", "BMP", tmp_path / "scan.bmp", tmp_path / "source")
    dcmtk(*convert, tmp_path / "source", tmp_path / "film")
    film = read_pixels((tmp_path / "film").read_bytes())
    assert np.abs(np.asarray(film, float) - np.asarray(chest())).mean() < 2
    assert score_gap(assessor, film, chest()) < 0.03


@pytest.mark.parametrize("encoding", ["RLE", "JPEG, 8 bits", "lossless JPEG", "JPEG-LS"])
def test_a_compressed_frame_cut_short_is_never_read_as_a_film(source, tmp_path, encoding):
    source.save_as(tmp_path / "source")
    dcmtk(*ENCODINGS[encoding], tmp_path / "source", tmp_path / "film")
    dataset = pydicom.dcmread(tmp_path / "film")
    (frame,) = generate_frames(dataset.PixelData, number_of_frames=1)
    dataset.PixelData = encapsulate([frame[: len(frame) * 3 // 4]])
    dataset.save_as(tmp_path / "film")
    with pytest.raises(UnusableFile, match="damaged"):
        read_pixels((tmp_path / "film").read_bytes())
