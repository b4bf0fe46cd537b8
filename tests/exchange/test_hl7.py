import base64
from datetime import date

import pytest
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message

from apps.inference import films as film_actions
from apps.reports import corrections
from apps.studies.readers import Identity
from tests import films
from tests.conftest import amend, sign, work
from tests.exchange.conftest import JOHN, deliver, film, states

AWKWARD = "a|b^c~d\\e&f \\F\\ \\.br\\ 肺炎"


def text(message, number):
    """The lines of an OBX, unescaped by python-hl7."""
    return [message.unescape(str(line)) for line in message.segments("OBX")[number - 1][5]]


def summary(message):
    return message["PID.3"], message["OBR.25"], message["OBX.11"], str(message.segment("OBR")[18])


@pytest.mark.thorough
def test_a_signed_report_is_read_by_two_other_parsers(connect, send, by):
    records = connect("hl7", attaches_pdf=True, assigning_authority="HILL")
    work(study := send(film(PatientName="O|Brien & Sons^María")))
    deliver()
    assert records.received == []
    typed = f"{AWKWARD}\nPID|1||FORGED\rOBX|9\x00"[:-1] + "\x7f"
    report = sign(study, by, "pneumonia", impression=typed)
    deliver()
    (message,) = records.received
    assert [str(segment[0]) for segment in message] == ["MSH", "PID", "OBR", *["OBX"] * 4]
    assert [str(message.segment("MSH")[n]) for n in (9, 12)] == ["ORU^R01^ORU_R01", "2.5"]
    assert [message[f"PID.5.1.{n}"] for n in (1, 2)] == ["O|Brien & Sons", "María"]
    assert [str(message.segment("PID")[n]) for n in (3, 7, 8)] == [
        "A-17^^^HILL^MR",
        "19800201",
        "F",
    ]
    assert summary(message) == ("A-17", "F", "F", "ORDER7")
    assert (message["OBR.3"], message["OBR.7"]) == (str(study.pk), "20240305")
    assert (message["OBX.5"], message["OBX.8"]) == ("pneumonia", "A")
    assert text(message, 2)[1:4] == [f"Impression: {AWKWARD}", "PID|1||FORGED", "OBX|9 "]
    assert text(message, 3)[0].startswith(f"Pneumonia risk: {study.tier} (0.")
    assert "not a diagnosis" in text(message, 3)[-1]
    assert base64.b64decode(message["OBX4.5.1.5"]) == report.pdf.read()
    assert parse_message(str(message), VALIDATION_LEVEL.TOLERANT).validate()


@pytest.mark.thorough
def test_an_addendum_is_a_correction_of_the_same_result(connect, send, by):
    records, study = connect("hl7"), send(film())
    sign(study, by), deliver()
    amend(study, by, "On second look.", finding="pneumonia"), deliver()
    first, second = records.received
    assert summary(second) == ("A-17", "C", "C", "ORDER7")
    assert first["OBR.3"] == second["OBR.3"]
    assert (first["OBX.5"], second["OBX.5"]) == ("no_pneumonia", "pneumonia")
    assert "Addendum: On second look." in text(second, 2)
    assert text(first, 3)[0] == "Queued."


@pytest.mark.thorough
def test_a_moved_study_is_retracted_and_then_sent_as_the_new_patients(connect, send, by):
    records, study = connect("hl7"), send(film())
    sign(study, by, impression="For Maria."), deliver()
    corrections.move(study=study, details=JOHN, by=by), deliver()
    assert len(records.received) == 2
    sign(study, by), deliver()
    first, retraction, new = records.received
    assert summary(retraction) == ("A-17", "C", "W", "ORDER7")
    assert summary(new) == ("B-2", "F", "F", "")
    assert first["OBR.3"] == retraction["OBR.3"] != new["OBR.3"]
    assert "Okoro" not in str(retraction)
    assert "Maria" not in str(new)


@pytest.mark.thorough
def test_a_report_that_never_left_is_not_sent_once_its_study_has_moved(connect, send, by):
    records, study = connect("hl7"), send(film())
    sign(study, by)
    corrections.move(study=study, details=JOHN, by=by)
    deliver()
    assert (records.received, states()) == ([], [])


@pytest.mark.thorough
def test_a_report_whose_ack_was_lost_is_retracted_too(connect, send, by):
    records, study = connect("hl7"), send(film())
    records.mood = "babbling"
    sign(study, by), deliver()
    records.mood = "well"
    corrections.withdraw(study=study, reason="Wrong film", by=by), deliver()
    corrections.reinstate(study=study, by=by), deliver()
    assert [message["OBX.11"] for message in records.received] == ["F", "W", "F"]


@pytest.mark.thorough
def test_a_report_in_doubt_waits_for_its_patient(connect, send, by):
    records, study = connect("hl7"), send(film(PatientID="UNKNOWN", PatientName=""))
    sign(study, by), deliver()
    assert states() == [("report", "held")]
    corrections.identify(study=study, details=Identity("C-3"), by=by), deliver()
    (message,) = records.received
    assert summary(message)[:2] == ("C-3", "F")
    assert parse_message(str(message), VALIDATION_LEVEL.TOLERANT).validate()


@pytest.mark.thorough
def test_a_merge_or_a_new_name_corrects_the_report_and_retracts_nothing(connect, send, by):
    records, study = connect("hl7"), send(film())
    kept = send(films.another(1), number="A-18", name="Lopez, Maria").patient
    sign(study, by), deliver()
    corrections.merge(duplicate=study.patient, kept=kept, by=by), deliver()
    details = Identity("A-18", "Lopes, Maria", date(1980, 2, 1), "F")
    corrections.correct(patient=kept, details=details, by=by), deliver()
    assert [(m["PID.3"], m["PID.5"], m["OBX.11"]) for m in records.received] == [
        *[("A-17", "Lopez", "F"), ("A-18", "Lopez", "C"), ("A-18", "Lopes", "C")]
    ]


@pytest.mark.thorough
def test_a_score_made_despite_a_refusal_says_so(connect, send, by):
    records = connect("hl7")
    work(study := send(film(ViewPosition="LL")))
    film_actions.override(film=study.films.get(), by=by)
    work(study)
    sign(study, by), deliver()
    assert "had it scored anyway" in text(records.received[0], 3)[0]
