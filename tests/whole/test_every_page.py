"""From a request for a clinic to its admin's pages, and then every page that a link leads to."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.conftest import PASSWORD
from tests.films import another, dicom
from tests.whole.browser import browsing, fill, follow, press
from tests.whole.journey import enrol, set_up
from tests.whole.server import Server

pytestmark = pytest.mark.thorough
DOWNLOADS = re.compile(r"\.(pdf|csv|zip|dcm)$|/original$|^/admin/|^/api/")


def test_every_page(tmp_path):
    with Server(tmp_path) as server, browsing(server) as (page, look):
        ask_for_a_clinic(page, look, server)
        set_up(page, look, re.search(r"http://\S+/setup/\S+", server.output())[0])
        link = approve(page, look)
        operators = visit_the_admin(page, look, server)
        press(page, "Log out")
        join(page, look, link)
        send_with_a_key(page, look, server)
        seen = visit_every_link(page, look)
        assert {"patients-one-erase", "people-one", "audit", "studies-one-notes"} <= seen
        assert "studies-study" in visit_the_admin(page, look, server, skip=operators)
    assert "Traceback" not in server.output()


def ask_for_a_clinic(page, look, server):
    page.goto(server.url)
    follow(page, "Forgotten your password?")
    look("forgot-password")
    page.go_back()
    follow(page, "Ask for a new clinic")
    ((letters,),) = server.sql("select challenge from captcha_captchastore")
    fill(page, Your_name="Test Admin", Email="admin@example.org", Type_the_five_letters=letters)
    page.get_by_label("Clinic's name").fill("Lake Clinic")
    page.get_by_label("Where the clinic is").fill("By the lake")
    look("register")
    press(page, "Send the request")
    look("registered")


def approve(page, look):
    follow(page, "Settings")
    follow(page, "Administration")
    follow(page, "Clinics")
    page.get_by_role("checkbox", name="Lake Clinic").check()
    page.get_by_label("Action:").select_option("approve")
    page.get_by_role("button", name=re.compile("Go|Run")).click()
    link = re.search(r"http\S+", page.locator(".messagelist").inner_text())[0]
    look("admin-approved")
    return link


def join(page, look, link):
    page.goto(link)
    fill(page, Your_name="Test Admin", Password=PASSWORD, Password_again=PASSWORD)
    look("join")
    press(page, "Join")
    enrol(page, look)
    follow(page, "Settings")
    follow(page, "People")
    fill(page, Email="colleague@example.org")
    press(page, "Invite")
    expect(page.locator("#secret")).to_contain_text("/join/")
    look("invitation")
    follow(page, "Done")


def send_with_a_key(page, look, server):
    follow(page, "Machines' keys")
    page.get_by_label("Machine's name").fill("X-ray room")
    press(page, "Make a key")
    api = server.api(page.locator("#secret").inner_text())
    for film in (dicom(PatientID="7", PatientName="Okafor^Ben"), another(1)):
        assert api.upload(film).status_code == 201
    page.goto(f"{server.url}/api/v1/docs/")
    expect(page.get_by_text("/api/v1/worklist/").first).to_be_visible()
    page.goto(server.url)
    expect(page.locator(".badge.high")).to_have_count(2)


def visit_every_link(page, look):
    """One page of each kind. Gives the kinds."""
    seen, waiting = set(), [page.url]
    while waiting:
        address = waiting.pop()
        path = urlsplit(address).path
        kind = "-".join(re.sub(r"[0-9a-f-]{36,}", "one", path).split("/")[3:-1]) or path.strip("/")
        if kind in seen or DOWNLOADS.search(path):
            continue
        seen.add(kind)
        assert page.goto(address).ok, address
        look(f"page-{kind.replace('/', '-')}")
        waiting += page.evaluate("[...document.links].map(link => link.href)")
    return seen


def visit_the_admin(page, look, server, skip=()):
    """Each list, and the page of its first row. Gives the names of those with a row."""
    page.goto(f"{server.url}/admin/")
    look("admin")
    filled = set()
    for address in page.locator("#content-main th a").evaluate_all("all => all.map(a => a.href)"):
        if (name := "-".join(address.split("/")[-3:-1])) in skip:
            continue
        assert page.goto(address).ok, name
        look(f"admin-{name}")
        if (first := page.locator("#result_list tbody th a").first).count():
            filled.add(name)
            first.click()
            look(f"admin-{name}-one")
    return filled
