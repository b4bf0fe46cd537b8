"""A technician's day and a clinician's, in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.films import another, chest, dicom, encoded, with_opacity
from tests.whole.browser import browsing, fill, follow, kept_in, press, sign_in
from tests.whole.journey import upload
from tests.whole.server import Server

pytestmark = pytest.mark.thorough
ANA = {"patient_number": "A-0017", "patient_name": "Ana López", "birth_date": "1968-05-01"}


def test_a_day(tmp_path):
    server = Server(tmp_path)
    server.add_member(name="Test Technician")
    server.add_member("clinician", "c@example.org", "Test Clinician")
    with server, browsing(server) as (page, look):
        page.goto(server.url)
        technicians_morning(page, look, server.api())
        read_a_film(page, look)
        sign_after_the_login_has_expired(page, look, server)
        the_rest_of_the_list(page, look, server)
        technicians_afternoon(page, look)
    assert "Traceback" not in server.output()


def technicians_morning(page, look, api):
    look("sign-in")
    sign_in(page, "t@example.org")
    api.upload(another(1), taken_on="2025-03-01", prior="true", **ANA)
    api.upload(dicom(PatientID="B-2", PatientName="أحمد^علي", ViewPosition="LL"))
    api.upload(another(2), patient_number="C-3", patient_name="王小明", indication="Follow-up")
    expect(page.locator("[data-row]")).to_have_text(["王小明", re.compile("علي")])  # By itself

    follow(page, "Upload a film")
    fill(page, Record_number="A-0017", Name="Ana López", Indication="Cough and fever for five days")
    page.get_by_label("Oxygen saturation").fill("89")
    page.get_by_label("Urgent").check()
    look("upload")
    upload(page, "film.jpg", encoded(with_opacity(chest().resize((2410, 2560))), "JPEG"))
    expect(page.locator(".verdict")).to_have_text("HIGH")
    expect(page.get_by_text("A clinician has still to sign")).to_be_visible()
    follow(page, "Worklist")
    expect(page.locator("[data-row]").first).to_have_text("Ana López")
    expect(page.locator(".chips b")).to_have_text(["3", "1", "0", "2", "1", "0", "0"])
    page.get_by_role("searchbox").fill("c-3")
    expect(page.locator("[data-row]")).to_have_text(["王小明"])
    with page.expect_navigation():
        page.locator("#part-high").click()
    expect(page.get_by_role("searchbox")).to_have_value("c-3")
    expect(page.locator("[data-row]")).to_have_text(["王小明"])
    press(page, "Sign out")


def read_a_film(page, look):
    """By keyboard alone, on a link so slow that the whole film waits until it is let through."""
    sign_in(page, "c@example.org")
    expect(page.get_by_text("Open: Test Technician")).to_be_visible()
    look("worklist")
    held = []
    page.route("**/image", lambda route: held.append(route), times=1)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    film = page.get_by_alt_text("The film")
    expect(film).to_have_js_property("naturalWidth", 482)
    expect(page.locator("#current em")).to_be_visible()
    held[0].continue_()
    expect(film).to_have_js_property("naturalWidth", 2410)
    expect(page.locator("[name=finding]:checked")).to_have_count(0)
    look("study")

    fitted = film.bounding_box()
    page.keyboard.press("a")
    expect(page.locator("#current .film")).to_have_css("transform", re.compile(r"matrix\([3-9]"))
    assert film.bounding_box()["height"] == pytest.approx(2560, abs=6)
    page.locator("#current .stage").focus()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#current .film")).to_have_css(
        "transform", re.compile(r", (40|39\.9+\d*), 0\)")
    )
    page.keyboard.type("iwwo")
    expect(film).to_have_css("filter", re.compile(r"contrast\(1\.1\d+\) invert\(1\)"))
    expect(page.get_by_alt_text("Heat map")).to_have_css("opacity", "0")
    page.keyboard.type("0c")
    expect(page.locator("#earlier figcaption")).to_contain_text("1 Mar 2025")
    expect(page.locator("#earlier em")).to_be_hidden()
    assert film.bounding_box()["width"] == pytest.approx(fitted["width"] / 2, abs=8)
    look("side-by-side")
    page.keyboard.press("?")
    look("shortcuts")
    page.keyboard.press("Escape")
    page.get_by_text("Withdraw this study").scroll_into_view_if_needed()
    expect(page.get_by_role("heading", name="Ana López")).to_be_in_viewport()


def sign_after_the_login_has_expired(page, look, server):
    page.keyboard.type("1tConsolidation low in the right lung.")
    fill(page, **{"Follow-up": "Repeat the film in six weeks."})
    server.sql("delete from django_session")
    page.keyboard.press("Control+Enter")
    sign_in(page, "c@example.org")
    expect(page.get_by_label("Impression")).to_have_value("Consolidation low in the right lung.")
    expect(page.get_by_label("Pneumonia", exact=True)).to_be_checked()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name="王小明")).to_be_visible()
    assert "Consolidation" not in page.evaluate("JSON.stringify(sessionStorage)")


def the_rest_of_the_list(page, look, server):
    fill(page, Impression="Masses in both lungs.")
    page.get_by_label("No pneumonia").check()
    colleague = page.context.new_page()
    colleague.goto(page.url)
    colleague.get_by_label("Indeterminate").check()
    press(colleague, "Sign")
    expect(colleague.get_by_text("The report is signed.")).to_be_visible()
    colleague.close()
    press(page, "Sign and next")
    expect(page.get_by_text("has already signed this study")).to_be_visible()
    expect(page.get_by_label("Addendum")).to_have_value("No pneumonia\nMasses in both lungs.")
    expect(page.get_by_label("Corrected finding")).to_have_value("no_pneumonia")
    look("already-signed")
    press(page, "Sign the addendum")
    with page.expect_download() as download:
        follow(page, "Download PDF")
    download.value.save_as(path := kept_in(server) / "amended.pdf")
    assert "AMENDED" in PdfReader(path).pages[0].extract_text()

    follow(page, "Worklist")
    page.locator("[data-row]").click()
    look("not-assessed")
    follow(page, "Score it anyway")
    look("override")
    press(page, "Score it anyway")
    expect(page.locator(".verdict")).to_contain_text("Scored despite a refusal")
    look("overridden")
    page.get_by_label("No pneumonia").check()
    press(page, "Sign and next")
    expect(page.get_by_text("Nothing is waiting to be read")).to_be_visible()
    press(page, "Sign out")


def technicians_afternoon(page, look):
    sign_in(page, "t@example.org")
    follow(page, "1 patient has still to be contacted.")
    look("needs-action")
    follow(page, "Ana López")
    fill(page, Note="Rang her, and she is coming in.")
    look("contact")
    press(page, "The patient was contacted")
    follow(page, "Ana López")
    expect(page.locator(".trend circle")).to_have_count(2)
    look("patient")
    follow(page, "Dashboard")
    look("dashboard")
    page.locator(".chart rect.high").click()
    expect(page.locator("[data-row]")).to_have_count(3)
    look("studies")
    with page.expect_download() as download:
        follow(page, "Export as CSV")
    assert download.value.path().read_text().count("HIGH") == 3
    press(page, "Español")
    expect(page.get_by_role("heading", name="Estudios")).to_be_visible()
    follow(page, "Ana López")
    look("study-spanish")
