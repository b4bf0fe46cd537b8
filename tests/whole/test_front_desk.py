"""Imports and corrections, in Chromium."""

import os

import pytest
from playwright.sync_api import expect

from tests.films import another, dicom, zipped
from tests.whole.browser import browsing, follow, press, sign_in
from tests.whole.journey import upload
from tests.whole.server import Server, wait_for


@pytest.fixture
def desk(tmp_path):
    server = Server(tmp_path)
    server.add_member("clinician")
    with server, browsing(server) as (page, look):
        page.goto(server.url)
        sign_in(page, "t@example.org")
        yield server, page, look
    assert "Traceback" not in server.output()


@pytest.mark.thorough
def test_imports_and_corrections(desk, tmp_path):
    _, page, look = desk
    import_patients(page, look, tmp_path)
    import_films(page, look, tmp_path)
    correct_a_study(page, look)
    merge_two_patients(page, look)


def import_patients(page, look, folder):
    rows = "MRN;Name;DOB\nA-0017;Ana López;01/05/1968\nB-2;Ben Okafor;\n0000;No one;\n"
    (folder / "list.csv").write_text(rows, encoding="cp1252")
    follow(page, "Patients")
    follow(page, "Import a list")
    page.get_by_label("List of patients").set_input_files(folder / "list.csv")
    expect(page.get_by_text("Is 01/05/1968 day-first or month-first?")).to_be_visible()
    page.get_by_label("How its dates are written").select_option("day-first")
    expect(page.get_by_role("cell", name="1 May 1968")).to_be_visible()
    look("import-patients")
    press(page, "Import 2 patients")
    expect(page.get_by_text("Patients added or filled in: 2")).to_be_visible()


def import_films(page, look, folder):
    tags = {"PatientID": "a-0017", "PatientName": "LOPEZ^ANA", "StudyInstanceUID": "1.2.3"}
    disc = {"1": dicom(ViewPosition="PA", **tags), "2": dicom(ViewPosition="LL", **tags)}
    (folder / "films").mkdir()
    (folder / "films" / "cd.zip").write_bytes(zipped(disc | {"<b>.exe": b"MZ"}))
    (folder / "films" / "scan.png").write_bytes(another(1))
    follow(page, "Upload")
    follow(page, "Have many files, a folder or a ZIP? Import them.")
    page.get_by_label("Choose a folder").set_input_files(folder / "films")
    expect(page.locator("output")).to_have_text("4 / 4")
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "again.png"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(drop, list(another(1)))
    expect(page.locator("output")).to_have_text("5 / 5")
    expect(page.locator(".tally dd:visible")).to_have_text(["2", "1", "1", "1"])
    expect(page.get_by_role("cell", name="films/cd.zip/<b>.exe")).to_be_visible()
    look("import-films")


def correct_a_study(page, look):
    follow(page, "Worklist")
    follow(page, "1 study waits for someone to say whose it is.")
    look("in-doubt")
    follow(page, "films/scan.png")
    page.get_by_label("Record number").fill("C-3")
    page.get_by_label("Name").fill("B. Okafor")
    press(page, "File under this patient")

    follow(page, "Worklist")
    follow(page, "Ana López")
    expect(page.locator(".verdict")).to_have_text(["HIGH", "Not assessed"])
    page.get_by_text("More about this film").first.click()
    follow(page, "Reject this exposure")
    page.get_by_label("Reason").fill("Movement")
    look("reject")
    press(page, "Reject the exposure")
    follow(page, "Add a film")
    upload(page, "repeat.png", another(2))
    expect(page.locator(".verdict")).to_have_text(["HIGH", "Not assessed", "Rejected"])
    page.get_by_text("More about this film").last.click()
    follow(page, "This is someone else's")
    press(page, "Take it out")
    expect(page.get_by_text("A clinician took it out")).to_be_visible()
    follow(page, "Worklist")
    follow(page, "Ana López")
    follow(page, "Correct the date or age")
    page.get_by_label("Date of the film").fill("2024-02-03")
    press(page, "Save")
    expect(page.locator(".facts")).to_contain_text("3 Feb 2024")
    follow(page, "Move to another patient")
    page.get_by_label("Record number").fill("B-2")
    press(page, "Move the study")
    expect(page.get_by_role("alert")).to_contain_text("belongs to Ben Okafor")
    look("move")
    page.get_by_label("Name").fill("Ben Okafor")
    press(page, "Move the study")
    follow(page, "Withdraw this study")
    page.get_by_label("Reason").fill("A test exposure")
    press(page, "Withdraw the study")
    expect(page.get_by_text("Withdrawn as entered in error: A test exposure")).to_be_visible()
    look("study-corrected")


def merge_two_patients(page, look):
    follow(page, "Patients")
    follow(page, "B. Okafor")
    follow(page, "Merge into another record")
    page.get_by_label("Number of the record to keep").fill("b-2")
    press(page, "Find the record")
    expect(page.locator(".record")).to_have_count(2)
    look("merge")
    press(page, "Merge them")
    follow(page, "Correct these details")
    page.get_by_label("Birth date").fill("1990-02-03")
    press(page, "Save")
    expect(page.locator(".facts")).to_contain_text("3 Feb 1990")
    expect(page.locator(".timeline li")).to_have_count(2)
    look("patient-merged")
    follow(page, "Patients")
    follow(page, "Register a patient")
    page.get_by_label("Record number").fill("c-3")
    press(page, "Register")
    expect(page.get_by_role("alert")).to_contain_text("already belongs to Ben Okafor")
    page.get_by_label("Record number").fill("D-4")
    press(page, "Register")
    expect(page.get_by_text("No films yet")).to_be_visible()


@pytest.mark.slow
def test_a_thousand_files_and_a_zip_past_the_limit_for_one_film(desk, tmp_path):
    server, page, _ = desk
    (folder := tmp_path / "films").mkdir()
    for number in range(1000):
        (folder / f"{number}.dcm").write_bytes(dicom(PatientID=f"P{number}"))
    (folder / "disc.zip").write_bytes(
        zipped({"film": another(1), **{f"viewer{n}": os.urandom(110 << 20) for n in (1, 2)}})
    )
    follow(page, "Upload")
    follow(page, "Have many files, a folder or a ZIP? Import them.")
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.locator("output")).to_have_text("1003 / 1003", timeout=600_000)
    expect(page.locator(".tally dd:visible")).to_have_text(["1000", "1", "2"])
    api = server.api()
    wait_for(lambda: not api.get(f"{api.studies}?status=queued").json()["results"], 600)
    assessed, address = 0, f"{api.studies}?status=assessed"
    while address:
        listing = api.get(address).json()
        assessed, address = assessed + len(listing["results"]), listing["next"]
    assert assessed == 1001
