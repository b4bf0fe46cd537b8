"""Sends a file. The caller has already checked who may have it."""

from pathlib import PurePosixPath

from django.core.files import File
from django.http import FileResponse, Http404


def file_response(file: File | None, *, attachment: bool = False) -> FileResponse:
    if not file or not file.name:
        raise Http404
    path = PurePosixPath(file.name)
    return FileResponse(
        file.open("rb"),
        as_attachment=attachment,
        filename=path.name,
        content_type="application/dicom" if path.suffix == ".dcm" else None,
    )
