"""Set SCREENSHOTS to a folder to keep each language's PDF."""

import gettext
import os
import re
import shutil
import subprocess
import sys
from datetime import date
from io import BytesIO
from itertools import product
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import translation
from django.utils.html import strip_tags
from PIL import Image
from pypdf import PdfReader

from apps.accounts.models import Clinic
from apps.inference import wording
from apps.reports.current import CurrentReport
from apps.reports.models import ReportMark
from apps.reports.pdf import report_html
from apps.reports.services import report_pdf
from apps.studies.models import Finding, Sex, Side, Status, Tier
from apps.studies.referrals import Referral
from tests.conftest import ROOT, amend, sign, work
from tests.films import another, encoded, with_opacity
from tests.reports.test_pdf import only_page

pytestmark = pytest.mark.usefixtures("in_clinic")
WRITTEN = {
    "en-gb": ("Nguyễn Thị Hòa 王小明 Ольга አበበ", "Consolidation low in the right lung.", "SIGNED"),
    "es": ("Ana López Muñoz", "Consolidación en la base derecha.", "FIRMADO"),
    "fr": ("أحمد بن علي", "Condensation de la base droite.", "SIGNÉ"),
    "hi": ("प्रिया श्रीवास्तव", "दाएँ फेफड़े के निचले भाग में संघनन।", "हस्ताक्षरित"),
    "ar": ("فاطمة الزهراء", "تكثف في قاعدة الرئة اليمنى (3 cm).", "موقَّع"),
}


@pytest.mark.thorough
@pytest.mark.parametrize("language", WRITTEN)
def test_a_signed_report_is_one_page_with_a_glyph_for_every_letter(
    send, client, admin_of_hill, language, caplog
):
    name, impression, stamp = WRITTEN[language]
    logo = SimpleUploadedFile("logo", encoded(Image.radial_gradient("L")))
    form = {"name": "Hill Clinic", "time_zone": "Africa/Nairobi", "wait_limit": 9, "logo": logo}
    letterhead = {"letterhead": "1 Hill Road\r\n+254 20 000 0000", "report_language": language}
    client.post(
        "/c/hill/settings/", form | letterhead | {"paper": "Letter" if language == "es" else "A4"}
    )
    patient = {"number": "A-0017", "name": name, "birth_date": date(1968, 5, 1), "sex": "F"}
    work(study := send(encoded(with_opacity()), referral=Referral(impression, 89, True), **patient))
    admin_of_hill.user.name, admin_of_hill.user.registration = "Test Clinician", "A-1234"
    sign(study, admin_of_hill, "pneumonia", impression=impression, follow_up=impression)
    pdf = report_pdf(study=study).read()
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"report-{language}.pdf").write_bytes(pdf)
    (page,) = PdfReader(BytesIO(pdf)).pages
    assert (round(page.mediabox.width), len(page.images)) == (612 if language == "es" else 595, 3)
    assert stamp in report_html(CurrentReport.of(study))
    assert ".notdef" not in caplog.text  # WeasyPrint's warning of a letter that no font has


def test_the_longest_signed_report_is_still_one_page(send, by):
    Clinic.objects.update(paper="Letter", letterhead="1\n2\n3")
    work(study := send(number="7", referral=Referral("Cough. " * 42)))
    texts = {"urgent_finding": 200, "impression": 1500, "follow_up": 500}
    sign(study, by, **{name: "Patchy shadow. " * (size // 15) for name, size in texts.items()})
    assert only_page(study)[0].count("Patchy shadow.") == 146


@pytest.mark.parametrize("language", ["hi", "ar"])
def test_no_english_is_left_in_a_report(send, by, language):
    Clinic.objects.update(name="1", is_demo=True)
    by.user.name = by.user.registration = "1"
    signed = send(another(1), number="1", age=9, referral=Referral("1", 90, True))
    send(another(2), add_to=signed)
    work(signed, unsigned := send(another(3), age=0.5))
    sign(signed, by, urgent_finding="1", impression="1", follow_up="1")
    amend(signed, by, "1", finding="pneumonia")
    unsigned.withdrawn_because = "1"
    for study in (signed, unsigned):
        body = report_html(CurrentReport.of(study), language).partition("<body>")[2]
        words = re.findall(r"\b[A-Za-z]*[g-zG-Z][A-Za-z]*\b", strip_tags(body))
        assert set(words) <= {"PulmoScan", "SVM"}


@pytest.mark.parametrize("language", ["es", "fr", "hi", "ar"])
def test_all_that_a_report_can_say_of_a_result_is_translated(language):
    texts = [
        *(text for text in vars(wording).values() if hasattr(text, "_args")),
        *(*wording.RECOMMENDATIONS.values(), *wording.REASONS.values()),
        *wording.CORRECTIONS.values(),
        *(
            label
            for kind in (Finding, Sex, Side, Status, Tier, ReportMark.Kind)
            for label in kind.labels
        ),
    ]
    with translation.override(None):
        english = set(map(str, texts))
    assert len(english) > 40
    assert english <= catalogue(ROOT, language).keys()


@pytest.mark.parametrize("language", ["es", "fr", "hi", "ar"])
def test_every_number_has_its_plural(language):
    texts = [key[0] for key in catalogue(ROOT, language) if isinstance(key, tuple)]
    assert "%d year" in texts
    with translation.override(language):
        for text, number in product(texts, (0, 1, 2, 3, 11, 58, 100, 1_000_000)):
            assert translation.ngettext(text, "English", number) not in {text, "English"}


def catalogue(root, language):
    return gettext.translation("django", root / "pulmoscan/locale", [language])._catalog


@pytest.mark.thorough
def test_the_committed_catalogues_are_up_to_date_and_spanish_is_whole(tmp_path):
    for part in ("apps", "templates", "pulmoscan", "bin"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("shipped_*"))
    shutil.copy(ROOT / "manage.py", tmp_path)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "pulmoscan.settings", "LC_ALL": "C"}
    done = subprocess.run(
        [tmp_path / "bin/messages"], env=environment, capture_output=True, check=True
    )
    assert not re.search(b"untranslated|fuzzy", done.stderr), done.stderr
    for language in ("es", "fr", "hi", "ar"):
        assert catalogue(tmp_path, language) == catalogue(ROOT, language)


def test_the_pages_and_a_readers_refusal_come_in_spanish(client, by):
    client.force_login(by.user)
    empty = {"file": SimpleUploadedFile("film", b"")}
    text = client.post("/c/hill/upload/", empty, headers={"Accept-Language": "es-MX"}).text
    assert all(part in text for part in ('lang="es"', "Lista de trabajo", "El archivo está vacío"))
