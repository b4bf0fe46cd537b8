import re
from datetime import timedelta

import pytest
from django.utils import timezone
from django_scopes import scope

from apps.studies import referrals
from apps.studies.models import Presence
from apps.studies.referrals import Referral
from apps.studies.worklist import Part, Worklist, note_open
from tests.conftest import member, studies_of, work
from tests.films import another

pytestmark = pytest.mark.usefixtures("in_clinic")


@pytest.mark.parametrize("long", [1000, 3])
def test_the_order_is_urgent_overdue_high_unknown_medium_low_and_oldest_first(
    clinic, monkeypatch, long
):
    monkeypatch.setattr("apps.studies.worklist.LONG", long)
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
