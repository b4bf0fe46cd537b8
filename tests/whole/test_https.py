"""The server behind Debian's Caddy, with the Caddyfile that `caddyfile` prints."""

import os
import re
import socket
import subprocess
from contextlib import contextmanager

import pytest
import requests

from tests.conftest import PASSWORD
from tests.films import encoded
from tests.whole.server import Server, free_port, wait_for

pytestmark = pytest.mark.thorough


@contextmanager
def caddy(folder, caddyfile):
    """On loopback alone. No public authority can be asked, so Caddy's own stands in for it."""
    options = f"admin off\nlocal_certs\nskip_install_trust\nhttp_port {free_port()}\n"
    options += "auto_https disable_redirects\n"
    site = re.sub(r"(?m)^(https:.*\{)$", r"\1\nbind 127.0.0.1", caddyfile)
    whole = (
        site.replace("\n{\n", f"\n{{\n{options}") if "\n{\n" in site else f"{{\n{options}}}\n{site}"
    )
    (folder / "Caddyfile").write_text(whole)
    environment = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    with subprocess.Popen(["caddy", "run"], cwd=folder, env=environment) as process:
        try:
            wait_for(lambda: list(folder.glob(".local/share/caddy/certificates/*/*/*.crt")))
            yield folder / ".local/share/caddy/pki/authorities/local/root.crt"
        finally:
            process.terminate()


@pytest.mark.parametrize("host", ["127.0.0.1", "xray.example.org"], ids=["local", "public"])
def test_one_setting_makes_it_right_behind_caddy(tmp_path, monkeypatch, host):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up("127.0.0.1", *rest))
    server, port = Server(tmp_path), free_port()
    url = f"https://{host}:{port}"
    server.add_member()
    assert "PULMOSCAN_URL" in server.run("caddyfile").stderr
    (server.home / "settings.env").write_text(f"PULMOSCAN_URL={url}/\n")
    assert "no issues (0 silenced)" in server.run("check", "--deploy", check=True).stdout
    caddyfile = server.run("caddyfile", f"--port={server.port}", check=True).stdout
    assert ("tls internal" in caddyfile) == (host == "127.0.0.1")

    with server, caddy(tmp_path, caddyfile) as authority, requests.Session() as browser:
        browser.verify, browser.trust_env = authority, False
        page = wait_for(lambda: answer(browser, f"{url}/sign-in/"))
        assert "max-age" in page.headers["Strict-Transport-Security"]
        login = {"username": "t@example.org", "password": PASSWORD}
        token = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert (
            browser.post(page.url, login | token, headers={"Origin": url}).url == f"{url}/c/hill/"
        )
        assert [cookie.secure for cookie in browser.cookies] == [True, True]

        api = browser.post(f"{url}/api/v1/token/", {"email": "t@example.org", **login}).json()
        browser.headers["Authorization"] = f"Bearer {api['access']}"
        study = browser.post(f"{url}/api/v1/studies/", files={"file": encoded()}).json()
        assert study["report_url"].startswith(url)
        assert requests.get(server.url, allow_redirects=False).headers["Location"] == f"{url}/"
        assert f"{url}/setup/" in server.output()
        if host == "127.0.0.1":
            assert browser.get(f"{url}/ca.crt").content == authority.read_bytes()


def answer(browser, url):
    try:
        return browser.get(url)
    except requests.ConnectionError:
        return None
