from datetime import date
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from apps.api.views.base import Cursor
from apps.studies.readers import refusals
from tests.conftest import member, work
from tests.films import another, chest, encoded, with_opacity

STUDIES = "/api/v1/studies/"


@pytest.fixture
def api(clinic, api_as):
    return api_as(member(clinic))


def upload(api, data, **fields):
    return api.post(STUDIES, {"file": SimpleUploadedFile("film", data), **fields})


def test_a_film_is_accepted_then_assessed_and_its_files_can_be_fetched(api):
    data = encoded(with_opacity())
    fields = {
        "patient_number": "007",
        "patient_name": "Ana",
        "birth_date": "1980-05-01",
        "sex": "f",
    }
    response = upload(api, data, **fields)
    queued = response.json()
    assert response.status_code == 201
    assert [queued[key] for key in ("status", "reason", "tier", "score", "side")] == ["queued"] + [
        None
    ] * 4
    assert (queued["patient"]["number"], queued["patient"]["sex"]) == ("007", "F")
    assert queued["films"][0]["overlay_url"] is None

    work()
    study = api.get(f"{STUDIES}{queued['id']}/").json()
    assert [study[key] for key in ("status", "tier", "side", "head")] == [
        "assessed",
        "HIGH",
        "right",
        "adult",
    ]
    assert study["margin"] > 0
    assert "not a diagnosis" in study["disclaimer"]
    (film,) = study["films"]
    assert api.get(film["original_url"]).getvalue() == data
    assert api.get(film["image_url"])["Content-Type"] == "image/jpeg"
    assert api.get(film["heat_map_url"])["Content-Type"] == "image/png"
    assert api.get(film["overlay_url"]).getvalue().startswith(b"\xff\xd8")
    pdf = api.get(study["report_url"], headers={"Accept": "application/pdf"})
    assert pdf.getvalue().startswith(b"%PDF")

    repeat = upload(api, data, **fields)
    assert (repeat.status_code, repeat.json()) == (200, study)


def test_a_film_is_added_and_a_bad_exposure_rejected(api):
    blank = encoded(chest().point(lambda grey: 0))
    address = f"{STUDIES}{upload(api, blank, patient_number='7').json()['id']}/"
    assert (
        api.post(address + "films/", {"file": SimpleUploadedFile("f", encoded())}).status_code
        == 201
    )
    work()
    good, bad = api.get(address).json()["films"]
    study = api.post(f"/api/v1/films/{good['id']}/reject/", {"reason": "Rotated"}).json()
    assert (study["tier"], study["reason"], study["films"][0]["id"]) == (None, "blank", bad["id"])
    rejected = study["films"][1]
    assert (rejected["tier"], rejected["margin"], rejected["overlay_url"]) == (None, None, None)
    assert "Rotated" in rejected["explanation"]
    assert api.get(rejected["image_url"]).status_code == 200


def test_in_doubt_the_patient_is_null(api):
    study = upload(api, encoded()).json()
    assert (study["patient"], study["doubt"]) == (None, "no_number")


@pytest.mark.parametrize(
    ("data", "fields", "reason", "words"),
    [
        (b"Dear colleague,", {}, "unsupported_type", "not an image"),
        (b"", {}, "empty_file", "empty"),
        (encoded(chest().resize((50, 50))), {}, "too_small", "at least 200 px"),
        (encoded(), {"birth_date": "01/02/1980"}, "invalid", "birth_date: Give the date as YYYY"),
        (encoded(), {"prior": "no"}, "invalid_choice", "prior"),
        (encoded(), {"sex": "X"}, "invalid_choice", "sex"),
        (encoded(), {"patient_name": "a\0b"}, "null_characters_not_allowed", "patient_name"),
    ],
    ids=["text", "empty", "tiny", "date", "prior", "sex", "null"],
)
def test_a_refusal_is_clear_and_stores_nothing(api, stored_files, data, fields, reason, words):
    response = upload(api, data, patient_number="7", **fields)
    assert (response.status_code, response.json()["reason"]) == (400, reason)
    assert words in response.json()["detail"]
    assert (stored_files(), api.get(STUDIES).json()["results"]) == ([], [])


def test_a_second_file_in_one_request_is_not_dropped_in_silence(api):
    files = [SimpleUploadedFile("film", another(number)) for number in (1, 2)]
    assert api.post(STUDIES, {"file": files}).json()["reason"] == "several_files"


def test_a_file_over_the_limit_is_a_413(api, monkeypatch):
    monkeypatch.setattr(refusals, "MAX_BYTES", 1000)
    response = upload(api, encoded())
    assert (response.status_code, response.json()["reason"]) == (413, "too_large")


def test_the_list_pages_by_cursor_and_filters(api, send, monkeypatch):
    monkeypatch.setattr(Cursor, "page_size", 2)
    first = send(encoded(with_opacity()), number="1", taken_on=date(2020, 1, 1))
    work()
    second, third = send(another(2), number="2"), send(another(3))

    def ids(address):
        page = api.get(address).json()
        return [study["id"] for study in page["results"]] + (
            ids(page["next"]) if page["next"] else []
        )

    assert ids(STUDIES) == [str(study.pk) for study in (third, second, first)]
    for query in [
        "tier=HIGH",
        "status=assessed",
        f"patient={first.patient_id}",
        "taken_until=2020-01-01",
    ]:
        assert ids(f"{STUDIES}?{query}") == [str(first.pk)]
    assert ids(f"{STUDIES}?in_doubt=true") == [str(third.pk)]
    assert api.get(f"{STUDIES}?tier=PURPLE").status_code == 400


def test_the_schema_is_valid_and_open(client, db):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=StringIO())
    assert STUDIES in client.get("/api/v1/schema/?format=json").json()["paths"]
