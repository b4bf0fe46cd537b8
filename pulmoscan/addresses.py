"""What kind of address the server has."""

import ipaddress
import re
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

LOCAL_ENDINGS = (".local", ".lan", ".internal", ".home", ".home.arpa", ".localhost")


def public_url(text: str) -> str:
    url = text.strip().rstrip("/").lower()
    if not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", url):
        raise ImproperlyConfigured(
            f"PULMOSCAN_URL is {text!r}. Give an address with no path, such as "
            "https://xray.example.org or https://192.168.1.20"
        )
    return url


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_public_name(url: str) -> bool:
    """Whether a public authority would give it a certificate."""
    host = urlsplit(url).hostname or ""
    return "." in host and not host.endswith(LOCAL_ENDINGS) and not host[-1].isdigit()
