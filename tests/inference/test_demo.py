import re

import pytest
from django.core.management import CommandError

from apps.accounts.services import create_clinic
from tests.conftest import command
from tests.films import another, dicom


def test_the_demo_is_scored_labelled_and_can_be_signed_in_to(db, client, tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.png").write_bytes(another(number))
    (tmp_path / "own.dcm").write_bytes(dicom(PatientID="OWN-1"))
    (tmp_path / "notes.txt").write_text("Not a film")
    command("demo", tmp_path)
    email, password = re.findall(r": (\S+)\n", command("demo", tmp_path))
    page = client.post("/sign-in/", {"username": email, "password": password}, follow=True).text
    assert "Demo clinic." in page
    assert [page.count(text) for text in ("badge high", "DEMO-001", "DEMO-002", "OWN-1")] == [
        5,
        3,
        1,
        1,
    ]


def test_it_never_fills_a_real_clinic(db, tmp_path):
    create_clinic(name="Democracy Road", slug="demo")
    with pytest.raises(CommandError, match="real clinic"):
        command("demo", tmp_path)
