import time
import zipfile
from io import BytesIO

import pytest

from apps.inference import batches
from apps.inference.batches import Batch
from apps.studies.models import Film, Study
from apps.studies.readers import archives, refusals
from tests.conftest import command
from tests.films import another, dicom, zipped

pytestmark = pytest.mark.usefixtures("in_clinic")


def take(clinic, data):
    return list(Batch(clinic).take("cd.zip", BytesIO(data)))


def test_each_file_on_a_patients_disc_gets_its_outcome(clinic):
    film = dicom(PatientID="X1")
    disc = {
        "IMAGES/1": film,
        "IMAGES/2": dicom(Modality="CT"),
        "../../viewer.exe": b"MZ",
        "__MACOSX/._1": b"clutter",
        "copy/1": film,
        "scan.png": another(1),
    }
    assert [(entry.name, entry.fate, entry.remaining) for entry in take(clinic, zipped(disc))] == [
        ("cd.zip/IMAGES/1", "accepted", 4),
        ("cd.zip/IMAGES/2", "refused", 3),
        ("cd.zip/../../viewer.exe", "refused", 2),
        ("cd.zip/copy/1", "repeat", 1),
        ("cd.zip/scan.png", "in_doubt", 0),
    ]


@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_FILES", "more than 1 files"), ("MAX_ZIP_BYTES", "larger than")]
)
def test_a_zip_past_a_limit_is_refused_whole(clinic, monkeypatch, limit, words):
    monkeypatch.setattr(archives, limit, 1)
    (entry,) = take(clinic, zipped({"a": another(1), "b": another(2)}))
    assert (entry.fate, words in entry.message, Film.objects.count()) == ("refused", True, 0)


def test_a_zip_is_judged_by_what_it_says_it_unpacks_to(clinic):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("a", b"small")
        archive.getinfo("a").file_size = 9 << 30
    assert "unpacks to more than" in take(clinic, file.getvalue())[0].message


def test_one_file_too_large_or_damaged_stops_no_other(clinic, monkeypatch):
    monkeypatch.setattr(refusals, "MAX_BYTES", 500_000)
    data = bytearray(zipped({"damaged": another(1), "huge": bytes(600_000), "good": another(2)}))
    data[5000] ^= 1
    assert [entry.fate for entry in take(clinic, data)] == ["refused", "refused", "in_doubt"]


def test_a_fault_of_ours_is_not_called_a_refusal(clinic, monkeypatch):
    monkeypatch.setattr(batches, "receive_film", lambda **_: 1 / 0)
    assert [entry.fate for entry in take(clinic, zipped({"a": b"1", "b": b"2"}))] == ["failed"] * 2


def test_importfilms_takes_a_folder_as_priors_and_can_be_run_again(tmp_path):
    (tmp_path / "2019").mkdir()
    (tmp_path / "2019" / "a").write_bytes(dicom(PatientID="X1"))
    (tmp_path / "cd.zip").write_bytes(zipped({"b": dicom(PatientID="X2")}))
    (tmp_path / "notes.txt").write_text("Not a film")
    arguments = ["importfilms", tmp_path, "--clinic=hill", "--priors"]
    assert command(*arguments).endswith("Accepted: 2, Refused: 1\n")
    assert command(*arguments).endswith("Already here: 2, Refused: 1\n")
    assert list(Study.objects.values_list("is_prior", flat=True)) == [True, True]


def test_a_watched_file_is_taken_once_and_only_when_it_is_whole(tmp_path, monkeypatch):
    film = dicom(PatientID="X1")
    writes = iter([film[:2000], film[:90_000], film, None, None, None])

    def console_writes(_):
        if (content := next(writes, "done")) == "done":
            raise KeyboardInterrupt
        if content:
            (tmp_path / "a").write_bytes(content)

    monkeypatch.setattr(time, "sleep", console_writes)
    assert command("importfilms", tmp_path, "--clinic=hill", "--watch").endswith("\nAccepted: 1\n")
    assert Film.objects.get().size == len(film)
