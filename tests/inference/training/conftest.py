import numpy as np
import pytest
from safetensors.numpy import save_file

from apps.inference.engine.bundle import load_bundle


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    """The shipped backbone where ImageNet's would be, so that the tests need no network."""
    folder = tmp_path_factory.mktemp("pretrained")
    weights = {f"features.{k}": w.astype(np.float32) for k, w in load_bundle().backbone.items()}
    weights["classifier.weight"] = np.zeros((1000, 1024), np.float32)
    weights["classifier.bias"] = np.zeros(1000, np.float32)
    (folder / "densenet121.tv_in1k").mkdir()
    save_file(weights, folder / "densenet121.tv_in1k" / "model.safetensors")
    return folder
