"""Real Chromium. Set SCREENSHOTS to a folder to keep what it sees."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def kept_in(server):
    return Path(os.environ.get("SCREENSHOTS") or server.folder)


@contextmanager
def browsing(server):
    """Gives a page, and a way to look at it. Any console error or outside request fails."""
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    assert browser_path, "Chromium isn't installed"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=QUIET)
        page = browser.new_page(
            viewport={"width": 1280, "height": 860}, timezone_id="Africa/Nairobi"
        )
        problems, addresses = [], []
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: addresses.append(request.url))

        def look(name):
            """At a phone's width too, where nothing may spill sideways."""
            for width in (375, 1280):
                page.set_viewport_size({"width": width, "height": 860})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, name
                if "SCREENSHOTS" in os.environ:
                    page.screenshot(path=kept_in(server) / f"{name}-{width}.png", full_page=True)

        yield page, look
        browser.close()
    assert problems == []
    assert all(address.startswith(server.url) for address in addresses)
    assert not any("lopez" in address.lower() or "A-0017" in address for address in addresses)
