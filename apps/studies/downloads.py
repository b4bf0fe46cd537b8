"""Sends a stored file. The caller has already checked who may have it."""

from pathlib import PurePosixPath

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404


def file_response(file: FieldFile | None, *, attachment: bool = False) -> FileResponse:
    if not file or not file.name:
        raise Http404
    path = PurePosixPath(file.name)
    return FileResponse(
        file.storage.open(file.name),
        as_attachment=attachment,
        filename=path.name,
        content_type="application/dicom" if path.suffix == ".dcm" else None,
    )
