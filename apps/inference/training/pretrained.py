"""ImageNet weights, from Hugging Face or from a folder."""

from pathlib import Path

import timm
from numpy.typing import NDArray

from apps.inference.engine.networks import without_classifier

from .datasets import DataError

DENSENET = "densenet121.tv_in1k"
FILE = "model.safetensors"


class NoWeights(DataError):
    pass


def imagenet_weights(name: str, folder: Path | None = None) -> dict[str, NDArray]:
    """By timm's name, without the classifier. `folder` has a folder of that name with the file."""
    # For some names timm would go to another host.
    source = {"file": str(folder / name / FILE)} if folder else {"hf_hub_id": f"timm/{name}"}
    try:
        model = timm.create_model(
            name, pretrained=True, pretrained_cfg_overlay={"url": "", **source}
        )
    except Exception as error:  # The hub's client has many errors, and no common base for them.
        raise NoWeights(
            f"The ImageNet weights can't be loaded ({error}). Save {FILE} from "
            f"huggingface.co/timm/{name} as DIR/{name}/{FILE}, and add --pretrained DIR."
        ) from error
    return {key: w.numpy() for key, w in without_classifier(model).state_dict().items()}


def densenet_weights(folder: Path | None = None) -> dict[str, NDArray]:
    """Under torchvision's names."""
    return {k.removeprefix("features."): w for k, w in imagenet_weights(DENSENET, folder).items()}
