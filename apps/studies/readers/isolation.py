"""Decodes a file in a process of its own, so that a decoder's crash costs only that file.

Each thread keeps one such process, which ends when its socket closes.
"""

import resource
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from PIL import Image

from .refusals import UnusableFile, damaged

SECONDS = 90  # Less than a worker's time for a task
MEMORY = 4 << 30  # A file can claim far more pixels inside than its header admits to.
_thread = threading.local()


class _Decoder:
    def __init__(self) -> None:
        self.socket, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                cwd=Path(__file__).parents[__name__.count(".")],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self.socket.recv()  # If it can't start, that is our fault and not the file's.


def decode_apart(decode: Callable[[bytes], Image.Image], data: bytes) -> Image.Image:
    decoder: _Decoder | None = getattr(_thread, "decoder", None)
    if decoder is None or decoder.process.poll() is not None:
        decoder = _thread.decoder = _Decoder()
    answer = None
    try:
        with suppress(EOFError, OSError):
            decoder.socket.send((decode, data))
            answer = decoder.socket.recv() if decoder.socket.poll(SECONDS) else None
    finally:
        if answer is None:  # A late answer must never be taken for the next film's.
            decoder.process.kill()
            decoder.process.wait()
    if isinstance(answer, Image.Image):
        return answer
    raise answer or damaged()


def serve(descriptor: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the film.
    with suppress(ValueError):  # There may be a lower limit already.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    with Connection(descriptor) as socket, suppress(EOFError, OSError, KeyboardInterrupt):
        socket.send("ready")
        while True:
            decode, data = socket.recv()
            try:
                socket.send(decode(data))
            except UnusableFile as refusal:
                socket.send(refusal)
            except MemoryError:
                socket.send(damaged())
