"""Lets the operator install models, and switch between them."""

from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from apps.accounts.admin import site
from apps.studies.readers import UnusableFile, archives

from . import registry
from .engine.bundle import Bundle, BundleError, read_bundle
from .model_cards import model_card_html
from .models import InstalledModel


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
class InstalledModelAdmin(admin.ModelAdmin):
    list_display = ["__str__", "recipe", "is_default", "chosen_by", "installed_at"]
    actions = ["use_for_every_clinic"]
    form = InstallForm

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["hash", "is_default", "chosen_by", "card"] if obj else ["bundle"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def chosen_by(self, model: InstalledModel) -> str:
        return ", ".join(str(choice.clinic) for choice in model.choices.all())

    def card(self, model: InstalledModel) -> str:
        return format_html("<div>{}</div>", model_card_html(model))

    @admin.action(description="Use the selected model for every clinic")
    def use_for_every_clinic(self, request: HttpRequest, chosen: QuerySet[InstalledModel]) -> None:
        if len(chosen) != 1:
            self.message_user(request, "Select one model.", messages.ERROR)
            return
        try:
            registry.adopt(model=chosen[0])
        except BundleError as error:
            self.message_user(request, str(error), messages.ERROR)
        else:
            self.log_change(request, chosen[0], "Adopted for every clinic.")
            self.message_user(request, f"New films are now scored by model {chosen[0]}.")
