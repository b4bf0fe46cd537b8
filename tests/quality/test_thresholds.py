import pytest

from apps.accounts.models import AuditEntry
from apps.inference import registry
from apps.inference.models import Analysis
from apps.quality.thresholds import in_force
from tests.conftest import work
from tests.films import another
from tests.quality.rows import CUTS, scored

pytestmark = pytest.mark.usefixtures("in_clinic")
OWN = {"preset": "own", "adult_low": 0.4, "adult_high": 0.57, "child_low": 0.1, "child_high": 0.2}
THRESHOLDS = "/api/v1/quality/thresholds/"


def test_the_preview_counts_the_last_90_days_and_saves_nothing(clinic, page, timid):
    clinic.tier_preset = "paper"
    clinic.save()
    # A score on a cut-point belongs to the tier above it.
    scored(clinic, [0.1, 0.35, 0.56999, 0.4, 0.57, 0.7], [1, 1, 0, 1, 0, 1], days_ago=89)
    scored(clinic, [0.15, 0.25], head="child")
    scored(clinic, [None])
    scored(clinic, [0.1], [True], model=timid)
    scored(clinic, [0.1], [True], days_ago=90)
    scored(clinic, [0.1], [True], is_prior=True)
    scored(clinic, [0.1], [True], withdrawn_because="Entered twice")
    response = page("thresholds/?" + "&".join(f"{name}={cut}" for name, cut in OWN.items()))
    found = response.context["preview"]
    assert (found.days, found.studies, found.pneumonias) == (90, 8, 4)
    assert (found.without_tier, found.other_model) == (1, 1)
    tiers = [(e.low, e.medium, e.high, e.pneumonias_low) for e in (found.now, found.proposed)]
    assert tiers == [(3, 4, 1, 1), (2, 3, 3, 2)]
    assert found.proposed.flags_a_day == 6 / 90
    assert "More pneumonias would be called LOW" in response.text
    clinic.refresh_from_db()
    assert in_force(clinic).preset == "paper"


def test_a_young_clinics_flags_are_spread_over_its_own_days(clinic, api_as, by):
    scored(clinic, [0.349] * 4 + [0.9] * 2, days_ago=1)
    found = api_as(by.user).get(f"{THRESHOLDS}preview/?preset=paper").json()["figures"]
    assert (found["now"]["flags_a_day"], found["proposed"]["flags_a_day"]) == (3, 1)
    card = registry.facts(registry.default_model().hash).figures["test"]["heads"].values()
    assert found["now"]["test_pneumonias_low"] == sum(h["pneumonias_low"]["count"] for h in card)


def test_a_change_is_audited_and_applies_to_new_analyses_only(send, page, admin):
    work(old := send(another(1)))
    before = list(Analysis.objects.values())
    assert old.tier != "MEDIUM"
    page("thresholds/save/", OWN | {"adult_low": 0.001, "adult_high": 0.999})
    work(new := send(another(2)), old)
    analysis = new.films.get().analyses.get()
    assert (new.tier, analysis.low_cut, analysis.high_cut) == ("MEDIUM", 0.001, 0.999)
    assert list(Analysis.objects.filter(film__study=old).values()) == before
    entry = AuditEntry.objects.get(action="thresholds_changed")
    assert entry.user == admin.user
    assert [entry.details[when]["adult"] for when in ("was", "now")] == [
        [CUTS.low, CUTS.high],
        [0.001, 0.999],
    ]
    page("thresholds/save/", {"preset": "paper"})
    work(last := send(another(3)))
    assert last.films.get().analyses.get().low_cut == 0.35


def test_cut_points_chosen_on_one_model_never_apply_to_another(clinic, api_as, admin, timid):
    api, shipped = api_as(admin.user), registry.default_model()
    api.post(THRESHOLDS, {"preset": "paper"})
    assert api.post(THRESHOLDS, OWN).json()["cut_points"]["adult"] == {"low": 0.4, "high": 0.57}
    registry.adopt(model=timid, clinic=clinic)
    assert api.get(THRESHOLDS).json()["cut_points"]["adult"]["low"] == CUTS.low
    assert api.post(THRESHOLDS, OWN | {"model": shipped.hash}).json()["reason"] == "model_changed"
    registry.adopt(model=shipped, clinic=clinic)
    assert api.get(THRESHOLDS).json()["preset"] == "own"


@pytest.mark.parametrize(
    "bad",
    [
        {"adult_low": 0.501},
        {"adult_low": "NaN"},
        {"adult_low": ""},
        {"adult_low": 0.1234},
        {"adult_high": 0.2},
        {"child_high": 1.5},
        {"preset": "bold"},
    ],
)
def test_bad_cut_points_are_refused_with_no_way_to_save_them(page, api_as, admin, bad):
    text = page("thresholds/?" + "&".join(f"{k}={v}" for k, v in (OWN | bad).items())).text
    assert 'notice problem">' in text
    assert "Save these" not in text
    assert list(api_as(admin.user).post(THRESHOLDS, OWN | bad).json()["invalid"]) == list(bad)


def test_a_clinician_can_preview_but_not_save(client, by, api_as):
    client.force_login(by.user)
    assert "Only an admin can save" in client.get("/c/hill/quality/thresholds/?preset=paper").text
    assert client.post("/c/hill/quality/thresholds/save/", {"preset": "paper"}).status_code == 403
    assert api_as(by.user).post(THRESHOLDS, {"preset": "paper"}).status_code == 403
