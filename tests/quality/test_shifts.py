"""The drift tests, against SciPy and in simulation. `-s` prints what docs/quality.md quotes."""

import numpy as np
import pytest
from scipy import stats

from apps.quality import shifts


def test_the_chances_are_scipys():
    past, recent = np.arange(400) < 8, np.arange(50) < 7
    exact = stats.fisher_exact([[7, 43], [8, 392]], alternative="greater").pvalue
    assert shifts.chance_of_refusals(past, recent) == pytest.approx(exact)
    rng = np.random.default_rng(0)
    past, recent = rng.normal(0, 1, 400), rng.normal(0.8, 1, 50)
    scaled = stats.ks_2samp(past, recent).statistic * np.sqrt(400 * 50 / 450)
    assert shifts.chance_of_scores(past, recent) == pytest.approx(stats.kstwobign.sf(scaled))


def quiet_films(rng, count, a_day):
    """Pneumonia's share changes each week, and one film in ten repeats a recent patient."""
    weeks = np.arange(count) // (7 * a_day)
    sick = rng.random(count) < rng.uniform(0.05, 0.15, weeks[-1] + 1)[weeks]
    log_odds, refused = rng.normal(np.where(sick, 1, -1.4), 1.4), rng.random(count) < 0.025
    for place in np.flatnonzero(rng.random(count) < 0.1):
        earlier = max(place - rng.integers(1, 3 * a_day + 1), 0)
        log_odds[place], refused[place] = log_odds[earlier] + rng.normal(0, 0.3), refused[earlier]
    return log_odds, refused.astype(float)


def films_until_notice(scores, refused, start, a_day, every):
    for seen in range(start + every, len(scores) + 1, every):
        series = {
            shifts.REFUSALS: refused[:seen],
            shifts.SCORES: scores[:seen][refused[:seen] == 0],
        }
        if any(test.shift(values, len(values), 30 * a_day) for test, values in series.items()):
            return seen - start
    return None


@pytest.mark.parametrize(
    ("a_day", "months", "every"),
    [
        pytest.param(5, 200, 3, marks=pytest.mark.thorough),
        pytest.param(40, 100, 20, marks=pytest.mark.thorough),
        pytest.param(5, 1000, 1, marks=pytest.mark.slow),
        pytest.param(20, 500, 2, marks=pytest.mark.slow),
        pytest.param(200, 300, 20, marks=pytest.mark.slow),
    ],
)
def test_a_quiet_month_seldom_raises_a_notice(a_day, months, every):
    rng, alarms = np.random.default_rng(a_day), 0
    for _ in range(months):
        past = int(rng.integers(125, 1200))
        films = quiet_films(rng, past + 30 * a_day, a_day)
        alarms += films_until_notice(*films, past, a_day, every) is not None
    print(f"{a_day} films a day: a notice in {alarms} of {months} quiet months")
    assert alarms / months < 0.05


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("rise", "refusals", "within"), [(0, 0.9, 10), (0, 0.2, 100), (2, 0, 50), (1, 0, 200)]
)
def test_a_fault_is_noticed(rise, refusals, within):
    rng, delays = np.random.default_rng(0), []
    for _ in range(50):
        scores, refused = quiet_films(rng, 1200, 20)
        scores[600:] += rise
        refused[600:] = np.maximum(refused[600:], rng.random(600) < refusals)
        delays.append(films_until_notice(scores, refused, 600, 20, 2) or np.inf)
    print(
        f"Log-odds +{rise}, {refusals:.0%} refused: median {np.median(delays)}, most {max(delays)}"
    )
    assert np.median(delays) <= within
