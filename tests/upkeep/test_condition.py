from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from apps.accounts.models import User
from apps.studies.models import Film
from apps.upkeep import condition, nightly
from apps.upkeep.models import BackupRun
from tests.conftest import member
from tests.films import another


def test_metrics_need_their_token_and_count_the_queue(client, send, settings, in_clinic):
    assert client.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "a secret"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    late, failed, _ = (send(another(number), prior=number == 2) for number in range(3))
    Film.objects.filter(study=late).update(received_at=timezone.now() - timedelta(hours=1))
    Film.objects.filter(study=failed).update(status="failed")
    text = client.get("/metrics", headers={"Authorization": "Bearer a secret"}).text
    found = {each.name[10:]: each.samples[0].value for each in text_string_to_metric_families(text)}
    assert [found[name] for name in ("queued_films", "queued_priors", "failed_films")] == [1, 1, 1]
    assert 3600 <= found["oldest_wait_seconds"] < 3900


def test_admins_are_warned_of_an_old_backup_and_a_full_disk(client, admin_of_hill, monkeypatch):
    disk = SimpleNamespace(total=500e9, free=100e9)
    monkeypatch.setattr(condition.shutil, "disk_usage", lambda _: disk)
    BackupRun.objects.create(problem="No space")
    for page in ("/c/hill/", "/admin/"):
        assert "Nothing has been backed up. Ask" in client.get(page).text
    User.objects.update(is_superuser=True)
    assert "add PULMOSCAN_BACKUP_FOLDER=" in client.get("/c/hill/").text
    BackupRun.objects.create(at=timezone.now() - timedelta(days=3))
    assert "The last good backup is from" in client.get("/c/hill/").text
    BackupRun.objects.create()
    assert condition.notices() == []
    disk.free = 9e9
    assert "only 9.0 GB left" in client.get("/c/hill/").text
    client.force_login(member(admin_of_hill.clinic))
    assert "GB left" not in client.get("/c/hill/").text


@pytest.mark.parametrize(
    ("hour", "hours_ago", "due"), [(3, 23, True), (3, 2, False), (14, 13, False), (14, 26, True)]
)
def test_a_backup_is_due_at_night_or_when_a_night_was_missed(
    clinic, monkeypatch, hour, hours_ago, due
):
    now = datetime(2026, 1, 5, hour, tzinfo=clinic.zone).astimezone(UTC)
    monkeypatch.setattr(timezone, "now", lambda: now)
    BackupRun.objects.create(at=now - timedelta(hours=hours_ago))
    assert nightly.is_due() == due


def test_a_missing_drive_is_a_problem_and_not_a_new_folder(clinic, settings, tmp_path):
    settings.BACKUP_FOLDER = str(tmp_path / "unplugged")
    nightly.back_up_if_due()
    assert ("doesn't exist" in BackupRun.objects.get().problem, list(tmp_path.iterdir())) == (
        True,
        [],
    )


def test_so_is_an_empty_mount_point_where_a_backup_was(clinic, settings, tmp_path):
    settings.BACKUP_FOLDER = str(tmp_path)
    BackupRun.objects.create(folder=tmp_path.resolve(), at=timezone.now() - timedelta(days=2))
    nightly.back_up_if_due()
    assert "lost its backup" in BackupRun.objects.first().problem
