"""Real Chromium. Set SCREENSHOTS to a folder to keep what it sees."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from tests.conftest import PASSWORD

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def kept_in(server):
    return Path(os.environ.get("SCREENSHOTS") or server.folder)


def serious_findings(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        (rule["id"], rule["nodes"][0]["html"][:120])
        for rule in found
        if rule["impact"] in ("serious", "critical")
    ]


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, **fields):
    for label, text in fields.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(text)


def sign_in(page, email):
    fill(page, Email=email, Password=PASSWORD)
    press(page, "Sign in")


@contextmanager
def browsing(server, *, audit=True, **options):
    """Gives a page, and a way to look at it. Any console error or outside request fails."""
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    assert browser_path, "Chromium isn't installed"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=QUIET)
        size = {"width": 1280, "height": 860}
        page = browser.new_context(
            viewport=size, timezone_id="Africa/Nairobi", **options
        ).new_page()
        problems, addresses = [], []
        page.context.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.context.on("weberror", lambda error: problems.append(error.error))
        page.context.on("request", lambda request: addresses.append(request.url))

        def look(name, page=page):
            """At a phone's width too, where nothing may spill sideways."""
            for width in (375, 1280):
                page.set_viewport_size({"width": width, "height": 860})
                if page.evaluate("document.documentElement.scrollWidth") > width:
                    problems.append(f"{name} is wider than {width} px")
                if audit:
                    problems.extend(f"{name}: {finding}" for finding in serious_findings(page))
                if "SCREENSHOTS" in os.environ:
                    page.screenshot(path=kept_in(server) / f"{name}-{width}.png", full_page=True)

        yield page, look
        browser.close()
    assert not problems, "\n".join(map(str, problems))
    assert all(address.startswith((server.url, "data:")) for address in addresses)
    assert not any("lopez" in address.lower() or "A-0017" in address for address in addresses)
