import base64
from datetime import date

import numpy as np
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from fhir.resources.R4B import get_fhir_model_class

from apps.accounts.models import AuditEntry
from apps.inference import films as film_actions
from apps.reports import corrections
from apps.studies.models import Patient, Study
from tests import films
from tests.conftest import amend, sign, work
from tests.exchange.conftest import JOHN, film

OF_A_STUDY = ("ImagingStudy", "Observation", "DiagnosticReport")


def parsed(response, status=200):
    """Every answer is first read by fhir.resources."""
    assert (response.status_code, response["Content-Type"]) == (status, "application/fhir+json")
    resource = response.json()
    get_fhir_model_class(resource["resourceType"]).model_validate_json(response.content)
    return resource


@pytest.fixture
def reader(with_key):
    return with_key("read")


@pytest.fixture
def get(reader):
    return lambda path, status=200: parsed(reader.get(f"/fhir/{path.split('/fhir/')[-1]}"), status)


@pytest.fixture
def found(get):
    return lambda path: [entry["resource"]["id"] for entry in get(path).get("entry", [])]


def ids(*rows):
    return [str(row.pk) for row in rows]


def test_a_study_is_four_resources_that_refer_to_each_other(get, send, clinic):
    work(study := send(film(StudyInstanceUID="1.2.3", SOPInstanceUID="1.2.3.4", Modality="DX")))
    (entry,) = get("DiagnosticReport")["entry"]
    report = entry["resource"]
    assert (report["status"], report["effectiveDateTime"]) == ("preliminary", "2024-03-05")
    assert "not a diagnosis" in report["conclusion"]
    patient = get(report["subject"]["reference"])
    assert patient["identifier"][0]["system"] == f"urn:uuid:{clinic.pk}"
    assert patient["name"] == [{"text": "Lopez, Maria", "family": "Lopez", "given": ["Maria"]}]
    assert (patient["gender"], patient["birthDate"]) == ("female", "1980-02-01")
    imaging = get(report["imagingStudy"][0]["reference"])
    assert [known["value"] for known in imaging["identifier"]] == ["urn:oid:1.2.3", "ORDER7"]
    (series,) = imaging["series"]
    assert (series["modality"]["code"], series["instance"][0]["uid"]) == ("DX", "1.2.3.4")
    estimate = get(report["result"][0]["reference"])
    assert estimate["valueCodeableConcept"]["coding"][0]["code"] == study.tier
    assert estimate["component"][0]["valueQuantity"]["value"] == pytest.approx(
        study.score, abs=1e-3
    )
    assert AuditEntry.objects.filter(action="study_viewed", subject=study.pk).exists()


@pytest.mark.thorough
def test_a_reports_status_and_pdf_follow_it(get, found, reader, send, by):
    study = send(film())

    def status():
        report = get(f"DiagnosticReport/{study.pk}")
        every = ("preliminary", "final", "amended", "entered-in-error")
        assert [s for s in every if found(f"DiagnosticReport?status={s}")] == [report["status"]]
        assert get(f"Observation/{study.pk}")["status"] == report["status"]
        return report["status"], [c["coding"][0]["code"] for c in report.get("conclusionCode", [])]

    assert status() == ("preliminary", [])
    signed = sign(study, by, "pneumonia", impression="Right <b>base</b>\x07")
    assert status() == ("final", ["pneumonia"])
    (pdf,) = get(f"DiagnosticReport/{study.pk}")["presentedForm"]
    as_resource = parsed(reader.get(pdf["url"], headers={"Accept": "application/fhir+json"}))
    assert base64.b64decode(pdf["data"]) == reader.get(pdf["url"]).getvalue() == signed.pdf.read()
    assert as_resource["data"] == pdf["data"]
    amend(study, by, finding="indeterminate")
    assert status() == ("amended", ["indeterminate"])
    corrections.move(study=study, details=JOHN, by=by)
    assert status() == ("preliminary", [])
    moved = get("DiagnosticReport")["entry"][0]["resource"]
    assert "Right" not in moved["conclusion"]
    assert ("identifier" in moved, found("DiagnosticReport?identifier=ORDER7")) == (False, [])
    sign(study, by)
    assert status() == ("amended", ["no_pneumonia"])
    corrections.withdraw(study=study, reason="Wrong film", by=by)
    assert status() == ("entered-in-error", [])
    assert get(f"ImagingStudy/{study.pk}")["status"] == "entered-in-error"


def test_a_study_with_no_tier_has_no_value_and_an_override_says_so(get, send, by):
    work(blank := send(film(np.zeros((300, 300), np.uint8))), side := send(film(ViewPosition="LL")))
    film_actions.override(film=side.films.get(), by=by)
    for study, why in [(blank, "not-performed"), (side, "temp-unknown")]:
        estimate = get(f"Observation/{study.pk}")
        assert estimate["dataAbsentReason"]["coding"][0]["code"] == why
        assert "LOW" not in str(estimate)
    work()
    estimate = get(f"Observation/{side.pk}")
    assert "scored anyway" in estimate["valueCodeableConcept"]["text"]
    assert estimate["component"][2]["valueBoolean"] is True


def test_a_study_in_doubt_is_no_ones(get, found, send):
    send(film())
    doubtful = send(film(PatientName="Other^Person", SeriesInstanceUID="not a uid"))
    for kind in OF_A_STUDY:
        assert ids(doubtful)[0] not in found(f"{kind}?patient.identifier=A-17")
        resource = get(f"{kind}?_id={doubtful.pk}")["entry"][0]["resource"]
        assert resource["subject"] == {"display": "Patient not confirmed"}


def test_searches_find_what_they_say(found, send, by, clinic, other_clinic):
    maria = send(film(StudyInstanceUID="1.2.3"))
    john = send(number="B,2", name="John Ókoro", taken_on=date(2023, 12, 31))
    former = send(films.another(1), number="B-3", taken_on=date(2022, 1, 1))
    corrections.merge(duplicate=former.patient, kept=john.patient, by=by)
    theirs = send(film(), to=other_clinic)
    expected = {
        "Patient?identifier=a-17": [maria.patient],
        f"Patient?identifier={clinic.pk.urn}|B\\,2": [john.patient],
        f"Patient?identifier={other_clinic.pk.urn}|A-17": [],
        "Patient?name=oko+jo": [john.patient],
        "Patient?name=koro": [],
        "Patient?birthdate=1980&gender=female": [maria.patient],
        "Patient?name=lopez&birthdate=ne1980": [],
        f"Observation?patient=Patient/{former.patient_id}": [former, john],
        "Observation?subject.identifier=B-3,A-17": [former, john, maria],
        f"Observation?patient={theirs.patient_id}": [],
        f"Observation?_id={theirs.pk},{maria.pk}": [maria],
        f"Patient?_id={theirs.patient_id}": [],
        "Observation?patient=nobody": [],
        "Observation?value-concept=LOW": [],
        "Observation?code=pneumonia-risk&category=laboratory": [],
        "DiagnosticReport?code=http://loinc.org|18748-4&category=RAD&date=2023-12": [john],
        "DiagnosticReport?date=gt2022&date=le2023": [john],
        "DiagnosticReport?date=lt2023-12-31,ge2024": [maria, former],
        "DiagnosticReport?identifier=ORDER7": [maria],
        "ImagingStudy?identifier=urn:dicom:uid|urn:oid:1.2.3": [maria],
        "ImagingStudy?_sort=-started": [maria, john, former],
    }
    assert {path: found(path) for path in expected} == {p: ids(*r) for p, r in expected.items()}


@pytest.mark.parametrize("order", ["", "&_sort=date"])
def test_pages_miss_and_repeat_nothing_and_their_links_name_no_one(get, reader, send, order):
    studies = [send(films.another(number), number="A-17") for number in range(5)]
    Study.objects.update(received_at=studies[0].received_at)
    query = f"patient.identifier=A-17&_count=2&_total=accurate{order}"
    page = parsed(
        reader.post("/fhir/Observation/_search", query, "application/x-www-form-urlencoded")
    )
    seen = [entry["resource"]["id"] for entry in page["entry"]]
    while onward := [link["url"] for link in page["link"] if link["relation"] == "next"]:
        assert "A-17" not in str(page["link"])
        page = get(onward[0])
        seen += [entry["resource"]["id"] for entry in page["entry"]]
    assert (sorted(seen), page["total"]) == (sorted(ids(*studies)), 5)
    assert get("Observation?_summary=count")["total"] == 5


def test_a_page_costs_the_same_queries_however_long_and_none_scans_a_table(reader, send):
    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert reader.get(f"/fhir/{path}").json()["entry"]
        return [query["sql"] for query in made if 'FROM "studies_' in query["sql"]]

    send(film())
    few = [len(queries(kind)) for kind in ("Patient", *OF_A_STUDY)]
    for number in range(5):
        send(film(PatientID=f"B-{number}"))
    assert [len(queries(kind)) for kind in ("Patient", *OF_A_STUDY)] == few
    patients = ",".join(ids(*Patient.objects.all()))
    for search in [f"patient={patients}", "identifier=ORDER7", "date=2024"]:
        assert not any(map(reads_a_whole_clinic, queries(f"DiagnosticReport?{search}")))


def reads_a_whole_clinic(sql):
    """PostgreSQL keeps statistics, and rightly reads all of a table as small as a test's."""
    if connection.vendor != "sqlite":
        return False
    plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
    return "SCAN" in plan or "(clinic_id=?)" in plan


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("DiagnosticReport?pateint=1", 400, "not-supported"),
        ("DiagnosticReport?patient=", 400, "value"),
        ("DiagnosticReport?date=2024-13", 400, "value"),
        ("DiagnosticReport?_count=-1", 400, "value"),
        ("DiagnosticReport?_sort=status", 400, "not-supported"),
        ("DiagnosticReport?_after=gone", 400, "not-found"),
        ("Patient?name=%00", 400, "value"),
        ("Patient?_format=xml", 406, "not-supported"),
        ("Patient/00000000-0000-0000-0000-000000000000", 404, "not-found"),
        ("Encounter", 404, "not-found"),
    ],
)
def test_an_error_is_an_operation_outcome(get, path, status, code):
    assert get(path, status)["issue"][0]["code"] == code


def test_the_capability_statement_needs_a_bearer_and_each_parameter_in_it_works(get):
    assert parsed(Client().get("/fhir/metadata"), 401)["issue"][0]["code"] == "login"
    statement = get("metadata")
    assert statement["fhirVersion"] == "4.0.1"
    types = statement["rest"][0]["resource"]
    assert {kind["type"] for kind in types} == {"Patient", "Binary", *OF_A_STUDY}
    for kind in types:
        for parameter in kind.get("searchParam", []):
            assert get(f"{kind['type']}?{parameter['name']}=2024")["total"] == 0
