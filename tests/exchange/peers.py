"""The other ends: a PACS, an HL7 listener and a webhook, each on a loopback port of our own."""

import socketserver
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler

import hl7
from pynetdicom import AE, AllStoragePresentationContexts, evt
from pynetdicom.sop_class import Verification

from tests.peers import free_port


def certificate(folder, name):
    """A self-signed one for 127.0.0.1, and its key."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    about = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [*make.split(), *about, "-out", files[0], "-keyout", files[1]]
    subprocess.run(command, check=True, capture_output=True)
    return files


def serving_tls(files):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*files)
    return context


class Peer:
    """`received` is all that reached it, whatever it answered. `mood` says how it answers."""

    def __init__(self, port=None, tls=None):
        self.received, self.mood, self.stopping = [], "well", threading.Event()
        self.server = self.listen(("127.0.0.1", port or free_port()), tls)
        self.port = self.server.server_address[1]

    def listen(self, address, tls):
        server = socketserver.ThreadingTCPServer(address, self.handler(), bind_and_activate=False)
        server.daemon_threads = server.allow_reuse_address = True
        server.server_bind(), server.server_activate()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def take(self, message):
        self.received.append(message)
        if self.mood == "slow":
            self.stopping.wait(60)

    def stop(self):
        if not self.stopping.is_set():
            self.stopping.set()
            self.server.shutdown()
            self.server.server_close()


class Pacs(Peer):
    def listen(self, address, tls):
        entity = AE("ARCHIVE")
        entity.require_called_aet = True
        entity.supported_contexts = AllStoragePresentationContexts[:127]
        entity.add_supported_context(Verification)
        server = entity.make_server(
            address, ssl_context=tls, evt_handlers=[(evt.EVT_C_STORE, self.store)]
        )
        entity._servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def store(self, event):
        event.dataset.file_meta = event.file_meta
        self.take(event.dataset)
        return {"refusing": 0xC000, "full": 0xA700, "coercing": 0xB000}.get(self.mood, 0)


class Records(Peer):
    """Reads with python-hl7, which also writes its ACKs."""

    def handler(peer):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                frame = b""
                while not frame.endswith(b"\x1c\r") and (more := self.request.recv(65536)):
                    frame += more
                assert frame.startswith(b"\x0b")
                peer.take(message := hl7.parse(frame[1:-2].decode()))
                ack = message.create_ack("AE" if peer.mood == "refusing" else "AA")
                if peer.mood == "confused":
                    ack.segment("MSA")[2] = "another"
                said = "Hello" if peer.mood == "babbling" else f"{ack}ERR|||204^No Maria Lopez\r"
                if not peer.stopping.is_set():
                    self.request.sendall(b"\x0b" + said.encode() + b"\x1c\r")

        return Handler


class Hook(Peer):
    def handler(peer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                peer.take((self.path, dict(self.headers), body))
                while peer.mood == "trickling" and not peer.stopping.is_set():
                    self.wfile.write(b"H")
                    time.sleep(0.02)
                if not peer.stopping.is_set():
                    self.send_response(
                        {"refusing": 403, "full": 503, "moved": 307}.get(peer.mood, 204)
                    )
                    self.send_header("Location", "/elsewhere")
                    self.end_headers()

            def log_message(self, *_):
                pass

        return Handler
