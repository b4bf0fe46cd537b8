"""The walk-through in docs/orthanc.md, with a real Orthanc."""

import os
import re
import signal

import pytest
import requests

from tests import films
from tests.conftest import ROOT
from tests.exchange.hospital import Hospital, adding_destination, adding_device, orthanc
from tests.exchange.peers import Hook
from tests.peers import free_port, wait_for

pytestmark = pytest.mark.thorough


def sign(api, study):
    reading = {"finding": "pneumonia", "revision": study["revision"]}
    signed = requests.post(f"{api.studies}{study['id']}/sign/", json=reading, headers=api.headers)
    assert signed.ok, signed.text


def test_orthanc_forwards_a_study_and_gets_its_results_back_once(tmp_path):
    hospital, port = Hospital(tmp_path), free_port()
    hospital.set_up(
        adding_device("ORTHANC"), adding_destination("pacs", port, called_title="ORTHANC")
    )
    script = re.search(r"```lua\n(.*?)```", (ROOT / "docs/orthanc.md").read_text(), re.S)[1]
    # Unlike the walk-through's, it forwards everything, our own results too.
    script = re.sub(r"if .* then", "if true then", script)
    with hospital, orthanc(tmp_path, port, hospital.dicom_port, script) as url:
        requests.post(f"{url}/instances", films.REAL_DICOM.read_bytes()).raise_for_status()
        wait_for(lambda: len(requests.get(f"{url}/instances").json()) == 2)
        api = hospital.api()
        sign(api, api.get(api.studies).json()["results"][0])
        log = "select outcome from exchange_arrival order by at"
        wait_for(lambda: hospital.sql(log) == [("stored",), ("returned",), ("returned",)])
        assert len(hospital.sql("select id from studies_film")) == 1
        wait_for(lambda: hospital.sql("select state from exchange_delivery") == [("sent",)] * 2)

        assert len(requests.get(f"{url}/patients").json()) == 1
        (study,) = requests.get(f"{url}/studies").json()
        series = requests.get(f"{url}/studies/{study}/series").json()
        by_modality = {one["MainDicomTags"]["Modality"]: one["Instances"][0] for one in series}
        assert sorted(by_modality) == ["CR", "DOC", "OT"]
        assert requests.get(f"{url}/instances/{by_modality['OT']}/preview").ok
        pdf = requests.get(f"{url}/instances/{by_modality['DOC']}/pdf").content
        assert pdf.startswith(b"%PDF")


def test_deliveries_outlast_a_kill_and_a_slow_peer_holds_up_nothing(tmp_path, request):
    slow, hook = Hook(), Hook()
    request.addfinalizer(slow.stop)
    slow.mood = "slow"
    hook.stop()
    hospital = Hospital(tmp_path)
    hospital.set_up(*(adding_destination("webhook", peer.port) for peer in (slow, hook)))
    with hospital:
        api = hospital.api()
        api.upload(films.another(0))
        wait_for(lambda: slow.received)
        assert api.result(api.upload(films.another(1)))["status"] == "assessed"
        tried = "select id from exchange_delivery where fault = 'unreachable'"
        wait_for(lambda: len(hospital.sql(tried)) == 2, 20)
        assert len(slow.received) == 1
        for process in hospital.processes():
            os.kill(process, signal.SIGKILL)
    hook = Hook(hook.port)
    request.addfinalizer(hook.stop)
    hospital.sql("update exchange_delivery set due_at = created_at")  # Saves waiting.
    with hospital:
        wait_for(lambda: len(hook.received) == 2)
