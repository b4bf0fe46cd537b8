"""Writes a ZIP as it is sent, so that one of any size needs neither memory nor disk."""

import zipfile
from collections.abc import Iterable, Iterator
from io import BytesIO

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

Entries = Iterable[tuple[str, Iterable[bytes]]]  # Each file's name, and its content in pieces
TEXT = (".csv", ".jsonl", ".json", ".txt")


class _Pipe:
    def __init__(self) -> None:
        self._buffer = BytesIO()

    def write(self, data: bytes) -> int:
        return self._buffer.write(data)

    def flush(self) -> None:
        pass

    def drained(self) -> bytes:
        data, self._buffer = self._buffer.getvalue(), BytesIO()
        return data


def zip_chunks(entries: Entries) -> Iterator[bytes]:
    pipe, now = _Pipe(), timezone.now().timetuple()[:6]
    with zipfile.ZipFile(pipe, "w") as archive:  # type: ignore[call-overload]
        for name, pieces in entries:
            entry = zipfile.ZipInfo(name, now)
            entry.compress_type = (
                zipfile.ZIP_DEFLATED if name.endswith(TEXT) else zipfile.ZIP_STORED
            )
            with archive.open(entry, "w", force_zip64=name.endswith(TEXT)) as file:
                for piece in pieces:
                    file.write(piece)
                    if data := pipe.drained():
                        yield data
    yield pipe.drained()


def zip_response(name: str, entries: Entries) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(
        zip_chunks(entries), content_type="application/zip", headers=headers
    )
