import re
from datetime import UTC, date, datetime
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from apps.inference import queue
from apps.studies.models import Film, Study
from apps.studies.templatetags.clinical import score
from apps.studies.worklist import note_open
from tests.conftest import amend, member, revision, sign, work
from tests.films import another, chest, encoded

pytestmark = pytest.mark.usefixtures("in_clinic")


@pytest.fixture(autouse=True)
def signed_in(client, clinic):
    client.force_login(member(clinic))


def page(client, study):
    return client.get(f"/c/hill/studies/{study.pk}/").text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Dear colleague,", "not an image"),
        (b"", "file is empty"),
        (encoded(chest().resize((50, 50))), "too small: 50 × 50"),
    ],
    ids=["text", "empty", "tiny"],
)
def test_a_refused_upload_says_why_and_keeps_what_was_typed(client, stored_files, data, message):
    form = {"file": SimpleUploadedFile("film.png", data), "patient_number": "A-17"}
    text = client.post("/c/hill/upload/", form).text
    assert message in text
    assert 'value="A-17"' in text
    assert (stored_files(), Study.objects.count()) == ([], 0)


def test_a_page_polls_only_while_its_film_waits(client, send):
    study = send()
    assert "?waiting=queued" in page(client, study)
    assert client.get(f"/c/hill/studies/{study.pk}/?waiting=queued-late").status_code == 204
    assert "No worker is ready" in page(client, study)
    queue.beat("a worker")
    assert "No worker is ready" not in page(client, study)
    work()
    assert "?waiting=" not in client.get(f"/c/hill/studies/{study.pk}/?waiting=queued").text


def test_the_overlay_starts_hidden_on_a_low_film_only(client, send):
    work(study := send())
    for tier, start in [("LOW", "0"), ("MEDIUM", "60")]:
        Film.objects.update(tier=tier)
        text = page(client, study)
        assert re.search(r'name="opacity"[^>]* value="(\d+)"', text)[1] == start


def test_a_failed_film_has_no_tier_and_a_retry_button(client, send):
    study = send()
    queue.settle(film=queue.claim(), outcome={"status": "failed", "reason": "server_error"})
    assert "Try again" in page(client, study)
    assert "LOW" not in page(client, study)
    assert "Try again" in client.get("/c/hill/").text
    picture = re.search(r'data-image="(.*?)"', page(client, study))[1]
    assert Image.open(BytesIO(client.get(picture).getvalue())).size == chest().size
    client.post(f"/c/hill/studies/{study.pk}/retry/")
    work(study)
    assert study.status == "assessed"


def test_a_study_in_doubt_is_filed_from_its_page(client, send):
    study = send(name="Ana López")
    assert "Whose film is this?" in page(client, study)
    address = f"/c/hill/studies/{study.pk}/"
    assert "record number." in client.post(address, {"patient_number": "0000"}).text
    assert "Ana López" in client.get("/c/hill/in-doubt/").text
    text = client.post(address, {"patient_number": "A-17"}, follow=True).text
    assert "A-17" in text
    assert "Whose film is this?" not in text
    assert "Every study has its patient" in client.get("/c/hill/in-doubt/").text


def test_a_patients_history_follows_exposure_not_arrival(client, send):
    for number, year in enumerate([2021, 2023, 2022]):
        patient = send(another(number), number="7", taken_on=date(year, 3, 5)).patient
    send(another(9), number="8", taken_on=date(2020, 3, 5))
    text = client.get(f"/c/hill/patients/{patient.pk}/").text
    assert re.findall(r">5 Mar (\d{4})</a>", text) == ["2023", "2022", "2021"]


def test_names_stay_text_and_out_of_caches(client, send):
    study = send(number="<i>7", name="<script>alert(1)</script>")
    patient = f"patients/{study.patient_id}/"
    for path in ["", f"studies/{study.pk}/", "patients/", patient, patient + "upload/"]:
        response = client.get(f"/c/hill/{path}")
        assert "&lt;script&gt;alert" in response.text
        assert "<i>7" not in response.text
        assert "no-store" in response["Cache-Control"]


@pytest.mark.thorough
def test_a_longer_list_makes_no_more_queries(client, send, by, api_as):
    def add(number):
        work(study := send(another(number), number="7"))
        sign(study, by, "pneumonia")
        amend(study, by)
        waiting = send(another(100 + number), number=f"W{number}")
        note_open(study=waiting, by=member(by.clinic, email=f"{number}@example.org"))
        send(another(200 + number))
        return study.patient_id

    def queries(client, path):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path).getvalue()
        return path, len(captured)

    patient, api = add(1), api_as(by.user)
    both = ["needs-action/", "studies/", "studies.csv", "patients/", "dashboard/"]
    lists = [
        *((client, f"/c/hill/{path}") for path in [*both, "", "in-doubt/", f"patients/{patient}/"]),
        *(
            (api, f"/api/v1/{path}")
            for path in [*both, "worklist/", f"patients/{patient}/studies/"]
        ),
    ]
    [queries(*each) for each in lists]  # The first sight of a patient is audited.
    with_one = [queries(*each) for each in lists]
    add(2), add(3)
    assert [queries(*each) for each in lists] == with_one


def test_the_model_card_states_data_limits_and_figures(client):
    text = client.get("/c/hill/model/").text
    assert all(part in text for part in ("Training data", "CC BY 4.0", "Limits", "AUROC"))


def test_health_needs_a_worker(client):
    assert client.get("/healthz").status_code == 503
    queue.beat("a worker")
    assert client.get("/healthz").status_code == 200


def test_a_score_just_under_a_cut_is_not_shown_on_it():
    assert [score(0.64999), score(0.65), score(0.029)] == ["0.649", "0.650", "0.029"]


def test_a_result_that_the_page_is_about_to_show_is_no_reason_to_reload(client, send):
    study = send(another(1), number="7")
    opened = {"revision": revision(study)}
    work(study)

    def says_changed(**more):
        return (
            "has changed"
            in client.post(f"/c/hill/studies/{study.pk}/presence/", opened | more).text
        )

    assert (study.tier, says_changed(waiting=""), says_changed()) == ("HIGH", False, True)
    send(another(2), add_to=study)
    assert says_changed(waiting="")


def test_times_are_on_the_24_hour_clock_in_the_clinics_zone(client, send):
    study = send()
    Study.objects.update(received_at=datetime(2026, 3, 5, 13, 7, tzinfo=UTC))
    assert "5 Mar 2026, 16:07" in page(client, study)
