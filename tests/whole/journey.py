"""A newcomer's first minutes, in Chromium."""

import base64
import re

from django_otp.oath import totp
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.conftest import PASSWORD
from tests.films import REAL_DICOM, encoded, with_opacity
from tests.whole.browser import browsing, kept_in


def from_setup_link_to_pdf(server):
    with browsing(server, audit=False) as (page, look):
        set_up(page, look, re.search(r"http://\S+/setup/\S+", server.output())[0])
        upload_for_a_patient(page, look)
        download_the_pdf(page, kept_in(server) / "report.pdf")
        look_around(page, look)


def set_up(page, look, link):
    page.goto(link)
    expect(page.get_by_label("Time zone")).to_have_value("Africa/Nairobi")
    page.get_by_label("Clinic's name").fill("Hill Clinic")
    page.get_by_label("Your name").fill("Test Operator")
    page.get_by_label("Email").fill("operator@example.org")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    look("setup")
    page.get_by_role("button", name="Create the clinic").click()
    enrol(page, look)
    expect(page.get_by_text("Nothing is waiting to be read")).to_be_visible()
    look("no-studies")


def enrol(page, look):
    key = base64.b32decode(page.locator("#key").inner_text())
    look("two-factor")
    page.get_by_label("Code", exact=True).fill(f"{totp(key):06}")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".codes li")).to_have_count(10)
    look("recovery-codes")
    page.get_by_role("link", name="I have kept them").click()


def upload(page, name, data):
    page.get_by_label("Chest film").set_input_files({"name": name, "mimeType": "", "buffer": data})
    page.get_by_role("button", name="Upload and analyse").click()


def upload_for_a_patient(page, look):
    page.get_by_role("link", name="Upload a film").click()
    page.get_by_label("Record number").fill("A-0017")
    page.get_by_label("Name").fill("Ana López")
    page.get_by_label("Birth date").fill("1968-05-01")
    page.get_by_label("Sex").select_option("F")
    upload(page, "notes.png", b"Not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    look("upload")
    upload(page, "film.jpg", encoded(with_opacity().resize((1446, 1536)), "JPEG", quality=92))

    expect(page.locator(".verdict")).to_have_text("HIGH")
    for text in ("Calibrated score", "SVM margin", "Patient's right", "Read this film now"):
        expect(page.locator(".result")).to_contain_text(text)
    expect(page.locator(".result")).to_contain_text("not a diagnosis")
    film, heat = page.get_by_alt_text("The film"), page.get_by_alt_text("Heat map")
    expect(film).to_have_js_property("naturalWidth", 1446)
    expect(heat).to_have_js_property("naturalHeight", 256)
    look("study")
    assert not page.get_by_text("This study has changed").count()
    assert heat.bounding_box() == film.bounding_box()
    page.get_by_label("Overlay opacity").fill("20")
    expect(heat).to_have_css("opacity", "0.2")


def download_the_pdf(page, path):
    score = page.locator(".figures dd").first.inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF").click()
    download.value.save_as(path)
    text = PdfReader(path).pages[0].extract_text()
    assert all(part in text for part in ("Ana López", "A-0017", "HIGH", score))


def look_around(page, look):
    page.get_by_role("link", name="Ana López").click()
    expect(page.locator(".timeline li")).to_have_count(1)
    look("patient")

    # JPEG 2000 is slow enough to decode that the page is first seen waiting.
    page.get_by_role("link", name="Upload a film for this patient").click()
    with page.expect_request(lambda request: "hx-request" in request.headers):
        upload(page, "other.dcm", REAL_DICOM.with_name("RG1_J2KR.dcm").read_bytes())
    expect(page.locator(".verdict")).to_have_text("HIGH")
    expect(page.get_by_text("The details typed contradict those in the file")).to_be_visible()
    expect(page.locator(".doubt")).to_contain_text("In the file: 9RG1")
    look("study-in-doubt")

    page.get_by_role("link", name="Studies").click()
    expect(page.get_by_role("row")).to_have_count(3)
    look("studies")
    page.get_by_role("link", name="Patients").click()
    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_text("No patient matches")).to_be_visible()
    page.get_by_role("searchbox").fill("lopez")
    expect(page.get_by_role("link", name="Ana López")).to_be_visible()
    look("patients")
    page.get_by_role("link", name="About the model").click()
    expect(page.get_by_role("heading", name="Model card")).to_be_visible()
    look("model-card")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    look("sign-in")
