import re
from datetime import date, timedelta

import pytest
from django.utils import timezone
from django_scopes import scope

from apps.studies import referrals
from apps.studies.identity import Identity
from apps.studies.models import Patient, Presence
from apps.studies.referrals import Referral
from apps.studies.worklist import Part, Worklist, note_open
from tests.conftest import member, studies_of, work
from tests.films import another

pytestmark = pytest.mark.usefixtures("in_clinic")


@pytest.fixture(params=[(1000, 1000), (0, 1000), (0, 0)], ids=["short", "long", "broad"])
def any_length(request, monkeypatch):
    for name, limit in zip(("worklist.LONG", "search.MANY"), request.param, strict=True):
        monkeypatch.setattr(f"apps.studies.{name}", limit)


def test_the_order_is_urgent_overdue_high_unknown_medium_low_and_oldest_first(clinic, any_length):
    expected = studies_of(
        clinic,
        ("LOW", 1, {"is_urgent": True}),
        ("HIGH", 241),
        ("LOW", 900),
        ("HIGH", 20),
        ("HIGH", 10),
        ("failed", 40),
        ("not_assessed", 30),
        ("LOW", 25, {"reason": "gate_overridden"}),
        ("queued", 20),
        ("MEDIUM", 200),
        ("LOW", 239),
        ("LOW", 5),
    )
    studies_of(clinic, ("HIGH", 9, {"unread_since": None}), ("HIGH", 9, {"withdrawn_because": "x"}))
    worklist = Worklist([clinic])
    assert worklist[:50] == expected
    assert worklist[2:5] == expected[2:5]
    assert list(worklist.counts().values()) == [12, 1, 2, 3, 3, 1, 5]
    assert Worklist([clinic], Part.OVERDUE)[:50] == expected[1:3]
    assert Worklist([clinic], search=expected[6].patient.number.upper())[:50] == [expected[6]]
    assert Worklist([clinic], search="pat")[1:50] == expected[1:]
    assert Worklist([clinic], Part.OVERDUE, "pat")[:50] == expected[1:3]


@pytest.mark.parametrize("text", ["LOP an", "0012", "old-7", "1 May 1980"])
def test_a_search_finds_its_patient_and_no_other(clinic, other_clinic, any_length, text):
    ours, _ = studies_of(clinic, ("LOW", 9), ("HIGH", 9))
    with scope(clinic=other_clinic):
        (theirs,) = studies_of(other_clinic, ("HIGH", 9))
    for patient in (ours.patient, theirs.patient):
        patient.identity = Identity("A-0012", "Ana López", date(1980, 5, 1))
        patient.save()
        Patient.objects.create(clinic=patient.clinic, number="OLD-7", merged_into=patient)
    assert Worklist([clinic], search=text)[:50] == [ours]


def test_a_search_finds_a_study_in_doubt_by_what_it_was_sent_with(clinic, send, any_length):
    studies_of(clinic, ("HIGH", 9))
    in_doubt = send(number="", name="Ana Lopez")
    assert in_doubt.patient is None
    assert Worklist([clinic], search="lopez")[:50] == [in_doubt]


def test_only_a_search_that_is_broad_in_this_clinic_goes_uncounted(
    clinic, other_clinic, client, by, monkeypatch
):
    for name in ("worklist.LONG", "search.MANY"):
        monkeypatch.setattr(f"apps.studies.{name}", 2)
    first, *_ = studies_of(clinic, ("HIGH", 9), ("LOW", 9), ("LOW", 9))
    for end in "abc":
        Patient.objects.create(clinic=other_clinic, number=first.patient.number + end)
    client.force_login(by.user)

    def chips(search):
        page = client.post("/c/hill/", {"search": search}).text
        return re.findall(r'id="part-(?:all|high)".*?>(.*?)</a>', page)

    assert chips("pat") == ["All", "HIGH"]
    assert chips(first.patient.number) == ["All <b>1</b>", "HIGH <b>1</b>"]


def test_a_count_that_stopped_says_so(clinic, client, by, monkeypatch):
    for name in ("worklist.LONG", "worklist.MOST_COUNTED", "templatetags.clinical.MOST_COUNTED"):
        monkeypatch.setattr(f"apps.studies.{name}", 2)
    studies_of(clinic, ("HIGH", 9), ("LOW", 9), ("LOW", 9), ("LOW", 9))
    client.force_login(by.user)
    counts = re.findall(r"<b>(.*?)</b></a>", client.get("/c/hill/").text)
    assert counts == ["2+", "0", "0", "1", "0", "0", "2+"]


def test_across_clinics_each_has_its_own_limit(clinic, other_clinic):
    other_clinic.wait_limit = 30
    high, low = studies_of(clinic, ("HIGH", 5), ("LOW", 100))
    (overdue,) = studies_of(other_clinic, ("LOW", 31))
    with scope(clinic=[clinic, other_clinic]):
        assert Worklist([clinic, other_clinic])[:50] == [overdue, high, low]


def test_the_next_study_is_one_that_no_colleague_has_open(clinic, by):
    first, second = studies_of(clinic, ("HIGH", 9), ("LOW", 9))
    note_open(study=first, by=(colleague := member(clinic)))
    assert [Worklist([clinic]).next_for(user) for user in (by.user, colleague)] == [second, first]
    Presence.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    assert Worklist([clinic]).next_for(by.user) == first


def test_only_a_person_takes_back_urgent(clinic, send, by):
    study = send(another(1), number="7", referral=Referral("Cough", 88, True), prior=True)
    send(another(2), add_to=study)
    send(another(1), number="7", referral=Referral(oxygen_saturation=91))
    work(study)
    assert (study.indication, study.oxygen_saturation, study.priority) == ("Cough", 91, 0)
    referrals.change(study=study, referral=Referral(), by=by.user)
    assert [each.priority for each in Worklist([clinic])[:50]] == [1]


def test_a_prior_is_no_ones_work_until_it_is_sent_as_todays(clinic, send, by):
    study = send(number="7", prior=True)
    assert Worklist([clinic])[:50] == []
    send(number="7", sent_by=by.user)
    assert Worklist([clinic])[:50] == [study]


def test_a_prior_that_is_marked_urgent_joins_the_list(clinic, send, by):
    study = send(number="7", prior=True)
    referrals.change(study=study, referral=Referral(is_urgent=True), by=by.user)
    assert Worklist([clinic])[:50] == [study]
