"""Scored studies as rows alone, for tests that need hundreds."""

from datetime import timedelta
from uuid import uuid4

import numpy as np
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.inference import registry
from apps.inference.engine.bundle import load_bundle
from apps.inference.models import Analysis
from apps.studies.models import Film, Patient, Study

CUTS = load_bundle().heads["adult"].cut_points["screening"]


def drawn(count, seed=0, prevalence=0.3):
    """Findings, and scores that tell them apart about as well as the model's do."""
    rng = np.random.default_rng(seed)
    truth = rng.random(count) < prevalence
    return truth, np.where(truth, rng.beta(2, 1.2, count), rng.beta(0.9, 2.4, count))


@scopes_disabled()
def scored(clinic, scores, truth=None, *, days_ago=0, head="adult", model=None, film=(), **study):
    """A second apart, oldest first. None is a refusal. With no `truth`, none is signed."""
    model, rows = model or registry.default_model(), []
    for place, score in enumerate(scores):
        at = timezone.now() - timedelta(days=days_ago, seconds=len(scores) - place)
        day, number = timezone.localdate(at, clinic.zone), uuid4().hex
        outcome = {"status": "not_assessed", "reason": "bad_exposure"}
        if score is not None:
            outcome = {"status": "assessed", "score": float(score), "tier": CUTS.tier(score)}
        reading = {"unread_since": at}
        if truth is not None:
            reading = {"finding": "pneumonia" if truth[place] else "no_pneumonia"}
        patient = Patient(clinic=clinic, number=number, number_key=number)
        dates = {"taken_on": day, "received_on": day, "received_at": at}
        one = Study(clinic=clinic, patient=patient, **dates | outcome | reading | study)
        file = {"sha256": number, "size": 1, "width": 1, "height": 1, "received_at": at}
        its_film = Film(clinic=clinic, study=one, **file | outcome | dict(film))
        analysis = Analysis(clinic=clinic, film=its_film, model=model, **outcome)
        if score is not None:
            analysis.head, analysis.low_cut, analysis.high_cut = head, CUTS.low, CUTS.high
        rows.append((patient, one, its_film, analysis))
    for kind in zip(*rows, strict=True):
        type(kind[0]).objects.bulk_create(kind)
    return [row[1] for row in rows]
