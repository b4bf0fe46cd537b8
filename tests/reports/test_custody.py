import csv
import hashlib
import json
import zipfile
from datetime import date, timedelta
from io import BytesIO, StringIO

import pytest
from django.apps import apps
from django.utils import timezone

from apps.accounts import keys
from apps.accounts.models import AuditEntry, Clinic, ClinicOwned, digest_of
from apps.accounts.services import working_in
from apps.reports import corrections, erasure
from apps.reports.services import report_pdf
from apps.studies.models import Film, Patient, Study
from apps.studies.readers import Identity
from apps.studies.referrals import Referral
from tests.conftest import amend, command, member, sign, studies_of, trail, work
from tests.films import another

pytestmark = pytest.mark.usefixtures("in_clinic")


@pytest.fixture
def study(send, admin_of_hill):
    """With something of the patient in every table that can hold it."""
    by = admin_of_hill
    study = send(another(1), number="A-17", name="Wanjiru", referral=Referral("Wanjiru coughs"))
    twin = send(another(2), number="B-17", name="Wanjiru K")
    work(study, twin)
    report_pdf(study=study)
    sign(study, by, impression="Wanjiru is well"), amend(study, by, "Told Wanjiru")
    corrections.correct(patient=twin.patient, details=Identity(name="Wanjiru Kamau"), by=by)
    corrections.merge(duplicate=twin.patient, kept=study.patient, by=by)
    corrections.withdraw(study=twin, reason="Wanjiru moved", by=by)
    return study


def every_row():
    owned = [model for model in apps.get_models() if issubclass(model, ClinicOwned)]
    return str([list(model._base_manager.values()) for model in owned])


def test_erasing_a_patient_leaves_no_row_file_or_name(
    client, study, send, stored_files, django_capture_on_commit_callbacks
):
    theirs = set(stored_files())
    kept = send(another(3), number="C-3", name="Ben")
    page = f"/c/hill/patients/{study.patient_id}/erase/"
    assert "not this patient" in client.post(page, {"number": "C-3"}).text
    with django_capture_on_commit_callbacks(execute=True):
        client.post(page, {"number": "a-17"})
    assert (len(theirs), theirs & set(stored_files()), len(stored_files())) == (9, set(), 1)
    assert not any(text in every_row().lower() for text in ("wanjiru", "a-17", "b-17"))
    assert list(Study.objects.all()) == [kept]
    assert {"report_signed", "patient_erased"} <= set(trail(study.clinic))


def test_erasing_a_patient_points_to_studies_in_doubt_under_their_number(
    client, send, admin_of_hill
):
    filed = send(another(1), number="7", name="Ana Lopez")
    doubtful, unrelated = send(another(2), number="7", name="Ben Okafor"), send(another(3))
    page = client.get(f"/c/hill/patients/{filed.patient_id}/erase/").text
    assert (str(doubtful.pk) in page, str(unrelated.pk) in page) == (True, False)


def test_only_a_study_that_is_withdrawn_or_no_ones_is_erased_alone(client, send, admin_of_hill):
    filed, unknown = send(another(1), number="7"), send(another(2))
    for study in (filed, unknown):
        client.post(f"/c/hill/studies/{study.pk}/erase/", {"erase": ""})
    assert list(Study.objects.all()) == [filed]


def test_retention_is_off_until_it_is_set_and_counts_from_arrival(send, stored_files):
    old, archived = (
        send(another(1), number="1"),
        send(another(2), number="2", taken_on=date(2001, 1, 1)),
    )
    then = timezone.now() - timedelta(days=3 * 366)
    Study.objects.filter(pk=old.pk).update(received_on=then.date())
    Film.objects.filter(study=old).update(received_at=then)
    Patient.objects.update(created_at=then)
    Clinic.objects.update(retention_years=3)
    erasure.apply_retention()
    assert Study.objects.count() == 2  # It is unread.
    Study.objects.update(unread_since=None)
    for years, left in [(None, 2), (4, 2), (3, 1)]:
        Clinic.objects.update(retention_years=years)
        erasure.apply_retention()
        assert (Study.objects.count(), Patient.objects.count(), len(stored_files())) == (left,) * 3
    assert Study.objects.get() == archived


def test_the_export_has_every_file_and_table_of_this_clinic_alone(
    client, study, send, other_clinic, stored_files, admin_of_hill, tmp_path
):
    secret = keys.make(name="Console", scope="read", by=admin_of_hill)
    ours = sorted(path.read_bytes() for path in stored_files())
    send(another(9), to=other_clinic, number="LAKE-1")
    archive = zipfile.ZipFile(BytesIO(client.post("/c/hill/export/").getvalue()))
    files = {name: archive.read(name) for name in archive.namelist()}
    assert sorted(files[name] for name in files if name.startswith("clinics/")) == ours
    for film in map(json.loads, files["tables/film.jsonl"].splitlines()):
        assert hashlib.sha256(files[film["original"]]).hexdigest() == film["sha256"]
    assert json.loads(files["tables/report.jsonl"])["impression"] == "Wanjiru is well"
    assert files["patients.csv"].decode("utf-8-sig").splitlines()[1] == '"A-17","Wanjiru","",""'
    everything = b"".join(files.values())
    for private in ("LAKE-1", digest_of(secret), admin_of_hill.user.password):
        assert private.encode() not in everything
    command("exportclinic", "hill", tmp_path / "hill.zip")
    assert zipfile.ZipFile(tmp_path / "hill.zip").namelist() == archive.namelist()


def test_an_admin_can_ask_who_has_seen_one_patient(client, admin_of_hill, by, send, api_as):
    work(study := send(another(1)), other := send(another(2), number="8"))
    reader, film = api_as(by.user), study.films.get().pk
    for path in [*[f"studies/{study.pk}/"] * 2, f"films/{film}/image/", f"studies/{other.pk}/"]:
        reader.get(f"/api/v1/{path}")
    corrections.identify(study=study, details=Identity("7"), by=member(by.clinic).memberships.get())
    for path in [
        f"films/{film}/original",
        f"studies/{study.pk}/report.pdf",
        f"patients/{study.patient_id}/",
    ]:
        client.get(f"/c/hill/{path}")
    text = (
        client.get(f"/c/hill/audit.csv?patient={study.patient_id}").getvalue().decode("utf-8-sig")
    )
    assert [
        (row["email"].split("@")[0], row["action"]) for row in csv.DictReader(StringIO(text))
    ] == [
        ("admin", "patient_viewed"),
        ("admin", "pdf_downloaded"),
        ("admin", "film_downloaded"),
        ("technician", "study_identified"),
        ("clinician", "study_viewed"),
        ("", "film_received"),
    ]
    found = client.get("/c/hill/audit/?person=CLINICIAN&action=study_viewed&since=2020-01-01")
    assert len(found.context["page"]) == 2


def test_a_change_that_cant_be_audited_isnt_made(send, by, monkeypatch):
    study = send(number="7")
    monkeypatch.setattr(AuditEntry, "save", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        corrections.withdraw(study=study, reason="A test", by=by)
    assert Study.objects.get().withdrawn_because == ""


def test_another_clinics_ids_and_numbers_mean_nothing_in_a_body_or_a_filter(
    client, admin_of_hill, other_clinic, send, api_as
):
    theirs, ours = send(to=other_clinic, number="LAKE-1", name="Wanjiru"), send(number="7")
    api, patient = api_as(admin_of_hill.user), theirs.patient_id
    merge = {"kept": "LAKE-1", "confirmed": patient}
    assert "No patient has" in client.post(f"/c/hill/patients/{ours.patient_id}/merge/", merge).text
    assert api.post(f"/api/v1/patients/{ours.patient_id}/merge/", merge).status_code == 400
    for path in ("studies", "audit"):
        assert api.get(f"/api/v1/{path}/?patient={patient}").json()["results"] == []
        assert "Wanjiru" not in client.get(f"/c/hill/{path}/?patient={patient}").text
    body = {"patient_number": "LAKE-1", "patient": patient, "clinic": other_clinic.pk}
    assert api.post(f"/api/v1/studies/{ours.pk}/move/", body).json()["patient"]["name"] is None
    with working_in(other_clinic):
        assert list(Study.objects.all()) == [theirs]


def test_a_new_retention_period_waits_a_week(admin_of_hill, api_as, monkeypatch):
    studies_of(admin_of_hill.clinic, ("LOW", 10**6, {"unread_since": None}))
    api_as(admin_of_hill.user).patch("/api/v1/clinic/", {"retention_years": 1}, "application/json")
    for days, left in [(7, 1), (0, 0)]:
        monkeypatch.setattr(erasure, "GRACE", timedelta(days))
        erasure.apply_retention()
        assert Study.objects.count() == left


def test_a_film_taken_out_of_a_signed_study_can_be_erased(send, admin_of_hill, api_as):
    work(study := send(another(1), number="7"))
    report = sign(study, admin_of_hill)
    send(another(2), add_to=study)
    own = corrections.take_out(film=report.analysis.film, by=admin_of_hill)
    assert api_as(admin_of_hill.user).post(f"/api/v1/studies/{own.pk}/erase/").status_code == 204
    assert list(Study.objects.all()) == [study]
