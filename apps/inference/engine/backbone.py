"""Chooses how a bundle's network runs on this machine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .bundle import Architecture
from .preprocessing import Preprocessing

NVIDIA_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # On Linux, and under WSL


class Backbone(Protocol):
    runtime: str

    def feature_maps(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        """Features × rows × columns, from one prepared square: 1024 × 7 × 7 for DenseNet-121."""


def open_backbone(
    weights: Mapping[str, NDArray],
    preprocessing: Preprocessing,
    architecture: Architecture = Architecture.DENSENET,
    *,
    streams: int = 1,
    float32: bool = False,
) -> Backbone:
    """Each runtime takes seconds and hundreds of megabytes to import, so only one is imported."""
    if architecture is not Architecture.DENSENET:
        from .networks import FusedBackbone, SmallCnnBackbone

        if architecture is Architecture.FUSION:
            return FusedBackbone(weights, float32=float32)
        return SmallCnnBackbone(weights, preprocessing)
    if _has_cuda():
        from .reference import TorchBackbone

        return TorchBackbone(weights, preprocessing)
    from .compiled import CompiledBackbone

    return CompiledBackbone(weights, preprocessing, streams=streams, float32=float32)


def _has_cuda() -> bool:
    if not any(device.exists() for device in NVIDIA_DEVICES):
        return False
    import torch

    return torch.cuda.is_available()
