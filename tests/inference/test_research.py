"""Research findings: beside the result where a clinic asks for them, and nowhere else."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string
from PIL import Image

from apps.accounts.services import working_in
from apps.inference import registry
from apps.inference.engine.bundle import load_bundle
from apps.inference.engine.findings import FindingsHead
from apps.inference.models import Analysis, ResearchResult
from apps.reports.export import export_clinic
from apps.studies.models import OVERRIDDEN
from tests.conftest import work
from tests.films import another, encoded

pytestmark = pytest.mark.usefixtures("in_clinic")
SCORES = np.array([0.9135, 0.2375, 0.3515, 0.6795])  # COVID, normal, pneumonia, TB
COVID = {
    "auroc": 0.67,
    "intervals": {"auroc": [0.55, 0.78]},
    "by_source": {"one": {"auroc": 0.56, "intervals": {"auroc": [0.45, 0.66]}}},
}


def install(scores=SCORES, farthest=1e9):
    """The real backbone, under a head that gives every film the same scores."""
    nothing = np.zeros((4, 1024), np.float32)
    findings = FindingsHead(nothing, np.log(scores / (1 - scores)), nothing, farthest)
    figures = {"external": {"findings": {"by_own_score": {"covid": COVID, "tb": None}}}}
    bundle = replace(load_bundle(), recipe="lungcv", findings=findings, figures=figures)
    return registry.install(bundle=bundle)


def run_chore():
    (name,) = (name for name in settings.CHORES if "research" in name)
    import_string(name)()


def switch(clinic, on):
    clinic.shows_research = on
    clinic.save()


@pytest.fixture
def study(clinic, send):
    switch(clinic, True)
    work(study := send())
    return study


@pytest.fixture
def page(client, admin_of_hill):
    return lambda study: " ".join(client.get(f"/c/hill/studies/{study.pk}/").text.split())


def test_a_clinic_sees_none_until_its_admin_turns_them_on(clinic, send, client, page):
    install()
    work(study := send())
    run_chore()
    assert not ResearchResult.objects.exists()
    assert "Research findings" not in page(study)

    form = client.get("/c/hill/settings/").context["form"]
    typed = {field.name: field.value() for field in form if field.value()}
    client.post("/c/hill/settings/", typed | {"shows_research": "on"})
    assert "There are none for this film" in page(study)
    run_chore()
    shown = page(study)
    assert "COVID-19</th> <td>0.913</td> <td>0.56 (0.45 to 0.66)</td>" in shown
    assert "Tuberculosis</th> <td>0.679</td> <td>Not measured</td>" in shown

    switch(clinic, False)
    assert "Research findings" not in page(study)


def test_they_change_no_tier_and_reach_no_report_api_or_export(
    clinic, study, client, admin_of_hill, api_as
):
    api = api_as(admin_of_hill.user)

    def everything_else():
        return (
            client.get(f"/c/hill/studies/{study.pk}/report.pdf").getvalue(),
            api.get(f"/api/v1/studies/{study.pk}/").json(),
            list(Analysis.objects.values()),
        )

    before = everything_else()
    assert before[0].startswith(b"%PDF")
    install()
    run_chore()
    assert ResearchResult.objects.get().scores["covid"] == pytest.approx(0.9135)
    assert everything_else() == before
    exported = {name: b"".join(parts) for name, parts in export_clinic(clinic=clinic, by=None)}
    assert b"analysis" in exported["tables/researchresult.jsonl"]
    assert b"covid" not in exported["tables/researchresult.jsonl"]


def test_the_newest_model_may_be_uncertain_or_not_recognise_the_film(study, page):
    install(scores=SCORES / 2)
    run_chore()
    assert "Uncertain: no score" in page(study)
    install(farthest=0)
    run_chore()
    assert "Unrecognised" in page(study)
    assert "COVID-19" not in page(study)


def test_they_wait_while_a_film_of_any_clinic_does(study, send, other_clinic):
    install()
    waiting = send(another(1), to=other_clinic)
    run_chore()
    assert not ResearchResult.objects.exists()
    work(waiting)
    run_chore()
    run_chore()
    assert ResearchResult.objects.get().analysis.study == study
    with working_in(other_clinic):
        assert not ResearchResult.objects.exists()


def test_refused_overridden_and_old_films_get_none(study, send):
    install()
    Analysis.objects.update(created_at=timezone.now() - timedelta(days=2))
    work(send(encoded(Image.new("L", (400, 400)))))
    work(forced := send(another(1)))
    Analysis.objects.filter(film__study=forced).update(reason=OVERRIDDEN)
    run_chore()
    assert not ResearchResult.objects.exists()


def test_a_film_that_cant_be_scored_keeps_its_tier_and_holds_up_no_other(study, send, page):
    install()
    work(damaged := send(another(1)))
    with Analysis.objects.get(film__study=damaged).image.open("wb") as picture:
        picture.write(b"oops")
    run_chore()
    assert "couldn't score this film" in page(damaged)
    assert Analysis.objects.get(film__study=damaged).tier == damaged.films.get().tier != ""
    assert "COVID-19" in page(study)


def test_a_networks_own_score_is_not_called_calibrated(study, send, page):
    registry.adopt(model=install())
    work(other := send(another(1)))
    assert ["Calibrated score" in page(each) for each in (study, other)] == [True, False]
