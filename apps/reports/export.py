"""All that a clinic owns, as a ZIP of open formats. docs/security.md describes it."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain

from django.apps import apps
from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import FileField, QuerySet
from django.forms.models import model_to_dict

from apps.accounts.archives import Entries
from apps.accounts.models import Clinic, ClinicOwned, User
from apps.accounts.services import audit
from apps.accounts.spreadsheets import csv_chunks
from apps.studies import tables
from apps.studies.models import Patient, Study

PATIENT_COLUMNS = ("number", "name", "birth_date", "sex")


def export_clinic(*, clinic: Clinic, by: User | None) -> Entries:
    audit(by=by, action="clinic_exported", subject=clinic)
    return _entries(clinic)


def _entries(clinic: Clinic) -> Entries:
    """Runs while the ZIP is sent, outside any scope, so each query names the clinic."""

    def owned(model: type[ClinicOwned]) -> QuerySet:
        return model._base_manager.filter(clinic=clinic).order_by()

    patients = owned(Patient).filter(merged_into=None).values_list(*PATIENT_COLUMNS)
    yield "patients.csv", csv_chunks(chain([PATIENT_COLUMNS], patients.iterator()))
    current = owned(Study).filter(withdrawn_because="").order_by("received_at")
    yield "studies.csv", csv_chunks(tables.rows(current, clinic))
    yield "tables/clinic.jsonl", _lines([model_to_dict(clinic)])
    members = clinic.memberships.values("user", "user__email", "user__name", "role")
    yield "tables/member.jsonl", _lines(members)
    if clinic.logo:
        yield "logo.png", [bytes(clinic.logo)]
    models = [m for m in apps.get_models() if issubclass(m, ClinicOwned) and not m._meta.proxy]
    for model in models:
        names = [
            field.name for field in model._meta.fields if field.name not in model.SECRET_FIELDS
        ]
        rows = owned(model).values(*names).iterator()
        yield f"tables/{model._meta.model_name}.jsonl", _lines(rows)
    missing = []
    for model in models:
        for field in model._meta.fields:
            if isinstance(field, FileField):
                for name in filter(None, owned(model).values_list(field.name, flat=True)):
                    if default_storage.exists(name):
                        yield name, _content(name)
                    else:
                        missing.append(name)
    if missing:
        yield "missing.txt", ["\n".join(missing).encode()]


def _lines(rows: Iterable[object]) -> Iterator[bytes]:
    for row in rows:
        yield json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False).encode() + b"\n"


def _content(name: str) -> Iterator[bytes]:
    with default_storage.open(name) as file:
        yield from file.chunks(1 << 20)
