"""Whatever is done to a file, a reader gives a result or a clean refusal."""

import ctypes
import time
import zipfile
from contextlib import suppress
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid

from apps.studies.readers import UnusableFile, archives, isolation, read_header, read_pixels
from apps.studies.readers.tables import TableError, read_table
from tests.films import chest, dicom, encoded
from tests.studies.test_patient_lists import workbook

SMALL = chest().resize((208, 200))
TAGS = {"PatientName": "A^B", "StudyDate": "20240102", "WindowCenter": 2048, "WindowWidth": 4096}
SYNTAXES = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
# Most changes fall in the first kilobyte, where the headers are.
damage = st.tuples(
    st.lists(
        st.tuples(st.integers(0, 900) | st.integers(0, 10**5), st.integers(0, 255)), max_size=6
    ),
    st.just(1.0) | st.floats(0, 1),
)


def damaged(data, changes, share_kept):
    content = bytearray(data)
    for place, value in changes:
        content[place % len(content)] = value
    return bytes(content[: int(len(content) * share_kept)])


@cache
def clean(kind):
    if kind in SYNTAXES:
        uids = {"SOPInstanceUID": "1.2.3"}
        return dicom(np.asarray(SMALL, np.uint16) * 16, kind, BitsStored=12, **TAGS, **uids)
    return encoded(SMALL, kind)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "WEBP", *SYNTAXES])
@seeded
@given(damage)
def test_films(kind, damage):
    data = damaged(clean(kind), *damage)
    with suppress(UnusableFile):
        header = read_header(data)
        assert min(header.width, header.height) >= 200
        assert read_pixels(data).mode == "L"


@seeded
@given(damage)
def test_zips(damage):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a/film"), b"film" * 50, zipfile.ZIP_DEFLATED)
    with (
        suppress(UnusableFile),
        archives.open_zip(BytesIO(damaged(file.getvalue(), *damage))) as zip_,
    ):
        assert all(
            archives.read_member(zip_, entry) == b"film" * 50 for entry in archives.members(zip_)
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "table", [b'id,name\n1,"A, B"\n', workbook([["id"], [1]])], ids=["csv", "xlsx"]
)
@seeded
@given(damage)
def test_tables(table, damage):
    with suppress(TableError):
        assert all(row.line > 1 for row in read_table(damaged(table, *damage), {"id"}, {}))


@pytest.mark.parametrize(
    ("decode", "data"),
    [(ctypes.string_at, 1), (time.sleep, 60), (bytearray, 6 << 30)],
    ids=["crashes", "hangs", "eats memory"],
)
def test_a_decoder_that_goes_wrong_costs_only_its_film(monkeypatch, decode, data):
    with monkeypatch.context() as patch, pytest.raises(UnusableFile, match="damaged"):  # noqa: PT012
        patch.setattr(isolation, "SECONDS", 0.5)
        isolation.decode_apart(decode, data)
    assert read_pixels(clean(uid.JPEGLSLossless)).size == SMALL.size
