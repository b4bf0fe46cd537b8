from datetime import date

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from apps.accounts.models import AuditEntry
from apps.inference import films, queue, tasks
from apps.reports import corrections
from apps.reports.current import CurrentReport
from apps.reports.pdf import report_html
from apps.studies.models import Patient
from apps.studies.readers import Identity
from apps.studies.search import search_patients
from apps.studies.services import current_studies
from tests.conftest import member, sign, work
from tests.films import another

pytestmark = pytest.mark.usefixtures("in_clinic")
ANA = Identity("007", "Ana López", date(1980, 5, 1))
BEN = Identity("008", "Ben Okafor", date(2021, 1, 1))
SETTING_UP = ("film_received", "member_added")
DAY = date(2024, 6, 1)


@pytest.fixture
def study(send, by):
    """Ana's, analysed and signed."""
    work(study := send(another(1), taken_on=DAY, **vars(ANA)))
    sign(study, by, "pneumonia")
    return study


def trail(study):
    """What was audited after the signing, and how the signed report was marked."""
    actions = [entry.action for entry in AuditEntry.objects.all() if entry.action not in SETTING_UP]
    actions = actions[actions.index("report_signed") + 1 :]
    return actions, [mark.kind for mark in study.reports.get().marks.all()]


def heads(study):
    work()
    return [analysis.head for analysis in study.films.get().analyses.all()]


def test_any_member_says_whose_a_study_is_but_only_once(send, study, clinic):
    unknown, technician = send(another(2)), member(clinic).memberships.get()
    corrections.identify(study=unknown, details=ANA, by=technician)
    with pytest.raises(ValidationError, match="already filed"):
        corrections.identify(study=unknown, details=BEN, by=technician)
    assert (unknown.patient, unknown.doubt) == (study.patient, "")
    assert trail(study) == (["study_identified"], [])
    assert send(another(2), number="007") == unknown


@pytest.mark.parametrize(
    "details", [Identity("007"), *(Identity("007", name) for name in ("Ben Okafor", "x", "A"))]
)
def test_a_known_number_needs_its_patients_details(send, study, by, details):
    with pytest.raises(ValidationError, match="belongs to Ana López, born 1980-05-01"):
        corrections.identify(study=send(another(2)), details=details, by=by)


def test_a_moved_study_is_scored_for_its_new_patient(study, by):
    ana = study.patient
    corrections.move(study=study, details=BEN, by=by)
    assert (study.patient.identity, study.sent_identity, ana.studies.count()) == (BEN, ANA, 0)
    assert trail(study) == (["study_moved"], ["moved"])
    assert AuditEntry.objects.values_list("user", "details__was").last() == (
        by.user_id,
        str(ana.pk),
    )
    assert heads(study) == ["child", "adult"]


def test_a_moved_study_takes_the_details_that_it_brought_with_it(send, by):
    child = send(another(1), number="105", age=3, taken_on=DAY)
    stranger = send(another(2), number="105", name="Old Man", birth_date=date(1950, 1, 1), age=74)
    corrections.move(study=stranger, details=Identity("106"), by=by)
    assert Patient.objects.get(number="105").identity == Identity("105")
    assert heads(child) == ["child"]
    assert stranger.films.get().age is None


def test_someone_elses_film_is_taken_out_into_doubt(send, study, by):
    with pytest.raises(ValidationError, match="only film"):
        corrections.take_out(film=study.films.get(), by=by)
    send(another(2), add_to=study)
    own = corrections.take_out(film=study.films.get(status="assessed"), by=by)
    study.refresh_from_db()
    assert (own.patient, own.doubt, own.status, study.status) == (
        None,
        "taken_out",
        "assessed",
        "queued",
    )
    assert trail(study) == (["film_taken_out"], ["taken_out"])


def test_a_corrected_date_or_estimate_can_change_the_head(send, study, by):
    corrections.redate(study=study, taken_on=date(1983, 1, 1), age=None, by=by)
    assert heads(study) == ["child", "adult"]
    assert trail(study) == (["study_redated"], ["corrected"])
    work(unknown := send(another(2)))
    corrections.redate(study=unknown, taken_on=DAY, age=2, by=by)
    assert heads(unknown) == ["child", "adult"]


def test_a_merged_number_leads_to_the_record_that_was_kept(send, study, by):
    kept = send(another(2), number="K1", name="Lopez, Ana").patient
    corrections.merge(duplicate=study.patient, kept=kept, by=by)
    assert kept.identity == Identity("K1", "Lopez, Ana", ANA.birth_date)
    assert send(another(3), **vars(ANA)).patient == kept
    assert kept.studies.count() == 3
    assert list(search_patients("007", DAY)) == list(search_patients("ana", DAY)) == [kept]
    assert trail(study) == (["patients_merged"], ["merged"])
    with pytest.raises(ValidationError, match="already one"):
        corrections.merge(duplicate=kept, kept=Patient.objects.get(number="007"), by=by)


def test_a_withdrawn_study_is_kept_marked_and_off_the_list(send, study, by):
    corrections.withdraw(study=study, reason="A test exposure", by=by)
    assert not current_studies().exists()
    assert "WITHDRAWN" in report_html(CurrentReport.of(study))
    assert send(another(1), number="009").patient.number == "009"
    corrections.reinstate(study=study, by=by)
    assert study in current_studies()
    assert trail(study) == (["study_withdrawn", "study_reinstated"], ["withdrawn", "reinstated"])


@pytest.mark.parametrize(
    ("born", "expected"), [(date(1981, 5, 1), ["adult"]), (date(2020, 5, 1), ["child", "adult"])]
)
def test_a_corrected_birth_date_brings_a_new_analysis_if_the_head_changes(
    study, by, born, expected
):
    corrections.correct(patient=study.patient, details=Identity("", ANA.name, born), by=by)
    assert heads(study) == expected
    assert trail(study) == (["patient_corrected"], ["corrected"])


def test_a_worker_holding_the_old_birth_date_stores_nothing(send, by, monkeypatch):
    study = send(taken_on=DAY, **vars(ANA))
    held = queue.claim()
    corrections.correct(patient=study.patient, details=BEN, by=by)
    with monkeypatch.context() as patch:
        patch.setattr(queue, "claim", lambda: held)
        tasks.analyse_next()
    assert heads(study) == ["child"]


def test_no_one_is_born_after_their_film(study, by):
    late = Identity("009", "Cy", date(2025, 1, 1))
    with pytest.raises(ValidationError, match="after the date of the film"):
        corrections.correct(patient=study.patient, details=late, by=by)
    with pytest.raises(ValidationError, match="after the date of the film"):
        corrections.move(study=study, details=late, by=by)
    assert trail(study) == ([], [])


def test_a_technician_cant_move_merge_or_withdraw(study, clinic):
    by = member(clinic).memberships.get()
    for act in [
        lambda: corrections.move(study=study, details=BEN, by=by),
        lambda: corrections.merge(duplicate=study.patient, kept=study.patient, by=by),
        lambda: corrections.withdraw(study=study, reason="Why not", by=by),
    ]:
        with pytest.raises(PermissionDenied):
            act()


def test_a_rejected_film_no_longer_counts_until_that_is_undone(study, by):
    films.reject(film=study.films.get(), reason="Movement", by=by.user)
    corrections.correct(patient=study.patient, details=BEN, by=by)
    work(study)
    assert (study.status, study.reason, study.tier) == ("not_assessed", "rejected", "")
    films.restore(film=study.films.get(), by=by.user)
    work(study)
    assert study.status == "assessed"
