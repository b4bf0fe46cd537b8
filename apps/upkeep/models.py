from django.db import models
from django.utils import timezone


class BackupRun(models.Model):
    at = models.DateTimeField(default=timezone.now)
    folder = models.TextField(blank=True)
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["-at"]

    def __str__(self) -> str:
        return f"Backup at {self.at:%Y-%m-%d %H:%M} UTC"
