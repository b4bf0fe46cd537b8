import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.test_studies import upload
from tests.conftest import member, work
from tests.films import another


class Json:
    def __init__(self, client):
        self.client = client

    def get(self, path):
        return self.client.get(f"/api/v1/{path}").json()

    def post(self, path, status=200, method="post", **data):
        response = getattr(self.client, method)(f"/api/v1/{path}", data, "application/json")
        assert response.status_code == status, response.text
        return response.json()

    def ids(self, path):
        return [row["id"] for row in self.get(path)["results"]]


@pytest.fixture
def api(by, api_as):
    return Json(api_as(by.user))


def test_a_days_work(api):
    first = upload(api.client, another(1), patient_number="1", patient_name="Ana").json()["id"]
    noted = {"urgent": "true", "indication": "Cough", "oxygen_saturation": 88}
    urgent = upload(api.client, another(2), patient_number="2", **noted).json()["id"]
    work()
    assert api.ids("worklist/") == [urgent, first]
    assert api.ids("worklist/?part=urgent") == [urgent]
    assert [row["id"] for row in api.post("worklist/", search="ana")["results"]] == [first]
    study = api.post(f"studies/{urgent}/notes/", oxygen_saturation=93)
    assert [study[name] for name in noted] == [True, "Cough", 93]

    assert api.post("me/", method="patch", registration="REG-1")["role"] == "clinician"
    reading = {"revision": study["revision"], "finding": "pneumonia", "impression": "Right base."}
    study = api.post(f"studies/{urgent}/sign/", **reading)
    assert api.post(f"studies/{urgent}/sign/", 409, **reading)["reason"] == "already_signed"
    (report,) = study["reports"]
    assert (study["standing"], report["signer_registration"]) == ("final", "REG-1")
    for url in (study["report_url"], report["pdf_url"]):
        assert hashlib.sha256(api.client.get(url).getvalue()).hexdigest() == report["pdf_sha256"]
    assert (api.ids("worklist/"), api.ids("needs-action/")) == ([first], [urgent])

    stale = api.post(f"studies/{urgent}/amend/", 409, revision=reading["revision"], text="Left.")
    assert stale["reason"] == "study_changed"
    study = api.post(f"studies/{urgent}/amend/", revision=study["revision"], text="Left.")
    assert (study["standing"], study["reports"][0]["addenda"][0]["text"]) == ("amended", "Left.")
    api.post(f"studies/{urgent}/contact/", revision=study["revision"])
    figures = api.get("dashboard/?period=weeks")
    assert (figures["volume"]["count"], figures["needs_action"]) == (2, 0)


def test_patients_and_corrections(api):
    ana = api.post("patients/", 201, patient_number="1", patient_name="Ana", sex="F")["id"]
    assert api.post(f"patients/{ana}/correct/", birth_date="1980-01-01")["name"] == "Ana"
    study = upload(api.client, another(1)).json()["id"]
    other = api.post(f"studies/{study}/identify/", patient_number="2")["patient"]["id"]
    assert api.post(f"patients/{other}/merge/", kept="1")["id"] == ana
    assert api.ids(f"patients/{other}/studies/") == [study]
    assert [row["id"] for row in api.post("patients/search/", search="1980-01-01")["results"]] == [
        ana
    ]
    assert api.post(f"studies/{study}/move/", patient_number="3")["patient"]["number"] == "3"
    assert api.post(f"studies/{study}/redate/", taken_on="2020-02-02")["taken_on"] == "2020-02-02"
    assert api.post(f"studies/{study}/withdraw/", reason="A test")["standing"] == "withdrawn"
    assert api.post(f"studies/{study}/reinstate/")["standing"] == "preliminary"


def test_a_list_of_patients_is_previewed_then_imported(api):
    for save, registered in [("false", 0), ("true", 1)]:
        file = SimpleUploadedFile("list.csv", b"MRN,Name\n7,Ana\n0000,No one\n")
        plan = api.client.post("/api/v1/patients/import/", {"file": file, "save": save}).json()
        assert [line["effect"] for line in plan["lines"]] == ["new", "problem"]
        assert len(api.ids("patients/")) == registered


def test_an_admin_changes_only_the_settings_that_they_name(clinic, api_as):
    api = Json(api_as(member(clinic, "admin")))
    changed = api.post("clinic/", method="patch", wait_limit=60, paper="Letter")
    assert (changed["wait_limit"], changed["time_zone"]) == (60, "Africa/Nairobi")
    assert api.post("clinic/", 400, "patch", alert_after=5)["reason"] == "no_mail_server"


@pytest.mark.parametrize("body", ["[]", '{"birth_date": 7}', '{"patient_name": ["a"]}', "{"])
def test_a_malformed_body_is_a_400(api, body):
    assert api.client.post("/api/v1/patients/", body, "application/json").status_code == 400
