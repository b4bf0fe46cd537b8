"""A model as a folder of safetensors and JSON. docs/models.md describes the format."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from .findings import FindingsHead
from .gate import Gate, Sight
from .heads import CalibratedSvm, Head
from .heatmap import HeatScale
from .population import Population
from .preprocessing import Preprocessing
from .tiers import CutPoints, Preset

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "shipped_model"
MANIFEST = "bundle.json"
BACKBONE, HEADS, FIGURES = PARTS = ("backbone.safetensors", "heads.safetensors", "figures.json")
SHORT_HASH = 8


class BundleError(Exception):
    pass


class Architecture(StrEnum):
    DENSENET = "densenet121"
    SMALL_CNN = "small-cnn"
    FUSION = "fusion"


@dataclass(frozen=True)
class Bundle:
    recipe: str
    preprocessing: Preprocessing
    backbone: Mapping[str, NDArray]
    heads: Mapping[Population, Head]
    gate: Gate | None
    training: Mapping[str, Any]  # The data and settings, for the model card
    figures: Mapping[str, Any] = field(default_factory=dict)  # What was measured, by split
    architecture: Architecture = Architecture.DENSENET
    findings: FindingsHead | None = None

    @cached_property
    def files(self) -> Mapping[str, bytes]:
        parts = {
            BACKBONE: safetensors.numpy.save(dict(self.backbone)),
            HEADS: safetensors.numpy.save(_head_tensors(self)),
            FIGURES: json.dumps(self.figures, allow_nan=False).encode(),
        }
        manifest = _settings(self) | {"files": {name: _sha256(parts[name]) for name in PARTS}}
        manifest["hash"] = _content_hash(manifest)
        return parts | {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}

    @cached_property
    def hash(self) -> str:
        return json.loads(self.files[MANIFEST])["hash"]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)


def in_half_precision(weights: Mapping[str, NDArray]) -> dict[str, NDArray]:
    """Kernels only: batch normalisation's variances can be too small for it, and take no room."""
    return {
        name: np.ascontiguousarray(tensor, np.float16 if tensor.ndim == 4 else np.float32)
        for name, tensor in weights.items()
        if not name.endswith("num_batches_tracked")
    }


def load_bundle(folder: Path = SHIPPED) -> Bundle:
    return read_bundle(lambda name: (folder / name).read_bytes())


def read_bundle(read: Callable[[str], bytes]) -> Bundle:
    """Checks every hash. `read` gives the content of one of the bundle's files."""
    try:
        files = {MANIFEST: read(MANIFEST)}
        manifest = json.loads(files[MANIFEST])
        if manifest["format"] != FORMAT:
            raise BundleError(
                f"The model has format {manifest['format']}, and this PulmoScan reads format "
                f"{FORMAT}. Upgrade PulmoScan."
            )
        if manifest["hash"] != _content_hash(manifest):
            raise BundleError(f"The model is damaged: {MANIFEST} doesn't match its hash.")
        for name in PARTS:
            files[name] = read(name)
            if _sha256(files[name]) != manifest["files"][name]:
                raise BundleError(f"The model is damaged: {name} doesn't match its hash.")
        bundle = _parsed(manifest, files)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise BundleError(f"The model is incomplete or damaged: {error}") from error
    vars(bundle)["files"] = files  # Its identity is the bytes that were read.
    return bundle


def _settings(bundle: Bundle) -> dict[str, Any]:
    gate, findings = bundle.gate, bundle.findings
    return {
        "format": FORMAT,
        "recipe": bundle.recipe,
        "architecture": bundle.architecture,
        "preprocessing": asdict(bundle.preprocessing),
        "heads": {
            population: {
                "cut_points": {preset: asdict(cuts) for preset, cuts in head.cut_points.items()},
                "heat_scale": asdict(head.heat_scale),
            }
            for population, head in bundle.heads.items()
        },
        "gate": {"sights": gate.sights, "threshold": gate.threshold} if gate else None,
        **({"findings": {"farthest": findings.farthest}} if findings else {}),
        "training": bundle.training,
    }


def _head_tensors(bundle: Bundle) -> dict[str, NDArray]:
    tensors = {
        f"{population}.{name}": tensor
        for population, head in bundle.heads.items()
        for name, tensor in vars(head.svm).items()
    }
    if bundle.gate:
        tensors |= {"gate.weights": bundle.gate.weights, "gate.bias": bundle.gate.bias}
    if bundle.findings:
        for name in ("weights", "bias", "centroids"):
            tensors[f"findings.{name}"] = getattr(bundle.findings, name)
    return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}


def _parsed(manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> Bundle:
    tensors = safetensors.numpy.load(files[HEADS])

    def tensors_of(owner: str) -> dict[str, Any]:
        return {name.partition(".")[2]: t for name, t in tensors.items() if name.startswith(owner)}

    gate = manifest["gate"] and Gate(
        sights=tuple(map(Sight, manifest["gate"]["sights"])),
        threshold=manifest["gate"]["threshold"],
        **tensors_of("gate"),
    )
    heads = {
        Population(name): Head(
            CalibratedSvm(**tensors_of(name)),
            {preset: CutPoints(**head["cut_points"][preset]) for preset in Preset},
            HeatScale(**head["heat_scale"]),
        )
        for name, head in manifest["heads"].items()
    }
    findings = manifest.get("findings")
    return Bundle(
        recipe=manifest["recipe"],
        preprocessing=Preprocessing(**manifest["preprocessing"]),
        backbone=safetensors.numpy.load(files[BACKBONE]),
        heads=heads,
        gate=gate,
        training=manifest["training"],
        figures=json.loads(files[FIGURES]),
        architecture=Architecture(manifest["architecture"]),
        findings=findings and FindingsHead(**findings, **tensors_of("findings")),
    )


def _content_hash(manifest: Mapping[str, Any]) -> str:
    content = {key: value for key, value in manifest.items() if key != "hash"}
    return _sha256(json.dumps(content, sort_keys=True).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
