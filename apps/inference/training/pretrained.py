"""ImageNet weights, from Hugging Face or from a folder."""

from pathlib import Path

import timm
from numpy.typing import NDArray

from .datasets import DataError

DENSENET = "densenet121.tv_in1k"


def densenet_weights(folder: Path | None = None) -> dict[str, NDArray]:
    """Under torchvision's names. `folder` holds the model.safetensors that the hub would give."""
    overlay = {"file": str(folder / "model.safetensors")} if folder else None
    try:
        model = timm.create_model(DENSENET, pretrained=True, pretrained_cfg_overlay=overlay)
    except Exception as error:  # The hub's client has many errors, and no common base for them.
        raise DataError(
            f"The ImageNet weights can't be loaded ({error}). Put model.safetensors from "
            f"huggingface.co/timm/{DENSENET} in a folder, and name it with --pretrained."
        ) from error
    return {name: w.numpy() for name, w in model.get_submodule("features").state_dict().items()}
