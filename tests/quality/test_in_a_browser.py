"""An admin moves a cut-point and adopts a model, on a real server with its real chores."""

import re

import pytest
from playwright.sync_api import expect

from tests import films
from tests.whole.browser import browsing, follow, press
from tests.whole.journey import set_up, upload
from tests.whole.server import Server


@pytest.mark.thorough
def test_thresholds_and_a_rehearsal(tmp_path, timid_bundle):
    timid_bundle.save(tmp_path / "model")
    with Server(tmp_path) as server, browsing(server) as (page, look):
        server.run("installmodel", "model", check=True)
        set_up(page, look, re.search(r"http://\S+/setup/\S+", server.output())[0])
        follow(page, "Upload")
        upload(page, "film.png", films.encoded(films.with_opacity()))
        expect(page.locator(".badge.high").first).to_be_visible()

        follow(page, "Quality")
        follow(page, "Thresholds")
        low = page.get_by_role("spinbutton", name="LOW is under").first
        page.get_by_role("slider", name="LOW is under").first.press("End")
        expect(low).to_have_value("0.500")
        expect(page.get_by_label("Our own")).to_be_checked()
        expect(page.locator("#preview")).to_contain_text("More pneumonias would be called LOW")
        look("thresholds")
        page.get_by_label("Paper").check()
        expect(low).to_have_value("0.350")
        expect(page.locator("#preview [name=preset]")).to_have_value("paper")
        press(page, "Save these cut-points")
        expect(page.get_by_text("These are the cut-points in force")).to_be_visible()
        expect(page.get_by_label("Paper")).to_be_checked()

        follow(page, "Try another model")
        press(page, "Start a rehearsal")
        expect(page.get_by_text("Would change tier")).to_contain_text("1", timeout=300_000)
        look("rehearsal")
        press(page, f"Adopt model {timid_bundle.hash[:8]}")
        expect(page.get_by_text(f"The clinic uses model {timid_bundle.hash[:8]}")).to_be_visible()
    assert "Traceback" not in server.output()
    assert server.processes() == []
