"""Chooses how DenseNet-121 runs on this machine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .preprocessing import Preprocessing

FEATURES = 1024
NVIDIA_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # On Linux, and under WSL


class Backbone(Protocol):
    runtime: str

    def feature_maps(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        """1024 × 7 × 7, from one prepared square."""


def open_backbone(
    weights: Mapping[str, NDArray],
    preprocessing: Preprocessing,
    *,
    streams: int = 1,
    float32: bool = False,
) -> Backbone:
    """Each runtime takes seconds and hundreds of megabytes to import, so only one is imported."""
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
