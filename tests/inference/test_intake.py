import hashlib
from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError

from apps.inference import queue
from apps.studies import filing
from apps.studies.models import Film, Patient, Study
from apps.studies.readers import Identity
from apps.studies.services import current_studies
from tests.conftest import member, work
from tests.films import another, chest, dicom, encoded

pytestmark = pytest.mark.usefixtures("in_clinic")
ANA = {"number": "007", "name": "Ana López", "birth_date": date(1980, 5, 1)}


def test_the_original_is_stored_whole_under_a_name_that_says_nothing(send, stored_files):
    film = send(encoded(), **ANA).films.get()
    assert [path.read_bytes() for path in stored_files()] == [encoded()]
    assert film.sha256 == hashlib.sha256(encoded()).hexdigest()
    assert film.original.name.endswith(f"/{film.pk}-original.png")


def test_a_dicom_header_supplies_the_patient_and_the_date(send):
    study = send(
        dicom(PatientID="X1", PatientName="Doe^Jane", PatientSex="F", StudyDate="20240102")
    )
    assert study.patient.identity == Identity("X1", "Doe, Jane", None, "F")
    assert study.taken_on == date(2024, 1, 2)


def test_a_second_film_joins_the_patient_and_fills_gaps_without_overwriting(send):
    first = send(another(1), number="a7", name="Ana López")
    second = send(another(2), number=" A7 ", name="LOPEZ, ANA", birth_date=date(1980, 5, 1))
    assert first != second
    assert Patient.objects.get().identity == Identity("a7", "Ana López", date(1980, 5, 1))


def test_a_repeat_is_the_same_study_and_is_stored_once(send, stored_files):
    assert send(**ANA) == send(**ANA)
    assert len(stored_files()) == Film.objects.count() == 1


def test_films_of_one_dicom_study_are_grouped(send):
    tags = {"PatientID": "X1", "StudyInstanceUID": "1.2.3", "StudyDate": "20240102"}
    assert send(dicom(ViewPosition="PA", **tags)) == send(dicom(ViewPosition="LL", **tags))
    assert send(dicom(**tags | {"StudyDate": "20240601"})).films.count() == 1


@pytest.mark.parametrize(
    ("data", "typed", "doubt"),
    [
        (another(2), {"name": "Ana López"}, "no_number"),
        (another(2), {"number": "0000"}, "no_number"),
        (dicom(PatientID="UNKNOWN"), {}, "no_number"),
        (another(2), ANA | {"birth_date": date(1980, 1, 5)}, "other_birth_date"),
        (another(2), ANA | {"name": "Rosa López"}, "other_name"),
        (another(2), {"number": "007", "age": 0.3}, "other_age_or_sex"),
        (dicom(PatientID="007", PatientAge="003M"), {}, "other_age_or_sex"),
        (another(2), {"number": "007", "taken_on": date(1970, 1, 1)}, "other_age_or_sex"),
        (
            dicom(PatientID="007", StudyDate="20000101", PatientBirthDate="20240101"),
            {},
            "other_birth_date",
        ),
        (dicom(PatientAge="003M"), ANA, "contradicts_file"),
        (dicom(PatientID="008"), ANA, "contradicts_file"),
        (dicom(PatientName="Okafor^Ben"), ANA, "contradicts_file"),
        (dicom(PatientSex="M"), ANA | {"sex": "F"}, "contradicts_file"),
        (another(1), {"number": "008"}, "known_film"),
        (dicom(PatientID="008", StudyInstanceUID="1.2.3"), {}, "known_study"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_in_doubt_a_study_is_kept_with_no_patient(send, data, typed, doubt):
    send(another(1), **ANA)
    send(dicom(PatientID="007", StudyInstanceUID="1.2.3"))
    study = send(data, **typed)
    assert (study.patient, study.doubt, study.status) == (None, doubt, "queued")
    rival = filing.rival_identity(study)
    assert (rival is None) if doubt == "no_number" else (rival != study.sent_identity and rival)
    assert Patient.objects.get().identity == Identity(**ANA)


def test_another_sex_is_doubted_unless_something_confirms_the_patient(send):
    send(another(1), sex="F", **ANA)
    assert send(another(2), number="007", sex="M").doubt == "other_age_or_sex"
    assert send(another(3), sex="M", **ANA).patient.sex == "F"


def test_a_consoles_dead_clock_doesnt_make_an_infant_an_adult(send, clinic):
    born = clinic.today() - timedelta(days=60)
    work(
        study := send(dicom(PatientID="B", StudyDate="20000101", PatientBirthDate=f"{born:%Y%m%d}"))
    )
    assert (study.taken_on, study.patient.birth_date, study.reason) == (
        clinic.today(),
        born,
        "infant",
    )


def test_a_film_isnt_added_to_a_study_that_was_moved_meanwhile(send):
    study, other = send(another(1), **ANA), send(another(2), number="8").patient
    Study.objects.filter(pk=study.pk).update(patient=other)
    with pytest.raises(ValidationError, match="just been moved"):
        send(another(3), add_to=study)


def test_a_prior_that_a_person_sends_again_becomes_todays_work(send, clinic):
    assert send(prior=True).is_prior
    assert send().is_prior
    assert not send(sent_by=member(clinic)).is_prior


def test_a_placeholder_in_the_header_gives_way_to_the_form(send):
    study = send(dicom(PatientID="0000", PatientName="Anonymous"), **ANA)
    assert study.patient.identity == Identity(**ANA)


def test_another_clinics_films_raise_no_doubt(send, other_clinic):
    send(number="1", to=other_clinic)
    assert send(number="2").patient.number == "2"


@pytest.mark.parametrize(
    ("details", "field"),
    [
        ({"data": b"text"}, "file"),
        ({"data": encoded(chest().resize((50, 50)))}, "file"),
        ({"taken_on": date(2999, 1, 1)}, "taken_on"),
        ({"taken_on": date(1979, 1, 1)}, "birth_date"),
    ],
)
def test_a_refusal_names_its_field_and_stores_nothing(send, stored_files, details, field):
    with pytest.raises(ValidationError) as refusal:
        send(**details, **ANA)
    assert list(refusal.value.error_dict) == [field]
    assert (stored_files(), Patient.objects.count(), Study.objects.count()) == ([], 0, 0)


def test_a_fault_while_filing_leaves_nothing_behind(send, stored_files, monkeypatch):
    monkeypatch.setattr(filing, "machine_for", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        send(**ANA)
    assert (stored_files(), Patient.objects.count(), Study.objects.count()) == ([], 0, 0)


def test_a_lateral_in_doubt_stays_with_its_frontal_unless_nothing_names_them(send):
    tags = {"StudyInstanceUID": "1.2.3"}
    assert send(dicom(ViewPosition="PA", **tags)) != send(dicom(ViewPosition="LL", **tags))
    tags["PatientName"] = "Doe^Jane"
    assert send(dicom(ViewPosition="PA", **tags)) == send(dicom(ViewPosition="LL", **tags))


def test_a_film_added_to_a_study_joins_it_unless_it_is_someone_elses(send):
    study = send(another(1), taken_on=date(2024, 1, 2), **ANA)
    assert send(another(2), add_to=study) == study
    stranger = send(dicom(PatientID="008"), add_to=study)
    assert (stranger.patient, stranger.doubt, study.films.count()) == (None, "contradicts_file", 2)
    with pytest.raises(ValidationError, match="another day, 2023-05-06"):
        send(dicom(StudyDate="20230506"), add_to=study)


def test_a_film_added_to_a_study_in_doubt_shares_the_doubt(send):
    send(another(1), **ANA)
    study = send(another(1), number="008")
    assert send(another(2), add_to=study) == study
    assert Patient.objects.count() == 1


def test_priors_wait_for_todays_films_and_new_work_brings_a_study_back(send):
    tags = {"PatientID": "X1", "StudyInstanceUID": "1.2.3"}
    prior, todays = send(dicom(**tags), prior=True), send(another(1))
    assert list(current_studies()) == [todays]
    assert [queue.claim().study, queue.claim().study] == [todays, prior]
    assert send(dicom(ViewPosition="AP", **tags)) == prior
    assert prior in current_studies()


def test_a_birth_date_learnt_later_brings_the_right_head(send):
    study = send(another(1), number="7", taken_on=date(2024, 6, 1))
    work()
    send(another(2), number="7", birth_date=date(2021, 1, 1))
    work()
    assert [analysis.head for analysis in study.films.get().analyses.all()] == ["child", "adult"]
