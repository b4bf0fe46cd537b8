"""The listener of a real server."""

import socket
import subprocess
from io import BytesIO

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pynetdicom import AE
from pynetdicom.sop_class import Verification

from apps.studies.readers import MAX_BYTES
from tests.exchange.conftest import film
from tests.exchange.hospital import Hospital, adding_device
from tests.exchange.peers import certificate
from tests.peers import wait_for

pytestmark = pytest.mark.thorough
STORED = "Received Store Response (Success)"


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    hospital = Hospital(tmp_path_factory.mktemp("listener"))
    hospital.set_up(
        "lake = Clinic.objects.create(name='Lake', slug='lake', status='active')",
        "shut = Clinic.objects.create(name='Shut', slug='shut', status='suspended')",
        adding_device("CONSOLE"),
        adding_device("LAKE", "lake"),
        adding_device("SHUT", "shut"),
        adding_device("ELSEWHERE", address="192.0.2.7"),
        adding_device("UNAPPROVED", approved=False),
    )
    with hospital:
        yield hospital
    assert "Lopez" not in hospital.output()


def films_of(hospital, number, columns="status"):
    return hospital.sql(f"select {columns} from studies_film where number_key = '{number}'")


def last_logged(hospital, count):
    query = f"select outcome, explanation from exchange_arrival order by at desc limit {count}"
    return hospital.sql(query)[::-1]


def associated(hospital, *contexts):
    entity = AE("CONSOLE")
    for context in contexts:
        entity.add_requested_context(*context)
    return entity.associate("127.0.0.1", hospital.dicom_port, ae_title="PULMOSCAN")


def test_the_device_decides_the_clinic(hospital):
    assert "Received Echo Response (Success)" in hospital.call("echoscu")
    path = hospital.file("one.dcm", film(PatientID="one"))
    for calling in ("CONSOLE", "CONSOLE", "LAKE"):
        assert STORED in hospital.call("storescu", path, calling=calling)
    clinics = films_of(hospital, "one", "(select slug from accounts_clinic where id = clinic_id)")
    assert sorted(clinics) == [("hill",), ("lake",)]
    assert [outcome for outcome, _ in last_logged(hospital, 3)] == ["stored", "repeat", "stored"]


def test_any_other_caller_is_rejected_and_listed(hospital):
    path = hospital.file("strange.dcm", film(PatientID="strange"))
    strangers = [(title, "PULMOSCAN") for title in ("ELSEWHERE", "NEW", "UNAPPROVED")]
    strangers.insert(0, ("CONSOLE", "ANY-SCP"))
    for calling, called in [*strangers, ("SHUT", "PULMOSCAN")]:
        said = hospital.call("storescu", path, calling=calling, called=called)
        assert "Association Rejected" in said
    listed = hospital.sql("select calling_title, called_title from exchange_stranger order by 1")
    assert listed == strangers
    assert films_of(hospital, "strange") == []


def test_every_syntax_that_can_be_read_arrives_as_it_was_sent(hospital):
    converted = {
        uid.ImplicitVRLittleEndian: ("dcmconv +ti", "-xi"),
        uid.ExplicitVRBigEndian: ("dcmconv +tb", "-xb"),
        uid.DeflatedExplicitVRLittleEndian: ("dcmconv +td", "-xd"),
        uid.RLELossless: ("dcmcrle", "-xr"),
        uid.JPEGBaseline8Bit: ("dcmcjpeg +eb", "-xy"),
        uid.JPEGExtended12Bit: ("dcmcjpeg +ee", "-xx"),
        uid.JPEGLosslessSV1: ("dcmcjpeg +e1", "-xs"),
        uid.JPEGLSLossless: ("dcmcjpls", "-xt"),
        uid.JPEGLSNearLossless: ("dcmcjpls +en", "-xu"),
        uid.JPEG2000Lossless: ("", "-xv"),
    }
    for syntax, (convert, proposal) in converted.items():
        made = {} if convert else {"syntax": syntax}
        sent = plain = hospital.file("plain.dcm", film(PatientID="syntax", **made))
        if convert:
            sent = hospital.folder / "sent.dcm"
            subprocess.run([*convert.split(), plain, sent], check=True)
        assert STORED in hospital.call("storescu", proposal, sent)
    wait_for(lambda: ("queued",) not in films_of(hospital, "syntax"))
    assert films_of(hospital, "syntax") == [("assessed",)] * len(converted)
    stored = [
        hospital.home / "files" / name for (name,) in films_of(hospital, "syntax", "original")
    ]
    assert {pydicom.dcmread(path).file_meta.TransferSyntaxUID for path in stored} == set(converted)


def test_what_isnt_a_film_gets_its_status_and_the_association_goes_on(hospital):
    private = "1.2.392.200036.9125.1.1.2"  # A console maker's own class of radiograph
    objects = [
        (film(SOPClassUID=uid.CTImageStorage, Modality="CT"), 0x0122),
        (film(SOPClassUID=uid.XRayRadiationDoseSRStorage, Modality="SR"), 0x0122),
        (film(np.zeros((64, 64), np.uint8)), 0xC000),
        (film(np.zeros((MAX_BYTES // 20_000 + 200, 10_000), np.uint16)), 0xC000),
        (film(SOPClassUID=private, PatientID="after"), 0),
    ]
    datasets = [pydicom.dcmread(BytesIO(data)) for data, _ in objects]
    association = associated(hospital, *((dataset.SOPClassUID,) for dataset in datasets))
    answers = [association.send_c_store(dataset).Status for dataset in datasets]
    association.release()
    assert answers == [status for _, status in objects]
    reasons = ["a CT image", "a structured report", "too small", "larger than 200 MB", ""]
    for reason, (outcome, explanation) in zip(reasons, last_logged(hospital, 5), strict=True):
        assert reason in explanation
        assert outcome == ("refused" if reason else "stored")


def test_a_film_is_never_asked_for_with_loss_or_in_a_syntax_that_cant_be_read(hospital):
    radiograph = uid.DigitalXRayImageStorageForPresentation
    offers = [[uid.JPEGBaseline8Bit, uid.JPEGLSLossless], [uid.MPEG2MPML]]
    association = associated(hospital, *((radiograph, offer) for offer in offers))
    association.release()
    assert [c.transfer_syntax for c in association.accepted_contexts] == [[uid.JPEGLSLossless]]


def test_the_syntaxes_that_storescu_doesnt_offer_are_accepted_too(hospital):
    rare = [uid.JPEGLossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K]
    association = associated(hospital, *((uid.SecondaryCaptureImageStorage, one) for one in rare))
    association.release()
    assert [context.transfer_syntax[0] for context in association.accepted_contexts] == rare


def test_a_film_that_couldnt_be_stored_is_not_called_a_success(hospital):
    path = hospital.file("unlucky.dcm", film(PatientID="unlucky"))
    hospital.sql(
        "create trigger full before insert on studies_film begin select raise(fail, 'Full'); end"
    )
    try:
        assert "(Refused: OutOfResources)" in hospital.call("storescu", path)
    finally:
        hospital.sql("drop trigger full")
    assert last_logged(hospital, 1) == [("failed", "")]
    assert STORED in hospital.call("storescu", path)
    assert len(films_of(hospital, "unlucky")) == 1


def test_a_device_whose_approval_ends_can_send_no_more_on_an_open_association(hospital):
    dataset = pydicom.dcmread(BytesIO(film(PatientID="late")))
    association = associated(hospital, (dataset.SOPClassUID,), (Verification,))
    hospital.sql("update exchange_device set is_approved = 0 where name = 'CONSOLE'")
    try:
        assert association.send_c_store(dataset).Status == 0x0124
    finally:
        hospital.sql("update exchange_device set is_approved = 1 where name = 'CONSOLE'")
        association.release()


def test_with_tls_only_a_device_with_its_certificate_gets_in(tmp_path):
    own, console, other = (certificate(tmp_path, name) for name in ("own", "console", "other"))
    flags = ["--dicom-certificate", own[0], "--dicom-key", own[1], "--dicom-clients", console[0]]
    hospital = Hospital(tmp_path, *flags)
    hospital.set_up(adding_device("CONSOLE"))
    path = hospital.file("film.dcm", film())
    # A caller that connects and says nothing holds up no one.
    with hospital, socket.create_connection(("127.0.0.1", hospital.dicom_port)):
        trusting = ["+cf", own[0], "-ta", "5", path]
        assert STORED not in hospital.call("storescu", path)
        assert STORED not in hospital.call("storescu", "+tls", *other[::-1], *trusting)
        assert STORED in hospital.call("storescu", "+tls", *console[::-1], *trusting)
