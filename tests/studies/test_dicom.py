import csv
from datetime import date

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, uid

from apps.studies.readers import Identity, UnusableFile, read_header, read_pixels
from apps.studies.readers.dicom import parsing
from tests.films import DATA, REAL_DICOM, chest, dicom, likeness, score_gap

GREY = np.asarray(chest())
TWELVE_BITS = GREY.astype(np.uint16) * 16
WINDOW = {"BitsStored": 12, "WindowCenter": 2048, "WindowWidth": 4096}


FORMS = {
    "implicit": lambda: dicom(syntax=uid.ImplicitVRLittleEndian),
    "deflated": lambda: dicom(syntax=uid.DeflatedExplicitVRLittleEndian),
    "RLE": lambda: dicom(syntax=uid.RLELossless),
    "JPEG-LS": lambda: dicom(TWELVE_BITS, uid.JPEGLSLossless, **WINDOW),
    "JPEG 2000": lambda: dicom(TWELVE_BITS, uid.JPEG2000Lossless, **WINDOW),
    "no preamble": lambda: dicom()[132:],
    "RGB": lambda: dicom(np.dstack([GREY] * 3), PhotometricInterpretation="RGB"),
    "signed": lambda: dicom((GREY.astype(np.int32) * 256 - 32768).astype(np.int16)),
    "rescaled": lambda: dicom(
        TWELVE_BITS, RescaleSlope=2, RescaleIntercept=-1000, WindowCenter=3096, WindowWidth=8192
    ),
    "useless window": lambda: dicom(TWELVE_BITS, WindowCenter=10, WindowWidth=4),
    "window of no width": lambda: dicom(TWELVE_BITS, WindowCenter=0, WindowWidth=0),
    "second window": lambda: dicom(TWELVE_BITS, WindowCenter=[10, 2048], WindowWidth=[4, 4096]),
    "empty rescale": lambda: dicom(TWELVE_BITS, RescaleSlope=None, RescaleIntercept=None, **WINDOW),
    "slope of zero": lambda: dicom(TWELVE_BITS, RescaleSlope=0, RescaleIntercept=0, **WINDOW),
    "decimal comma": lambda: dicom(RescaleSlope="1.000", RescaleIntercept=0).replace(
        b"1.000", b"1,000"
    ),
    "empty modality LUT": lambda: dicom(ModalityLUTSequence=[Dataset()]),
    "one frame, oddly written": lambda: dicom(NumberOfFrames="0001").replace(b"0001", b"1.0 "),
    "INVERSE": lambda: dicom(255 - GREY, PresentationLUTShape="INVERSE"),
    "malformed tags": lambda: dicom(
        TWELVE_BITS, WindowCenter=2048, PixelSpacing=[0, 0], PatientOrientation="?", StudyDate="x"
    ).replace(b"2048.0", b"middle"),
    "MONOCHROME1": lambda: dicom(255 - GREY, PhotometricInterpretation="MONOCHROME1"),
    "MONOCHROME1 and INVERSE": lambda: dicom(
        255 - GREY, PhotometricInterpretation="MONOCHROME1", PresentationLUTShape="INVERSE"
    ),
    "mirrored": lambda: dicom(GREY[:, ::-1].copy(), PatientOrientation=["R", "F"]),
    # Turned anticlockwise, the patient's left is up and their feet are to the right.
    "turned left": lambda: dicom(np.rot90(GREY).copy(), PatientOrientation=["F", "R"]),
    "turned right": lambda: dicom(np.rot90(GREY, -1).copy(), PatientOrientation=["H", "L"]),
    "tall pixels": lambda: dicom(GREY[::2].copy(), ImagerPixelSpacing=[0.4, 0.2]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_picture_and_score(assessor, form):
    film = read_pixels(FORMS[form]())
    assert film.size == chest().size
    assert likeness(film, chest()) > 0.995
    assert score_gap(assessor, film, chest()) < 0.03


def test_padding_doesnt_set_the_range(assessor):
    padded = np.pad(GREY.astype(np.int16) * 4, 100, constant_values=-30000)
    film = read_pixels(dicom(padded, PixelPaddingValue=-30000))
    assert np.ptp(np.asarray(film)[100:-100, 100:-100]) == 255
    assert score_gap(assessor, film, chest()) < 0.03


def test_a_real_compressed_film_is_read():
    assert likeness(read_pixels((DATA / "RG1_J2KI.dcm").read_bytes()), chest()) > 0.995


def test_a_real_header_gives_the_patient_and_the_exposure():
    header = read_header(REAL_DICOM.read_bytes())
    assert header.identity == Identity("9RG1", "CompressedSamples, RG1", date(1940, 3, 5), "F")
    assert (header.taken_on, header.view, header.age_at_exposure(date(2030, 1, 1))) == (
        date(2004, 8, 26),
        "PA",
        64,
    )


@pytest.mark.parametrize(
    ("written", "years"), [("045Y", 45), ("018M", 1.5), ("51", 51), ("000Y", None), ("old", None)]
)
def test_ages(written, years):
    assert read_header(dicom(PatientAge=written)).age == years


@pytest.mark.parametrize("written", ["19000101", "19010101", "20241350", "unknown"])
def test_a_placeholder_or_malformed_date_is_missing(written):
    assert read_header(dicom(PatientBirthDate=written)).identity.birth_date is None


@pytest.mark.parametrize(
    ("charset", "name"),
    [
        ("ISO_IR 100", "Buc, Jérôme"),
        ("ISO_IR 144", "Петров, Иван"),
        ("ISO_IR 127", "قباني, نزار"),
        ("GB18030", "王, 小东"),
        (["", "ISO 2022 IR 87"], "山田, 太郎"),
    ],
)
def test_names_in_each_character_set(charset, name):
    data = dicom(SpecificCharacterSet=charset, PatientName=name.replace(", ", "^"))
    assert read_header(data).identity.name == name


def test_a_name_in_its_second_script_only_is_kept():
    assert read_header(dicom(PatientName="=山田^太郎")).identity.name == "山田, 太郎"


def test_a_ct_is_refused_for_what_it_is():
    with pytest.raises(UnusableFile, match="a CT image"):
        read_header(dicom(Modality="CT"))


def test_a_deflated_file_is_measured_before_it_is_inflated(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_BYTES", 1_000_000)
    small = dicom(np.zeros((2000, 2000), np.uint8), uid.DeflatedExplicitVRLittleEndian)
    with pytest.raises(UnusableFile, match="unpacks"):
        read_header(small)


def test_public_films_look_like_their_reference_pictures(shared):
    with (shared / "dicom" / "expected.csv").open(encoding="utf-8") as table:
        paths = [
            shared / "dicom" / r["file"] for r in csv.DictReader(table) if r["expect"] == "score"
        ]
    found = {}
    for path in paths:
        (reference,) = (shared / "dicom" / "reference").glob(f"{path.stem}.*")
        found[path.name] = likeness(
            read_pixels(path.read_bytes()), Image.open(reference).convert("L")
        )
    assert min(found.values()) > 0.99, found
