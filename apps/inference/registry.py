"""Installs bundles into storage, and says which one a clinic uses."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q

from apps.accounts.models import Clinic, User
from apps.accounts.services import audit
from pulmoscan.database import alone

from .engine.bundle import FIGURES, MANIFEST, Bundle, BundleError, load_bundle, read_bundle
from .models import ClinicModel, InstalledModel
from .training.card import NETWORK_RECIPES


def install(*, bundle: Bundle) -> InstalledModel:
    """No clinic uses it until it is adopted. Installing it again mends damaged files."""
    for name, content in bundle.files.items():
        path = _path(bundle.hash, name)
        if not default_storage.exists(path) or _read(path) != content:
            default_storage.delete(path)
            default_storage.save(path, ContentFile(content))
    gatekeeper = None if bundle.gate else install(bundle=load_bundle())
    return InstalledModel.objects.get_or_create(
        hash=bundle.hash, defaults={"recipe": bundle.recipe, "gatekeeper": gatekeeper}
    )[0]


def install_shipped() -> InstalledModel:
    """The package's model becomes the default on a new server only, never on an upgrade."""
    with alone():
        shipped = install(bundle=load_bundle())
        if not InstalledModel.objects.filter(is_default=True).exists():
            adopt(model=shipped)
    return shipped


def adopt(*, model: InstalledModel, clinic: Clinic | None = None) -> None:
    """For one clinic or, without one, for all. Workers switch at their next film."""
    stored_bundle(model)  # Refuses a damaged one, while the old one keeps serving.
    with transaction.atomic():
        if clinic:
            ClinicModel.objects.update_or_create(clinic=clinic, defaults={"model": model})
        else:
            ClinicModel.objects.all().delete()
            InstalledModel.objects.update(is_default=False)
            InstalledModel.objects.filter(pk=model.pk).update(is_default=True)


@transaction.atomic
def switch(*, model: InstalledModel, by: User | None, clinic: Clinic | None = None) -> None:
    """Adopts it at the operator's word, and says so in the trail of each clinic that it changes."""
    before = {each: model_for(each) for each in ([clinic] if clinic else Clinic.objects.all())}
    adopt(model=model, clinic=clinic)
    for each, was in before.items():
        if was != model:
            audit(by=by, action="model_switched", subject=each, was=was.hash, now=model.hash)


def default_model() -> InstalledModel:
    return InstalledModel.objects.get(is_default=True)


def model_for(clinic: Clinic) -> InstalledModel:
    either = InstalledModel.objects.filter(Q(choices__clinic=clinic) | Q(is_default=True))
    return min(either, key=lambda model: model.is_default)


def stored_bundle(model: InstalledModel) -> Bundle:
    bundle = read_bundle(lambda name: _read(_path(model.hash, name)))
    if bundle.hash != model.hash:
        raise BundleError(f"The files stored for model {model} are another model's.")
    return bundle


@dataclass(frozen=True)
class Facts:
    """What pages say of a model. Reading them doesn't load its weights."""

    training: dict[str, Any]
    figures: dict[str, Any]
    heads: dict[str, Any]
    is_svm: bool  # Or else its score is a network's own, and is not calibrated


@lru_cache(maxsize=16)
def facts(model_hash: str) -> Facts:
    manifest, figures = (json.loads(_read(_path(model_hash, n))) for n in (MANIFEST, FIGURES))
    return Facts(
        manifest["training"], figures, manifest["heads"], manifest["recipe"] not in NETWORK_RECIPES
    )


def _path(model_hash: str, name: str) -> str:
    return f"models/{model_hash}/{name}"


def _read(path: str) -> bytes:
    with default_storage.open(path) as file:
        return file.read()
