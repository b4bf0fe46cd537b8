"""Makes a small installation from drawn images, and keeps its backup as a fixture.

Run it once for a release that changes what is stored: python -m tests.stored.make VERSION
Never make an earlier version's again.
"""

import os
import sys
import tempfile
from datetime import date
from io import BytesIO
from pathlib import Path

import django
import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def phantom(shade):
    picture = Image.new("L", (256, 256), 15)
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((25, 20, 231, 290), 60, 175)
    for left in (45, 138):
        draw.ellipse((left, 45, left + 73, 215), shade)
        for top in range(60, 200, 22):
            draw.arc((left - 5, top, left + 78, top + 40), 200, 340, 140, 6)
    draw.ellipse((112, 130, 182, 215), 190)
    return picture.filter(ImageFilter.GaussianBlur(3))


def fill():
    from django.core.files import File
    from django_otp.plugins.otp_totp.models import TOTPDevice

    from apps.accounts import joining, keys, twofactor
    from apps.accounts import services as accounts
    from apps.inference import films, registry
    from apps.inference.services import receive_film
    from apps.reports import corrections, signing
    from apps.reports.services import report_pdf
    from apps.studies.readers import Identity
    from apps.studies.referrals import Referral
    from tests.conftest import PASSWORD, amend, member, revision, sign, work
    from tests.exchange.conftest import destination, device
    from tests.films import dicom, encoded

    registry.install_shipped()
    operator = accounts.set_up(
        clinic_name="Hill",
        time_zone="Asia/Kolkata",
        name="",
        email="a@example.org",
        password=PASSWORD,
    )
    admin = operator.memberships.get()
    clinic, lake = admin.clinic, accounts.create_clinic(name="Lake", slug="lake")
    by = member(clinic, "clinician", "t@example.org").memberships.get()
    TOTPDevice.objects.create(user=operator)
    twofactor.new_recovery_codes(user=operator)

    def send(data, to=clinic, **details):
        return receive_film(clinic=to, file=File(BytesIO(data)), **details).study

    with accounts.working_in(lake):
        work(send(encoded(phantom(30)), lake, typed=Identity("007", "Lake Patient")))
    with accounts.working_in(clinic):
        hook = destination(clinic, "webhook", 9)
        device(clinic), keys.make(name="Console", scope="upload", by=admin)
        joining.invite(email="invited@example.org", role="technician", by=admin)
        patient = Identity("007", "Prueba Ñ 试验", date(1980, 5, 1), "F")
        header = {"PatientID": "007", "StationName": "Room 1", "ViewPosition": "LL"}
        signed = send(
            dicom(np.asarray(phantom(40)), **header), typed=patient, referral=Referral("Cough", 91)
        )
        prior = send(
            encoded(phantom(50), "JPEG"),
            typed=Identity("7b"),
            prior=True,
            taken_on=date(2020, 1, 2),
        )
        withdrawn, in_doubt = send(encoded(phantom(60)), typed=patient), send(encoded(phantom(70)))
        work()
        films.override(film=signed.films.get(), by=by)
        work(signed, prior, withdrawn, in_doubt)
        corrections.merge(duplicate=prior.patient, kept=signed.patient, by=by)
        corrections.withdraw(study=withdrawn, reason="A test exposure", by=by)
        sign(signed, by, "pneumonia", impression="A drawn image.")
        signing.record_contact(study=signed, note="By phone", revision=revision(signed), by=by)
        amend(signed, by, "Not a chest at all.", finding="indeterminate")
        report_pdf(study=in_doubt)
        send(encoded(phantom(80)), typed=Identity("008"))  # Still queued
        hook.is_paused = True
        hook.save()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PULMOSCAN_HOME": home, "DJANGO_SETTINGS_MODULE": "pulmoscan.settings"}
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        fill()
        call_command("backup", folder := Path(__file__).with_name(sys.argv[1]))
        (folder / "lock").unlink(missing_ok=True)
