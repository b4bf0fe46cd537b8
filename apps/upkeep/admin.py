from django.contrib import admin

from apps.accounts.admin import OperatorAdmin, ReadOnly, site

from .models import BackupRun


@admin.register(BackupRun, site=site)
class BackupRunAdmin(ReadOnly, OperatorAdmin):
    list_display = ["at", "folder", "problem"]
