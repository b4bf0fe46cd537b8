import hashlib
from datetime import date

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from apps.inference import films, queue
from apps.reports import corrections, pdf, signing
from apps.reports.current import CurrentReport
from apps.reports.models import Report
from apps.reports.services import report_pdf
from apps.studies.models import Study
from apps.studies.readers import Identity
from apps.studies.worklist import Worklist, needing_action
from tests.conftest import amend, member, revision, sign, work
from tests.films import another, dicom
from tests.reports.test_pdf import only_page

pytestmark = pytest.mark.usefixtures("in_clinic")
BEN = Identity("008", "Ben Okafor", date(1970, 1, 1))


@pytest.fixture
def study(send):
    work(study := send(another(1), number="007", name="Ana López"))
    return study


def contact(study, by):
    signing.record_contact(study=study, note="Rang her", revision=revision(study), by=by)


def test_signing_freezes_the_pdf_and_takes_the_study_off_the_worklist(study, by, clinic):
    by.user.name, by.user.registration = "Test Clinician", "REG-42"
    report = sign(study, by, impression="Clear lungs.", follow_up="None needed.")
    clinic.name, by.user.name = "Renamed", "Someone Else"
    clinic.save()
    study.refresh_from_db()
    text = only_page(study)[0]
    for part in (
        "SIGNED",
        "No pneumonia",
        "Clear lungs.",
        "Test Clinician",
        "REG-42",
        "Hill Clinic",
    ):
        assert part in text
    assert "PRELIMINARY" not in text
    assert hashlib.sha256(report_pdf(study=study).read()).hexdigest() == report.pdf_sha256
    assert (Worklist([clinic])[:9], list(needing_action()), study.minutes_to_sign) == ([], [], 0)
    with pytest.raises(ValueError, match="can't be changed"):
        report.save()


def test_a_technician_cant_sign(study, clinic):
    with pytest.raises(PermissionDenied):
        sign(study, member(clinic).memberships.get())


def test_of_two_who_sign_at_once_the_second_is_told(study, by, monkeypatch, stored_files):
    def typeset_while_a_colleague_signs(html):
        monkeypatch.undo()
        sign(study, member(by.clinic, "admin").memberships.get(), "pneumonia")
        return pdf.typeset(html)

    monkeypatch.setattr(signing, "typeset", typeset_while_a_colleague_signs)
    with pytest.raises(ValidationError, match=r"admin@hill\.example has already signed"):
        sign(study, by, "no_pneumonia")
    assert [report.finding for report in Report.objects.all()] == ["pneumonia"]
    assert [path.suffix for path in stored_files()].count(".pdf") == 1


@pytest.mark.parametrize("change", ["film", "patient"])
def test_no_one_signs_for_a_film_or_a_patient_that_they_havent_seen(study, by, send, change):
    seen = revision(study)
    if change == "film":
        send(another(2), add_to=study)
    else:
        corrections.move(study=study, details=BEN, by=by)
    with pytest.raises(ValidationError, match="changed while you had it open"):
        signing.sign(study=study, reading=signing.Reading("no_pneumonia"), revision=seen, by=by)


@pytest.mark.parametrize(
    "reading",
    [{"finding": "pneumonia"}, {"finding": "indeterminate", "urgent_finding": "Effusion"}],
)
def test_a_positive_or_urgent_report_needs_action_until_the_patient_is_told(study, by, reading):
    sign(study, by, **reading)
    assert list(needing_action()) == [study]
    contact(study, member(by.clinic).memberships.get())
    assert (list(needing_action()), study.contacts.get().note) == ([], "Rang her")


def test_an_addendum_keeps_the_first_pdf_and_can_correct_the_finding(study, by):
    report = sign(study, by, impression="Clear lungs.")
    first = report.pdf.read()
    amend(study, by, "A typing slip.")
    assert not needing_action().exists()
    amend(study, by, "Consolidation behind the heart.", finding="pneumonia")
    text = only_page(study)[0]
    for part in ("AMENDED", "Clear lungs.", "A typing slip.", "Corrected finding: Pneumonia"):
        assert part in text
    assert (study.finding, list(needing_action())) == ("pneumonia", [study])
    assert Report.objects.get().pdf.read() == first
    contact(study, by)
    amend(study, by, finding="no_pneumonia")
    assert list(needing_action()) == [study]


def test_a_later_film_puts_the_study_back_on_the_worklist(study, by, send):
    sign(study, by, "pneumonia")
    send(another(2), add_to=study)
    work(study)
    assert Worklist([by.clinic])[:9] == [study]
    assert all(part in only_page(study)[0] for part in ("PRELIMINARY", "has to be read again"))
    with pytest.raises(ValidationError, match="Sign the report before"):
        amend(study, by)
    assert sign(study, by, "pneumonia").sequence == 2
    assert CurrentReport.of(study).standing == "final"


def test_a_moved_study_never_gives_the_first_patients_pdf_as_its_own(study, by):
    sign(study, by)
    corrections.move(study=study, details=BEN, by=by)
    text = only_page(study)[0]
    assert ("Ben Okafor" in text, "Ana" in text, "PRELIMINARY" in text) == (True, False, True)
    assert Worklist([by.clinic])[:9] == [study]


def test_a_study_signed_in_doubt_gains_its_patient_and_stays_signed(send, by):
    work(study := send())
    sign(study, by, "pneumonia")
    with pytest.raises(ValidationError, match="whose study"):
        contact(study, by)
    corrections.identify(study=study, details=BEN, by=by)
    assert all(
        part in only_page(study)[0] for part in ("AMENDED", "Ben Okafor", "identified after")
    )


def test_a_high_that_comes_after_a_negative_sign_off_is_read_again(send, by):
    sign(study := send(number="7"), by, "no_pneumonia")
    assert study.is_signed
    work(study)
    assert (study.tier, study.is_signed) == ("HIGH", False)


def test_a_refused_film_scored_anyway_says_so_everywhere(send, by, client, api_as):
    work(study := send(dicom(PatientID="7", ViewPosition="LL")))
    assert study.reason == "lateral"
    with pytest.raises(PermissionDenied):
        films.override(film=study.films.get(), by=member(by.clinic).memberships.get())
    films.override(film=study.films.get(), by=by)
    work(study)
    assert (study.tier, study.reason) == ("HIGH", "gate_overridden")
    assert "a clinician had it scored anyway" in only_page(study)[0]
    assert (
        "scored anyway" in api_as(by.user).get(f"/api/v1/studies/{study.pk}/").json()["cautions"][0]
    )
    client.force_login(by.user)
    for path in ("", "studies/", f"studies/{study.pk}/", f"patients/{study.patient_id}/"):
        assert "Scored despite a refusal" in client.get(f"/c/hill/{path}").text
    assert b"gate_overridden" in client.get("/c/hill/studies.csv").getvalue()


def test_an_infants_film_cant_be_scored_anyway(send, by):
    work(study := send(age=0.5))
    with pytest.raises(ValidationError, match="view or quality"):
        films.override(film=study.films.get(), by=by)
    assert Study.objects.get().reason == "infant"


def test_a_high_that_was_in_a_workers_hands_at_the_signing_is_read_again(send, by, monkeypatch):
    study, held = send(number="7"), queue.claim()
    sign(study, by, "no_pneumonia")
    monkeypatch.setattr(queue, "claim", lambda: held)
    work(study)
    assert (study.tier, study.is_signed) == ("HIGH", False)


def test_no_one_signs_over_a_high_that_their_page_hasnt_shown(send, by):
    seen = revision(study := send(number="7"))
    work(study)
    with pytest.raises(ValidationError, match="changed while you had it open"):
        signing.sign(study=study, reading=signing.Reading("no_pneumonia"), revision=seen, by=by)


def test_the_second_signers_finding_and_urgency_are_offered_as_the_addendum(study, by, client):
    form = {"revision": revision(study), "finding": "pneumonia", "urgent_finding": "Effusion"}
    sign(study, by, "no_pneumonia")
    client.force_login(by.user)
    offered = client.post(f"/c/hill/studies/{study.pk}/sign/", form).context["addendum_form"]
    assert [offered[name].value() for name in ("finding", "is_urgent")] == ["pneumonia", True]
