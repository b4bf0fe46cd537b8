"""Markup in every name and note, followed to every page, PDF and export."""

import pytest

from apps.accounts import keys
from apps.accounts.admin import site
from apps.accounts.models import Clinic, User
from apps.inference import films
from apps.reports import signing
from apps.studies.referrals import Referral
from apps.studies.worklist import note_open
from tests.accounts.test_admin import address
from tests.conftest import amend, member, revision, sign, sign_in_with_both_factors, work
from tests.films import another, encoded
from tests.reports.test_pdf import only_page
from tests.test_access import addresses, routes, rows  # noqa: F401

MARKUP = '=<x-y z="1">&'


@pytest.mark.thorough
def test_it_stays_text(rows, client, clinic, by, send, in_clinic):  # noqa: F811
    Clinic.objects.update(name=MARKUP, letterhead=MARKUP)
    User.objects.update(name=MARKUP, registration=MARKUP)
    admin = clinic.memberships.get(role="admin")
    study = send(encoded(kind="JPEG"), number=MARKUP, name=MARKUP, referral=Referral(MARKUP))
    send(another(2), add_to=study), send(another(3), name=MARKUP)
    note_open(study=send(another(4), number=MARKUP, referral=Referral(MARKUP)), by=by.user)
    work(study)
    films.reject(film=study.films.last(), reason=MARKUP, by=by.user)
    texts = dict.fromkeys(["urgent_finding", "impression", "follow_up"], MARKUP)
    sign(study, admin, "pneumonia", **texts)
    signing.record_contact(study=study, note=MARKUP, revision=revision(study), by=admin)
    amend(study, admin, MARKUP, is_urgent=True)
    note_open(study=study, by=member(clinic))
    keys.make(name=MARKUP, scope="read", by=admin)

    sign_in_with_both_factors(client, admin.user)
    ours = rows | {"studies": study, "patients": study.patient, "films": study.films.first()}
    pages = [
        *(
            page
            for route in routes()
            if route.path.startswith(("c/", "account/"))
            for page in addresses(route, ours, clinic)
        ),
        *map(address, site._registry),
        *(
            address(type(row), row.pk, "change")
            for row in (study, study.patient, study.reports.get(), clinic)
        ),
    ]
    escaped = 0
    for page in pages:
        response = client.get(page)
        content = response.getvalue()
        if response["Content-Type"].startswith("text/html"):
            assert b"<x-y" not in content, page
            escaped += b"&lt;x-y" in content
        elif response["Content-Type"].startswith("text/csv"):
            assert b"\"'=<x-y" in content, page
            assert b'"=<x-y' not in content, page
    assert escaped > 40
    assert only_page(study)[0].count(MARKUP) == 15
