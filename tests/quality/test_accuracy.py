from datetime import date, timedelta

import numpy as np
import pytest
from django.utils import timezone
from sklearn import metrics as sklearn
from sklearn.calibration import calibration_curve

from apps.inference import films as film_actions
from apps.inference import registry
from apps.inference.training.evaluation.accuracy import AGE_BANDS as CARDS_AGE_BANDS
from apps.quality import counts
from apps.quality.accuracy import AGE_BANDS
from apps.quality.models import Count
from apps.reports import corrections
from apps.studies.models import Patient
from tests import films
from tests.conftest import amend, sign, work
from tests.quality.rows import CUTS, drawn, scored

pytestmark = pytest.mark.usefixtures("in_clinic")


def by_sklearn(truth, scores, cut):
    flagged = scores >= cut
    return {
        "sensitivity": sklearn.recall_score(truth, flagged),
        "specificity": sklearn.recall_score(truth, flagged, pos_label=0),
        "ppv": sklearn.precision_score(truth, flagged),
        "npv": sklearn.precision_score(truth, flagged, pos_label=0),
    }


def assert_as_sklearn(accuracy, truth, scores, text):
    area = sklearn.roc_auc_score(truth, scores)
    assert accuracy["auroc"]["value"] == pytest.approx(area, abs=1e-12)
    assert f"<b>{area:.3f}</b>" in text
    for point, cut in [("not_low", CUTS.low), ("high", CUTS.high)]:
        for name, value in by_sklearn(truth, scores, cut).items():
            found = accuracy[point][name]
            assert found["value"] == pytest.approx(value, abs=1e-12)
            assert found["low"] - 1e-9 <= value <= found["high"] + 1e-9
            assert f"<b>{value:.1%}</b>" in text


def test_each_group_has_scikit_learns_figures(clinic, machine, page):
    first, second = drawn(90), drawn(110, seed=1)
    scored(clinic, first[1], first[0], film={"view": "PA", "machine": machine, "stated_age": 39})
    scored(clinic, second[1], second[0], film={"view": "AP", "stated_age": 40})
    both = [np.concatenate(pair) for pair in zip(first, second, strict=True)]
    expected = {"": both, "view-PA": first, "age-40 to 64": second, f"machine-{machine.pk}": first}
    for group, (truth, scores) in expected.items():
        response = page(f"?group={group}")
        assert_as_sklearn(response.context["shown"]["accuracy"], truth, scores, response.text)
    assert "Room 1 (Acme)" in response.text


def test_the_reliability_plot_is_scikit_learns_when_the_classes_are_equal(clinic, page):
    truth, scores = np.arange(100) < 50, drawn(100)[1]
    scored(clinic, scores, truth)
    seen, said = calibration_curve(truth, scores, n_bins=10)
    marks = page().context["reliability"]
    assert np.array([(m.x, 1 - m.y) for m in marks]) == pytest.approx(np.c_[said, seen])


def test_the_model_cards_figures_stand_beside_the_clinics(clinic, page):
    truth, scores = drawn(100)
    scored(clinic, scores, truth, film={"view": "PA"})
    test = registry.facts(registry.default_model().hash).figures["test"]["heads"]["adult"]
    low, high = test["operating_points"]["not_low"]["intervals"]["sensitivity"]
    text = page().text
    assert f"{low:.1%}&ndash;{high:.1%}" in text
    assert f"<b>{test['auroc']:.3f}</b>" in text
    assert f"Card: {test['by']['view']['PA']['auroc']:.3f}" in text
    assert "saw the model" in text
    assert {band: stop for band, (stop, _) in AGE_BANDS.items()} == CARDS_AGE_BANDS


def test_with_too_few_it_says_how_many_more_and_gives_no_figure(clinic, page, api_as, by):
    scored(clinic, [0.9] * 19 + [0.1] * 17, [True] * 19 + [False] * 17)
    text = page().text
    assert "Needs 1 more signed with pneumonia, and 3 more without." in text
    assert "%</b>" not in text
    overall = api_as(by.user).get("/api/v1/quality/accuracy/").json()["figures"]["overall"]
    assert (overall["accuracy"], overall["more_others_needed"]) == (None, 3)
    scored(clinic, [0.9, 0.1, 0.1, 0.1], [True, False, False, False])
    assert '<b>100.0%</b> <span class="range">83.9%&ndash;100.0%' in page().text  # Wilson's


def test_only_standing_findings_on_trusted_scores_count(clinic, page, timid):
    def one(score=0.9, **details):
        scored(clinic, [score], [True], **details)

    one()
    one(is_prior=True)
    one(days_ago=90)
    one(head="child")
    one(model=timid)
    one(score=None)
    one(finding="indeterminate")
    one(withdrawn_because="Entered twice")
    one(unread_since=timezone.now())
    one(reason="gate_overridden")
    scored(clinic, [0.9])
    counted = {
        query: page(query).context["shown"]["studies"]
        for query in ("", "?span=quarter", "?head=child", f"?model={timid.hash}")
    }
    assert list(counted.values()) == [3, 2, 1, 1]
    assert set(page().context["figures"]["left_out"].values()) == {1}


@pytest.mark.thorough
def test_a_study_counts_once_by_its_latest_finding_and_the_film_that_speaks(send, by, page):
    def shown(query=""):
        figures = page(query).context["figures"]
        return figures["overall"]["studies"], figures["overall"]["pneumonias"]

    study = send(number="7", birth_date=date(1980, 1, 1))
    send(films.encoded(films.with_opacity()), add_to=study)
    work(study)
    sign(study, by)
    assert shown() == (1, 0)
    amend(study, by, finding="pneumonia")
    assert shown() == (1, 1)
    film = study.films.get(score=study.score)
    film_actions.reject(film=film, reason="Moved", by=by.user)
    assert shown() == (1, 1)
    film_actions.restore(film=film, by=by.user)
    work(study)
    assert (film.analyses.count(), shown()) == (2, (1, 1))
    corrections.withdraw(study=study, reason="Entered twice", by=by)
    assert shown() == (0, 0)


def test_the_age_group_follows_a_corrected_birth_date(clinic, page):
    scored(clinic, [0.9], [True], film={"stated_age": 30})
    Patient.objects.update(birth_date=date(1940, 1, 1))
    groups = page().context["figures"]["groups"]
    assert [group["key"] for group in groups if group["by"] == "age"] == ["65 and over"]


def test_disagreements_lead_to_the_films(clinic, page, api_as, by):
    studies = scored(clinic, [0.001, 0.9, 0.5, None, 0.9, 0.001], [1, 0, 0, 1, 1, 0])
    scored(clinic, [0.001], [True], withdrawn_because="Entered twice")
    api = api_as(by.user)
    for kind, study in zip(["missed", "false_alarm", "medium", "unscored"], studies, strict=False):
        response = page(f"disagreements/?kind={kind}")
        assert response.context["page"] == [study]
        assert f'href="/c/hill/studies/{study.pk}/"' in response.text
        listed = api.get(f"/api/v1/quality/disagreements/?kind={kind}").json()["results"]
        assert [row["id"] for row in listed] == [str(study.pk)]


@pytest.mark.parametrize("most_live", [2000, 50])
def test_no_figure_includes_another_clinic(
    clinic, other_clinic, by, api_as, monkeypatch, most_live
):
    monkeypatch.setattr(counts, "MOST_COUNTED_LIVE", most_live)
    truth, scores = drawn(100)
    scored(clinic, [*scores, 0.001], [*truth, True])
    api = api_as(by.user)

    def every_figure():
        Count.objects.all().delete()
        counts.recount_due()
        names = ["accuracy/", "drift/", "thresholds/preview/?preset=paper", "disagreements/"]
        answers = [api.get(f"/api/v1/quality/{name}").json() for name in names]
        return [answer.get("results") or answer["figures"] for answer in answers]

    alone = every_figure()
    scored(other_clinic, [0.001] * 130 + [None] * 30, [True] * 160, days_ago=5)
    assert all(alone)
    assert every_figure() == alone
    assert api.get("/api/v1/quality/drift/").json()["notices"] == []


def test_a_large_clinics_figures_say_when_they_were_counted(clinic, page, monkeypatch):
    truth, scores = drawn(100)
    scored(clinic, scores, truth)
    live = page().context["figures"]
    monkeypatch.setattr(counts, "MOST_COUNTED_LIVE", 99)
    assert "being counted" in page().text
    counts.recount_due()
    scored(clinic, [0.5], [True])
    counts.recount_due()
    assert page().context["figures"] == live
    assert "Counted on" in page().text
    Count.objects.update(due_at=timezone.now() - timedelta(hours=1))
    assert "out of date" in page().text
    counts.recount_due()
    assert page().context["shown"]["studies"] == 101


def test_figures_counted_at_other_cut_points_are_never_shown(clinic, page, monkeypatch):
    monkeypatch.setattr(counts, "MOST_COUNTED_LIVE", 0)
    scored(clinic, [0.5], [True])
    counts.recount_due()
    assert page("thresholds/save/", {"preset": "paper"}).context["preview"]
    assert "being counted" in page().text
    counts.recount_due()
    assert "LOW is under 0.350" in page().text


@pytest.mark.parametrize("query", ["span=ever", "head=cat", "model=0", "model=%00"])
def test_a_bad_question_is_refused(client, page, api_as, by, query):
    assert client.get(f"/c/hill/quality/?{query}").status_code == 400
    assert api_as(by.user).get(f"/api/v1/quality/accuracy/?{query}").status_code == 400
