from datetime import date
from io import BytesIO

import pytest
from pypdf import PdfReader

from apps.reports.pdf import typeset
from apps.reports.services import report_pdf
from tests.conftest import work
from tests.films import encoded, with_opacity

pytestmark = pytest.mark.usefixtures("in_clinic")


def only_page(study):
    with report_pdf(study=study).open() as file:
        (page,) = PdfReader(BytesIO(file.read())).pages
    return " ".join(page.extract_text().split()), len(page.images)


def test_one_page_holds_the_patient_the_result_and_both_pictures(send):
    study = send(
        encoded(with_opacity()), number="007", name="Ana López", birth_date=date(1980, 5, 1)
    )
    work(study)
    text, pictures = only_page(study)
    film = study.films.get()
    for expected in [
        *("Hill Clinic", "PRELIMINARY", "Ana López", "007", "1 May 1980"),
        *("Pneumonia risk: HIGH", str(study.score)[:5], "SVM margin", "Patient's right"),
        *("Read this film now", "not a diagnosis", film.sha256, film.analyses.get().model_id),
    ]:
        assert expected in text
    assert pictures == 2


def test_the_longest_report_is_still_one_page_and_markup_stays_text(send):
    name = "<img src=x> & <b>" + "Wolfeschlegelstein " * 9
    work(study := send(encoded(with_opacity().rotate(180)), number="7" * 64, name=name))
    text, _ = only_page(study)
    assert "<img src=x> & <b>Wolfe" in text
    assert "arrived rotated" in text


def test_a_film_with_no_tier_says_why_and_names_none(send):
    work(study := send(age=0.2))
    text, pictures = only_page(study)
    assert "Not assessed The patient is under one year old" in text
    assert "Patient not confirmed" in text
    assert not any(tier in text for tier in ("LOW", "MEDIUM", "HIGH"))
    assert pictures == 1


def test_the_stored_pdf_is_reused_until_the_study_changes(send, stored_files):
    study = send()
    assert "Queued" in only_page(study)[0]
    assert report_pdf(study=study).name == report_pdf(study=study).name
    work(study)
    assert "Pneumonia risk:" in only_page(study)[0]
    assert [path.suffix for path in stored_files()].count(".pdf") == 1


def test_a_pdf_can_be_read_after_one_in_another_language_has_replaced_it(send):
    study = send()
    made, reused = report_pdf(study=study), report_pdf(study=study)
    report_pdf(study=study, language="es")
    assert made.open("rb").read() == reused.open("rb").read() != b""


def test_a_stored_pdf_that_has_gone_is_made_again(send, stored_files):
    report_pdf(study=(study := send()))
    next(path for path in stored_files() if path.suffix == ".pdf").unlink()
    assert "Queued" in only_page(study)[0]


def test_typesetting_reads_no_file(tmp_path):
    (picture := tmp_path / "picture.png").write_bytes(encoded())
    with pytest.raises(BaseException, match="Error fetching"):
        typeset(f'<img src="{picture.as_uri()}">')
