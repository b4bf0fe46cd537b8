import pytest
from django.db import IntegrityError

from apps.studies.models import Film, Study
from apps.studies.services import by_precedence

FILMS = {
    **{tier: Film(status="assessed", tier=tier, score=0.5) for tier in ("LOW", "MEDIUM", "HIGH")},
    "queued": Film(status="queued"),
    "failed": Film(status="failed", reason="server_error"),
    "refused": Film(status="not_assessed", reason="bad_exposure"),
    "rejected": Film(status="not_assessed", reason="rejected"),
    "lateral": Film(status="not_assessed", reason="lateral"),
}


@pytest.mark.parametrize(
    ("films", "speaks"),
    [
        ("LOW HIGH MEDIUM", "HIGH"),
        ("queued MEDIUM", "MEDIUM"),
        ("LOW queued", "queued"),
        ("LOW failed", "failed"),
        ("LOW refused", "refused"),
        ("lateral LOW", "LOW"),
        ("rejected LOW", "LOW"),
        ("rejected lateral", "lateral"),
        ("lateral", "lateral"),
    ],
)
def test_a_study_is_low_only_when_every_frontal_film_is(films, speaks):
    assert by_precedence(FILMS[name] for name in films.split())[0] is FILMS[speaks]


def test_the_database_refuses_a_tier_on_an_unassessed_study(in_clinic, send):
    send()
    with pytest.raises(IntegrityError):
        Study.objects.update(tier="LOW")
