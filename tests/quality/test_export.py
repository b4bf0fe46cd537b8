import zipfile
from datetime import date
from io import BytesIO

import numpy as np
import pytest
from django.core.management import CommandError
from django_scopes import scopes_disabled
from PIL import Image

from apps.accounts.models import AuditEntry
from apps.inference.training.datasets import read_examples
from apps.quality import export
from apps.studies.models import Study
from tests import films
from tests.conftest import command, work

pytestmark = pytest.mark.usefixtures("in_clinic")


@scopes_disabled()
def read_as(finding, *studies, **more):
    work(*studies)
    chosen = Study.objects.filter(pk__in=[study.pk for study in studies])
    chosen.update(finding=finding, unread_since=None, **more)


@pytest.mark.thorough
def test_the_zip_is_a_data_set_with_nothing_that_says_whose(
    clinic, other_clinic, send, page, tmp_path
):
    who = {"PatientID": "MRN-4471", "PatientName": "Zed^Quux", "PatientBirthDate": "19210304"}
    header = who | {"PatientSex": "F", "StudyDate": "20240506", "ViewPosition": "PA"}
    sick = send(films.dicom(np.asarray(films.with_opacity()), **header))
    photo = films.encoded(kind="JPEG", comment=b"Quux", icc_profile=b"Quux")
    read_as("pneumonia", sick, send(to=other_clinic))
    read_as("no_pneumonia", send(photo, number="MRN-4471", name="Quux Zed"))
    read_as("indeterminate", send(films.another(1)))
    read_as("pneumonia", send(films.another(2)), withdrawn_because="Entered twice")
    read_as("pneumonia", send(films.dicom(ViewPosition="LL")))

    response = page("export/", {"span": "all"})
    with scopes_disabled():
        assert AuditEntry.objects.get(action="films_exported").details == {"films": 2}
    archive = zipfile.ZipFile(BytesIO(response.getvalue()))
    archive.extractall(tmp_path)
    first, second = sorted(read_examples(tmp_path), key=lambda example: not example.pneumonia)
    assert (first.pneumonia, first.age, first.sex, first.view) == (True, 90, "F", "PA")
    assert (second.pneumonia, second.patient) == (False, first.patient)
    assert np.array_equal(first.load(), films.with_opacity())
    assert [Image.open(example.path).info for example in (first, second)] == [{}, {}]
    everything = " ".join(archive.namelist()).encode() + b"".join(
        map(archive.read, archive.namelist())
    )
    ids = [sick.pk, sick.patient_id, sick.films.get().pk]
    for secret in ["MRN-4471", "Quux", "1921-", "2024-", "DICM", *(pk.hex[:8] for pk in ids)]:
        assert secret.encode() not in everything

    (tmp_path / "second_reading.csv").replace(tmp_path / "labels.csv")
    assert [example.pneumonia for example in read_examples(tmp_path)] == [None, None]
    assert "burned into an image remains" in page("export/").text


def test_the_command_writes_upright_films_and_counts_lost_ones(send, tmp_path):
    with pytest.raises(CommandError, match="no scored study"):
        command("exportfilms", tmp_path, "--clinic", "hill")
    turned, lost = send(films.encoded(films.chest().rotate(180))), send()
    read_as("pneumonia", turned, lost)
    lost.films.get().original.delete(save=False)
    assert "lost or damaged: 1" in command("exportfilms", tmp_path, "--clinic", "hill")
    (example,) = read_examples(tmp_path)
    assert np.array_equal(example.load(), films.chest())
    with pytest.raises(CommandError, match="not empty"):
        command("exportfilms", tmp_path, "--clinic", "hill")


def test_a_download_keeps_to_its_period_and_its_limit(send, api_as, by, page, monkeypatch):
    read_as("pneumonia", send(films.another(1), taken_on=date(2020, 1, 1)), send(films.another(2)))
    api = api_as(by.user)

    def images(query=""):
        answer = api.get(f"/api/v1/quality/export/{query}").getvalue()
        return [name for name in zipfile.ZipFile(BytesIO(answer)).namelist() if ".png" in name]

    assert (len(images()), len(recent := images("?span=year"))) == (2, 1)
    monkeypatch.setattr(export, "MOST_IN_A_DOWNLOAD", 1)
    assert images() == recent
    assert "the newest 1 studies" in page("export/").text
    Study.objects.update(taken_on=date(2020, 1, 1))
    assert "No scored study from that time" in page("export/", {"span": "year"}).text
