"""From a rejected console to a delivered result, as the operator sees it."""

import pytest
from playwright.sync_api import expect

from tests.exchange.conftest import film
from tests.exchange.hospital import Hospital
from tests.exchange.peers import Pacs
from tests.whole.browser import browsing, fill, follow, press, sign_in
from tests.whole.journey import enrol

pytestmark = pytest.mark.thorough


def test_the_operator_connects_a_console_and_a_pacs(tmp_path, request):
    hospital, pacs = Hospital(tmp_path), Pacs()
    request.addfinalizer(pacs.stop)
    hospital.set_up(
        "User.objects.update(is_superuser=True)", "Membership.objects.update(role='admin')"
    )
    ct, chest = hospital.file("ct.dcm", film(Modality="CT")), hospital.file("chest.dcm", film())
    with hospital, browsing(hospital) as (page, look):
        page.goto(hospital.url)
        sign_in(page, "t@example.org")
        enrol(page, lambda name: None)
        assert "Rejected" in hospital.call("storescu", chest)

        def open_admin(name):
            page.goto(f"{hospital.url}/c/hill/connections/")
            follow(page, "Set up devices and destinations")
            follow(page, name)

        open_admin("Unknown devices")
        follow(page, "CONSOLE")
        page.get_by_label("Clinic").select_option(label="Hill Clinic")
        fill(page, **{"Name:": "X-ray room"})
        look("approve")
        press(page, "Save")

        open_admin("Allowed hosts")
        follow(page, "Add allowed host")
        fill(page, **{"Host:": "127.0.0.1", "Port:": str(pacs.port)})
        page.get_by_label("TLS").uncheck()
        press(page, "Save")
        open_admin("Destinations")
        follow(page, "Add destination")
        fill(page, **{"Name:": "Hospital PACS", "Called title:": "ARCHIVE"})
        for name in ("Kind:", "Host:"):
            page.get_by_label(name).select_option(index=1)
        look("add-destination")
        press(page, "Save")
        press(page, "Test")
        expect(page.get_by_text("Hospital PACS answered.")).to_be_visible()

        pacs.mood = "full"
        hospital.call("storescu", "--no-halt", ct, chest)
        page.goto(f"{hospital.url}/c/hill/connections/")
        follow(page, "Stored")
        expect(page.get_by_text("Status A700")).to_be_visible()
        look("study-waiting")
        hospital.sql("update exchange_delivery set state = 'failed'")
        hospital.sql("update exchange_device set last_film_at = '2020-01-01'")
        follow(page, "Worklist")
        look("worklist-notices")
        follow(page, "1 result has not reached another system.")
        expect(page.get_by_text("a CT image, not a radiograph")).to_be_visible()
        look("connections")
        pacs.mood = "well"
        page.get_by_role("button", name="Try again", exact=True).press("Enter")
        expect(page.get_by_text("Delivered", exact=True)).to_be_visible()
        page.reload()
        with page.expect_download() as download:
            follow(page, "Result as DICOM")
        assert download.value.suggested_filename == f"{pacs.received[-1].SOPInstanceUID}.dcm"
        download.value.save_as(tmp_path / "result.dcm")
