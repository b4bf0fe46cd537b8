"""A clinic's signed films as a data set: pixels and findings, and nothing that says whose."""

from collections.abc import Iterator
from datetime import date
from io import BytesIO
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from PIL import Image

from apps.accounts.archives import zip_response
from apps.accounts.models import Clinic, Membership, User
from apps.accounts.services import audit, require_clinician, working_in
from apps.accounts.spreadsheets import csv_chunks
from apps.inference.engine.gate import Sight, put_right
from apps.inference.results import Result
from apps.studies import readers
from apps.studies.models import Film, Finding, Status, Study

from .cases import Span, frontal_view, labelled_studies
from .originals import read_if_whole

File = tuple[str, bytes]
MOST_IN_A_DOWNLOAD = 2000  # Studies
OLDEST_AGE = 90  # Anyone older is rare enough to be recognised by it.
COLUMNS = ["file", "patient", "age", "sex", "view", "label"]
ABOUT = """\
Chest films, each with the finding that a clinician signed for its study.

labels.csv          label is 1 for pneumonia and 0 for none. An age of 90 means 90 or more.
second_reading.csv  The same with no labels. Give it and images/ to someone who has seen neither
                    the scores nor labels.csv. When it is filled in, rename it to labels.csv.

    pulmoscan evaluate --data FOLDER --split all
    pulmoscan train --data FOLDER --recipe default --out MODEL

Names, record numbers, dates and DICOM headers were left behind. TEXT THAT IS BURNED INTO AN IMAGE
REMAINS. Look through the images before you share them.

Films: {films}. Left out because their stored file was lost or damaged: {lost}.
"""


def studies_to_export(taken_from: date = date.min) -> QuerySet[Study]:
    """Those that the accuracy page counts. What the model refused may not be a chest at all."""
    studies = labelled_studies().filter(status=Status.ASSESSED, reason="")
    return studies.filter(taken_on__gte=taken_from).order_by("-received_at")


def download(*, span: Span, by: Membership) -> StreamingHttpResponse:
    require_clinician(by)
    studies = studies_to_export(span.first_day(by.clinic.today()))[:MOST_IN_A_DOWNLOAD]
    if not studies.exists():
        raise ValidationError(_("No scored study from that time has been signed."), "no_studies")
    files = export(clinic=by.clinic, studies=studies, by=by.user)
    return zip_response("signed-films.zip", ((name, [content]) for name, content in files))


def export(*, clinic: Clinic, studies: QuerySet[Study], by: User | None) -> Iterator[File]:
    """It is audited at once. The films are read one at a time, as they are asked for."""
    films = _exported_films().filter(study__in=studies.values("pk"))
    # In the order of their made-up names, which says nothing of when they were taken
    chosen = sorted(films.values_list("pk", flat=True), key=_made_up)
    audit(by=by, action="films_exported", subject=clinic, films=len(chosen))
    return _files(clinic, chosen)


def _exported_films() -> QuerySet[Film]:
    return Film.objects.filter(status=Status.ASSESSED, reason="")


def _files(clinic: Clinic, chosen: list[UUID]) -> Iterator[File]:
    rows, lost = [], 0
    for pk in chosen:
        with working_in(clinic):
            film = _exported_films().select_related("study__patient").filter(pk=pk).first()
            if not (film and labelled_studies().filter(pk=film.study_id).exists()):
                continue  # It has just been erased, withdrawn or reopened.
            if (png := _pixels(film)) is None:
                lost += 1
                continue
        rows.append(_row(film))
        yield str(rows[-1][0]), png
    yield "labels.csv", b"".join(csv_chunks([COLUMNS, *rows]))
    yield "second_reading.csv", b"".join(csv_chunks([COLUMNS, *([*r[:-1], ""] for r in rows)]))
    yield "README.txt", ABOUT.format(films=len(rows), lost=lost).encode()


def _pixels(film: Film) -> bytes | None:
    """As the model saw them, and without loss, so that `evaluate` gives the same score."""
    try:
        picture = readers.read_pixels(read_if_whole(film) or b"", apart=True)
    except readers.UnusableFile:
        return None
    analysis = Result(film).analysis
    for correction in analysis.corrections if analysis else ():
        picture = put_right(picture, Sight(correction))
    bare = Image.frombytes("L", picture.size, picture.tobytes())  # With no profile or comment
    bare.save(png := BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def _row(film: Film) -> list[object]:
    study, age = film.study, film.age
    return [
        f"images/f{_made_up(film.pk)}.png",
        f"p{_made_up(study.patient_id or study.pk)}",
        "" if age is None else min(int(age), OLDEST_AGE),
        study.patient.sex if study.patient else study.sent_sex,
        frontal_view(film.view),
        int(study.finding == Finding.PNEUMONIA),
    ]


def _made_up(pk: UUID) -> str:
    """The same in every export, and of no use without the server's secret key."""
    return salted_hmac(__name__, pk.bytes, algorithm="sha256").hexdigest()[:16]
