"""A clinic's settings and a person's own details, from a page or from the API."""

from io import BytesIO
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext_lazy as _
from PIL import Image, ImageOps

from .fields import TextArea, YesNoField
from .models import Clinic, Membership, User
from .services import audit, audit_account, require_admin

LOGO_BOX, MOST_LOGO_PIXELS, LETTERHEAD_LINES = (600, 200), 25_000_000, 3


def time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name)
    return [(name, name.replace("_", " ")) for name in ["UTC", *names]]


class SettingsForm(forms.ModelForm):
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=time_zones)

    class Meta:
        model = Clinic
        fields = [
            *("name", "time_zone", "wait_limit", "alert_after"),
            *("letterhead", "paper", "report_language"),
            *("requires_two_factor", "retention_years"),
            "shows_research",
        ]
        field_classes = {"requires_two_factor": YesNoField, "shows_research": YesNoField}
        widgets = {"letterhead": TextArea(rows=LETTERHEAD_LINES)}

    def clean_letterhead(self) -> str:
        lines = [line for line in self.cleaned_data["letterhead"].splitlines() if line.strip()]
        if len(lines) > LETTERHEAD_LINES:
            raise forms.ValidationError(_("Use three lines at most."))
        return "\n".join(lines)

    def clean_alert_after(self) -> int | None:
        minutes = self.cleaned_data["alert_after"]
        if minutes and "alert_after" in self.changed_data and not settings.SENDS_EMAIL:
            message = _("This server has no mail server. Ask whoever runs it to set one.")
            raise forms.ValidationError(message, "no_mail_server")
        return minutes


class ClinicForm(SettingsForm):
    logo = forms.FileField(label=_("Logo"), required=False, help_text=_("A PNG or JPEG."))
    remove_logo = YesNoField(label=_("Remove the logo"))

    def clean_logo(self) -> bytes | None:
        if not (file := self.cleaned_data["logo"]):
            return None
        try:
            picture = Image.open(file, formats=["PNG", "JPEG"])
            if picture.width * picture.height > MOST_LOGO_PIXELS:
                raise ValueError
            logo = ImageOps.exif_transpose(picture).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise forms.ValidationError(_("Send a PNG or JPEG of up to 25 megapixels.")) from error
        logo.thumbnail(LOGO_BOX)
        logo.save(png := BytesIO(), "PNG")
        return png.getvalue()

    @transaction.atomic
    def apply(self, by: Membership) -> None:
        require_admin(by)
        changed: dict[str, Any] = {
            name: self.cleaned_data[name] for name in self.changed_data if name in self.Meta.fields
        }
        noted = dict(changed)
        if self.cleaned_data["logo"] or self.cleaned_data["remove_logo"]:
            changed["logo"] = self.cleaned_data["logo"] or b""
            noted["logo"] = bool(changed["logo"])
        if changed:  # Only these, or a stale form could undo the operator's suspension.
            Clinic.objects.filter(pk=by.clinic_id).update(**changed)
            audit(by=by.user, action="settings_changed", subject=by.clinic, now=noted)


class ProfileForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", "registration"]

    @transaction.atomic
    def apply(self) -> None:
        user = self.instance
        user.save(update_fields=self.Meta.fields)
        if changed := {name: self.cleaned_data[name] for name in self.changed_data}:
            audit_account(by=user, action="account_changed", user=user, **changed)
