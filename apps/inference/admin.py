"""Lets the operator install models, switch between them, and watch the queue."""

from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django_scopes import scopes_disabled

from apps.accounts.admin import OperatorAdmin, ReadOnly, site
from apps.studies.models import Status
from apps.studies.readers import UnusableFile, archives

from . import films, registry
from .engine.bundle import Bundle, BundleError, read_bundle
from .model_cards import model_card_html
from .models import Heartbeat, InstalledModel, WaitingFilm


class InstallForm(forms.ModelForm):
    bundle = forms.FileField(help_text="A ZIP of the folder that `train` made.")

    class Meta:
        model = InstalledModel
        fields: list[str] = []

    def clean_bundle(self) -> Bundle:
        try:
            with archives.open_zip(self.cleaned_data["bundle"]) as archive:
                entries = archives.members(archive)
                files = {PurePosixPath(entry.filename).name: entry for entry in entries}
                return read_bundle(lambda name: archives.read_member(archive, files[name]))
        except (BundleError, UnusableFile) as error:
            raise forms.ValidationError(str(error)) from error

    def save(self, commit: bool = True) -> InstalledModel:
        self.instance = registry.install(bundle=self.cleaned_data["bundle"])
        return super().save(commit)


@admin.register(InstalledModel, site=site)
class InstalledModelAdmin(OperatorAdmin):
    list_display = ["__str__", "recipe", "is_default", "chosen_by", "installed_at"]
    actions = ["use_for_every_clinic"]
    form = InstallForm

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["hash", "is_default", "chosen_by", "card"] if obj else ["bundle"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def chosen_by(self, model: InstalledModel) -> str:
        return ", ".join(str(choice.clinic) for choice in model.choices.all())

    def card(self, model: InstalledModel) -> str:
        return format_html("<div>{}</div>", model_card_html(model))

    @admin.action(description="Use the selected model for every clinic")
    def use_for_every_clinic(self, request: Any, chosen: QuerySet[InstalledModel]) -> None:
        if len(chosen) != 1:
            self.message_user(request, "Select one model.", messages.ERROR)
            return
        try:
            registry.switch(model=chosen[0], by=request.user)
        except BundleError as error:
            self.message_user(request, str(error), messages.ERROR)
        else:
            self.log_change(request, chosen[0], "Adopted for every clinic.")
            self.message_user(request, f"New films are now scored by model {chosen[0]}.")


@admin.register(WaitingFilm, site=site)
class QueueAdmin(ReadOnly, OperatorAdmin):
    """Of every clinic, so it shows nothing of a patient, and can't be filtered by one."""

    list_display = fields = ["id", "clinic", "status", "reason", "attempts", "received_at"]
    list_filter = ["status"]
    list_select_related = ["clinic"]
    actions = ["try_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[WaitingFilm]:
        with scopes_disabled():
            return super().get_queryset(request).filter(status__in=[Status.QUEUED, Status.FAILED])

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup == "status__exact"

    @admin.action(description="Try the failed ones again")
    def try_again(self, request: Any, chosen: QuerySet[WaitingFilm]) -> None:
        with scopes_disabled():
            for film in chosen.filter(status=Status.FAILED):
                films.retry(study=film.study, by=request.user)


@admin.register(Heartbeat, site=site)
class WorkerAdmin(ReadOnly, OperatorAdmin):
    list_display = ["worker", "seen_at"]
