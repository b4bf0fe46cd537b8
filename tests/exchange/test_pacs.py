import subprocess
from io import BytesIO

import numpy as np
import pydicom
import pytest
from django.core.exceptions import ValidationError
from PIL import ImageDraw
from pydicom import uid

from apps.exchange.dicom import objects
from apps.exchange.models import Delivery
from apps.inference import films as film_actions
from apps.inference.results import results
from apps.reports import corrections
from apps.studies.readers import Identity
from tests import films
from tests.conftest import amend, sign, work
from tests.exchange.conftest import JOHN, deliver, film, states

BLANK = np.zeros((300, 300), np.uint8)
RETRACTION = "PulmoScan: DISREGARD earlier results"


def errors_in(dataset, folder):
    """By dicom3tools."""
    (folder / "made.dcm").write_bytes(objects.as_file(dataset).read())
    said = subprocess.run(["dciodvfy", folder / "made.dcm"], capture_output=True).stderr
    assert b"SCImage" in said or b"EncapsulatedPDF" in said
    return [line for line in said.splitlines() if b"Error" in line]


@pytest.fixture
def burned_in(monkeypatch):
    """Gives the words that have been drawn."""
    drawn, draw = [], ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        ImageDraw.ImageDraw, "text", lambda *given: (drawn.append(given[2]), draw(*given))
    )
    return lambda: " ".join(drawn)


@pytest.mark.thorough
def test_the_overlay_and_the_report_are_new_series_of_the_films_study(
    connect, send, by, tmp_path, burned_in
):
    pacs, name = connect("pacs"), "Müller^Jörg^^Dr."
    sent = film(SpecificCharacterSet="ISO_IR 100", PatientName=name, IssuerOfPatientID="HILL")
    work(study := send(sent))
    corrections.correct(patient=study.patient, details=Identity(name="Miller, George"), by=by)
    report = sign(study, by)
    deliver()
    overlay, pdf = pacs.received
    original = pydicom.dcmread(BytesIO(sent))
    for made in pacs.received:
        for keyword in ("PatientName", "PatientID", "IssuerOfPatientID", "StudyInstanceUID"):
            assert made[keyword] == original[keyword]
        assert (made.PatientBirthDate, made.AccessionNumber) == ("19800201", "ORDER7")
        assert errors_in(made, tmp_path) == []
    assert len({made.SeriesInstanceUID for made in (original, overlay, pdf)}) == 3
    assert (overlay.SOPClassUID, pdf.SOPClassUID) == (
        *(uid.SecondaryCaptureImageStorage, uid.EncapsulatedPDFStorage),
    )
    assert f"Pneumonia risk: {study.tier}" in burned_in()
    assert "a model estimate, not a diagnosis" in burned_in()
    red, _, blue = overlay.pixel_array[200:1100].astype(int).transpose(2, 0, 1)
    assert (red - blue).max() > 50  # The heat map
    assert pdf.EncapsulatedDocument[: pdf.EncapsulatedDocumentLength] == report.pdf.read()


def test_a_result_that_comes_back_is_no_film_even_under_new_uids(send, in_clinic):
    work(study := send(film()))
    made = objects.overlay(results(study)[0])
    made.SOPInstanceUID = made.SeriesInstanceUID = uid.generate_uid()
    with pytest.raises(ValidationError, match="own results"):
        send(objects.as_file(made).read())


def test_a_film_with_no_tier_says_so_and_a_lateral_is_left_out(connect, send, burned_in, tmp_path):
    pacs = connect("pacs")
    send(film(BLANK)), send(film(ViewPosition="LL"))
    work(), deliver()
    (made,) = pacs.received
    assert burned_in().startswith("NOT ASSESSED The image is blank.")
    assert "LOW" not in burned_in()
    assert errors_in(made, tmp_path) == []


def test_a_low_waits_for_the_other_films_of_its_study(connect, send):
    pacs, study_uid = connect("pacs"), uid.generate_uid()
    work(study := send(film(StudyInstanceUID=study_uid)))
    study.films.update(tier="LOW")
    send(film(BLANK, StudyInstanceUID=study_uid))
    deliver()
    assert pacs.received == []
    work(), deliver()
    assert len(pacs.received) == 2


def test_a_score_made_despite_a_refusal_says_so(send, by, in_clinic, burned_in):
    work(study := send(film(ViewPosition="LL")))
    film_actions.override(film=study.films.get(), by=by)
    work(study)
    objects.overlay(results(study)[0])
    assert "a clinician had it scored anyway" in burned_in()


@pytest.mark.thorough
def test_a_picture_gets_a_study_of_its_own(connect, send, tmp_path):
    pacs = connect("pacs")
    pacs.mood = "coercing"  # A warning, which means that it was stored
    work(send(number="Z-1", name="王^, 小明"))
    deliver()
    (made,) = pacs.received
    assert (made.PatientID, made.PatientName) == ("Z-1", "王 ^小明")
    assert errors_in(made, tmp_path) == []
    assert states() == [("overlay", "sent")]


@pytest.mark.parametrize(
    ("tags", "goes"),
    [
        ({"PatientID": "UNKNOWN", "PatientName": "UNKNOWN"}, True),
        ({"PatientID": ""}, False),  # It names Maria, and is filed under John.
    ],
)
def test_a_film_in_doubt_is_held_until_it_is_filed_under_whom_it_names(
    connect, send, by, tags, goes
):
    pacs = connect("pacs")
    work(study := send(film(**tags)))
    deliver()
    assert states() == [("overlay", "held")]
    corrections.identify(study=study, details=JOHN, by=by)
    deliver()
    assert [made.PatientID for made in pacs.received] == [tags["PatientID"]] * goes
    assert Delivery.objects.get().fault == ("" if goes else "other_patient")


@pytest.mark.thorough
def test_a_moved_studys_results_are_retracted_and_no_more_go_to_the_former_patient(
    connect, send, by, tmp_path, burned_in
):
    pacs = connect("pacs")
    work(study := send(film()))
    deliver()
    corrections.move(study=study, details=JOHN, by=by)
    work(study), sign(study, by), deliver()
    overlay, notice = pacs.received
    assert (notice.PatientID, notice.SeriesDescription) == ("A-17", RETRACTION)
    assert notice.StudyInstanceUID == overlay.StudyInstanceUID
    assert "Disregard the results" in burned_in()
    assert errors_in(notice, tmp_path) == []
    assert states()[2:] == [("overlay", "held"), ("report", "held")]

    # The study is corrected in the PACS, and sent again.
    who = {
        "PatientID": "B-2",
        "PatientName": "Okoro^John",
        "PatientBirthDate": "",
        "PatientSex": "",
    }
    assert send(film(StudyInstanceUID=study.study_uid, **who)) == study
    work(study), sign(study, by), deliver()
    assert [(made.PatientID, made.Modality) for made in pacs.received[2:]] == [
        *[("B-2", "OT"), ("B-2", "DOC")]
    ]


@pytest.mark.thorough
def test_after_a_film_is_taken_out_the_rest_is_sent_anew(connect, send, by):
    pacs, study_uid = connect("pacs"), uid.generate_uid()
    send(film(StudyInstanceUID=study_uid))
    work(study := send(film(StudyInstanceUID=study_uid)))
    deliver()
    kept, taken = study.films.all()
    corrections.take_out(film=taken, by=by)
    deliver()
    *_, notice, again = pacs.received
    assert len({made.SOPInstanceUID for made in pacs.received}) == len(pacs.received) == 4
    assert notice.SeriesDescription == RETRACTION
    assert again.SourceImageSequence[0].ReferencedSOPInstanceUID == kept.instance_uid


@pytest.mark.thorough
def test_only_what_still_stands_goes_when_the_pacs_is_back(connect, send, by):
    pacs = connect("pacs", is_paused=True)
    work(study := send(film()), withdrawn := send(film()))
    film_actions.reject(film=study.films.get(), reason="Moved", by=by.user)
    corrections.withdraw(study=withdrawn, reason="A test film", by=by)
    sign(study, by)
    addendum = amend(study, by)
    pacs.destination.is_paused = False
    pacs.destination.save()
    deliver()
    (pdf,) = pacs.received
    assert pdf.EncapsulatedDocument.startswith(addendum.pdf.read())


def test_a_new_destination_gets_no_old_results(connect, send, by):
    work(study := send(films.encoded(), number="A-1"))
    connect("pacs")
    corrections.correct(patient=study.patient, details=Identity(name="Ann"), by=by)
    deliver()
    assert states() == []
