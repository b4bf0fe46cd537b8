from io import BytesIO
from xml.etree.ElementTree import fromstring

import pydicom
import pytest
from dicomweb_client import DICOMwebClient
from pydicom import uid

from apps.studies.models import Film
from tests import films
from tests.exchange.conftest import film
from tests.peers import wait_for
from tests.whole.server import Server

RELATED = 'multipart/related; type="application/dicom"; boundary=edge'


def body(*instances, end=b"--edge--\r\n"):
    head = b"--edge\r\nContent-Type: application/dicom\r\n\r\n"
    return b"".join(head + instance + b"\r\n" for instance in instances) + end


@pytest.fixture
def post(with_key):
    client = with_key("upload")

    def post(data, path="", kind=RELATED, **headers):
        return client.post(f"/dicomweb/studies{path}", data, kind, headers=headers)

    return post


def reasons(response):
    reply = pydicom.Dataset.from_json(response.json())
    failed = [*reply.get("FailedSOPSequence", []), *reply.get("OtherFailuresSequence", [])]
    return response.status_code, [item.FailureReason for item in failed]


def test_films_are_stored_byte_for_byte_and_named_in_the_reply(post):
    sent = [film(SOPInstanceUID=f"1.2.{n}", ImageComments="a\r\n\r\nb\r\n") for n in (1, 2)]
    for _ in range(2):
        response = post(body(*sent))
        assert (response.status_code, response["Content-Type"]) == (200, "application/dicom+json")
    assert [stored.original.read() for stored in Film.objects.all()] == sent
    named = pydicom.Dataset.from_json(response.json()).ReferencedSOPSequence
    assert [item.ReferencedSOPInstanceUID for item in named] == ["1.2.1", "1.2.2"]
    assert named[0].ReferencedSOPClassUID == uid.ComputedRadiographyImageStorage


def test_each_instance_has_its_own_outcome(post):
    ct = film(Modality="CT")
    assert reasons(post(body(ct))) == (409, [0x0122])
    assert reasons(post(body(films.encoded()))) == (400, [0xC000])
    assert reasons(post(body(film()), "/1.2.3")) == (409, [0xA900])
    assert reasons(post(body(ct, film(StudyInstanceUID="1.2.3")), "/1.2.3")) == (202, [0xA900])
    assert Film.objects.count() == 1


def test_a_film_that_was_cut_short_is_not_stored(post):
    assert reasons(post(body(film(), film(), end=b"")[:-1000])) == (202, [0xC000])
    assert Film.objects.count() == 1
    assert post(b"x").status_code == post(body()).status_code == 400


def test_a_server_fault_asks_for_another_try(post, monkeypatch):
    monkeypatch.setattr("pulmoscan.storage.SyncedStorage._save", lambda *_: 1 / 0)
    assert reasons(post(body(film()))) == (503, [0xA700])


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("application/dicom", 415),
        ('multipart/related; type="application/dicom+json"; boundary=edge', 415),
        ('multipart/related; type="application/dicom"', 400),
    ],
)
def test_another_kind_of_body_is_refused(post, kind, status):
    assert post(body(film()), kind=kind).status_code == status


def test_the_reply_is_xml_if_that_is_asked_for(post):
    response = post(body(film(SOPInstanceUID="1.2.3")), Accept="application/dicom+xml")
    path = "*[@tag='00081199']/{*}Item/*[@tag='00081155']/{*}Value"
    assert fromstring(response.content).find(path).text == "1.2.3"


@pytest.mark.thorough
def test_dicomweb_client_sends_to_a_real_server(tmp_path):
    server = Server(tmp_path)
    server.add_member()
    sent = [pydicom.dcmread(file) for file in (films.REAL_DICOM, BytesIO(film()))]
    with server:
        api = server.api()
        reply = DICOMwebClient(f"{server.url}/dicomweb", headers=api.headers).store_instances(sent)
        named = [item.ReferencedSOPInstanceUID for item in reply.ReferencedSOPSequence]
        assert named == [dataset.SOPInstanceUID for dataset in sent]

        def studies():
            return {
                (s["patient"]["number"], s["status"])
                for s in api.get(api.studies).json()["results"]
            }

        wait_for(lambda: studies() == {("9RG1", "assessed"), ("A-17", "assessed")})
