"""The flags of `serve` that start the DICOM listener."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.core.management import CommandError, CommandParser


def add_arguments(parser: CommandParser) -> None:
    flags = parser.add_argument_group("DICOM")
    flags.add_argument("--dicom-port", type=int, help="take films by C-STORE, often on 11112")
    flags.add_argument("--dicom-host", help="the address to take them on, if not --host")
    flags.add_argument("--dicom-certificate", metavar="PEM", help="require TLS, and show this")
    flags.add_argument("--dicom-key", metavar="PEM", help="its key, if in a file of its own")
    flags.add_argument(
        "--dicom-clients", metavar="PEM", help="require a certificate in, or signed by one in, this"
    )


def listening(host: str, options: dict[str, Any], say: Callable) -> AbstractContextManager:
    host, port = options["dicom_host"] or host, options["dicom_port"]
    certificate, key, clients = (options[f"dicom_{n}"] for n in ("certificate", "key", "clients"))
    if (key or clients) and not certificate:
        raise CommandError("TLS for DICOM needs --dicom-certificate.")
    if port is None:
        if certificate or options["dicom_host"]:
            raise CommandError("The DICOM listener needs --dicom-port.")
        return nullcontext()
    from apps.exchange.dicom.listener import Listener, tls_context  # Most servers never need it.

    try:
        tls = tls_context(certificate, key, clients) if certificate else None
    except OSError as error:
        raise CommandError(f"Can't read the DICOM certificates or key: {error}.") from error
    try:
        listener = Listener.on(host, port, tls)
    except (OSError, OverflowError, ValueError) as error:
        message = f"Can't listen on {host}, port {port}: {error}. Try another --dicom-port."
        raise CommandError(message) from error
    how = "over TLS" if tls else "unencrypted"
    say(f"DICOM is on {host}, port {listener.server_address[1]}, {how}")
    return listener
