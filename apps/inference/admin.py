"""Lets the operator install models, and switch between them."""

import zipfile
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from apps.accounts.admin import site

from . import registry
from .engine.bundle import MANIFEST, Bundle, BundleError, read_bundle
from .model_cards import model_card_html
from .models import InstalledModel

LARGEST_PART = 200 * 1024 * 1024


class InstallForm(forms.ModelForm):
    bundle = forms.FileField(help_text="A ZIP of the folder that `train` made.")

    class Meta:
        model = InstalledModel
        fields: list[str] = []

    def clean_bundle(self) -> Bundle:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(self.cleaned_data["bundle"]) as archive:
            paths = [PurePosixPath(name) for name in archive.namelist()]
            folders = [path.parent for path in paths if path.name == MANIFEST]
            if len(folders) == 1:
                try:
                    return read_bundle(
                        lambda name: archive.open(str(folders[0] / name)).read(LARGEST_PART)
                    )
                except BundleError as error:
                    raise forms.ValidationError(str(error)) from error
        raise forms.ValidationError(f"Send an undamaged ZIP that holds one {MANIFEST}.")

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
