import csv
import html
import re
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest

from apps.accounts.spreadsheets import csv_chunks
from apps.reports.dashboard import Period, dashboard
from apps.reports.models import PastCounts
from apps.reports.tallies import BY_TIER, by_tier, count_past_days
from tests.conftest import studies_of

pytestmark = pytest.mark.usefixtures("in_clinic")
DAY = 24 * 60


def signed_in(minutes):
    return {"unread_since": None, "finding": "no_pneumonia", "minutes_to_sign": minutes}


@pytest.fixture
def studies(clinic, other_clinic):
    studies_of(other_clinic, ("HIGH", 0), ("not_assessed", 0, {"reason": "infant"}))
    return studies_of(
        clinic,
        ("HIGH", 0, signed_in(14)),
        ("HIGH", 0),
        ("LOW", 3 * DAY, signed_in(15)),
        ("MEDIUM", 29 * DAY, signed_in(2000)),
        ("not_assessed", 0, {"reason": "blank"}),
        ("not_assessed", DAY, {"reason": "blank"}),
        ("failed", 0, {"reason": "server_error"}),
        ("HIGH", 30 * DAY, signed_in(1)),
        ("HIGH", 0, {"is_prior": True, "unread_since": None}),
        ("HIGH", 0, {"withdrawn_because": "A test"}),
    )


def counts(tallies):
    return [tally.count for tally in tallies]


def test_the_figures_are_this_clinics_own_work_in_the_period(clinic, studies):
    figures = dashboard(clinic, Period.DAYS)
    assert (figures.volume.count, counts(figures.tiers)) == (7, [2, 3, 1, 1])
    assert [figures.intervals[day].total for day in (0, -4, -2, -1)] == [1, 1, 1, 4]
    assert (counts(figures.time_to_sign), figures.median_minutes_to_sign) == ([1, 1, 0, 0, 1], 15)
    assert [(each.label, each.count) for each in figures.refusals] == [
        ("Blank", 2),
        ("Server fault", 1),
    ]
    assert counts(figures.backlog) == [4, 0, 1, 1, 3, 0, 0]
    assert [dashboard(clinic, p).volume.count for p in (Period.WEEKS, Period.MONTHS)] == [8, 8]


def test_each_bar_leads_to_as_many_studies_as_it_shows(client, by, studies):
    client.force_login(by.user)
    page = client.get("/c/hill/dashboard/").text
    bars = re.findall(r'<li><a href="([^"]+)">.*?<b>(\d+)</b>', page)
    blocks = re.findall(r'<a href="([^"]+)" tabindex="-1"><title>.*?: (\d+)</title>', page)
    assert (len(bars), len(blocks)) == (13, 5)
    for link, count in bars + blocks:
        assert client.get(html.unescape(link)).text.count("data-row") == int(count), link


def test_a_day_is_the_clinics_own(clinic):
    late = datetime(2024, 3, 1, 22, tzinfo=UTC)  # One in the morning in Nairobi
    (study,) = studies_of(clinic, ("LOW", 0, {"received_at": late}))
    assert study.received_on == late.date() + timedelta(1)


def test_the_export_follows_the_filters(client, by, studies):
    studies[0].patient.name = '=HYPERLINK("x")'
    studies[0].patient.save()
    client.force_login(by.user)
    text = client.get("/c/hill/studies.csv?tier=HIGH&minutes_to_sign_from=10").getvalue()
    (row,) = csv.DictReader(StringIO(text.decode("utf-8-sig")))
    assert (row["study"], row["name"]) == (str(studies[0].pk), """'=HYPERLINK("x")""")
    assert row["received_at"].endswith("+03:00")
    assert client.get("/c/hill/studies.csv?tier=PURPLE").status_code == 400


@pytest.mark.parametrize(
    "text", ["=1+1", " +1", "-2", "@SUM(A1)", "\t=1", "007", "1E5", "12-3", "1234567890123456"]
)
def test_text_that_a_spreadsheet_would_change_gets_an_apostrophe(text):
    written = b"".join(csv_chunks([[text, "Ana; =1", "17", -0.5]])).decode("utf-8-sig")
    assert written == f"""\"'{text}","Ana; =1","17",-0.5\r\n"""


def test_counting_old_days_ahead_changes_no_figure(clinic, other_clinic, studies):
    old = [("LOW", days * DAY, signed_in(70)) for days in (31, 32, 200, 900)]
    studies_of(clinic, *old, ("failed", 40 * DAY, {"reason": "worker_died"}))

    def figures():
        tiers = {
            pk: [found[t] for t in BY_TIER] for pk, found in by_tier([clinic, other_clinic]).items()
        }
        return [dashboard(clinic, period) for period in Period], tiers

    live = figures()
    count_past_days()
    assert PastCounts.objects.get().totals["LOW"] == 3
    assert figures() == live
    assert list(live[1].values()) == [[3, 4, 1, 5], [1, 1, 0, 0]]
