"""DenseNet-121 in PyTorch: the reference for the compiled graph, and the path on a CUDA GPU."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torchvision.models import densenet121

from .preprocessing import Preprocessing


class DenseNet(nn.Module):
    """Grey squares (N × size × size, 0 to 1) in, feature maps (N × 1024 × 7 × 7) out."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, weights: Mapping[str, NDArray], preprocessing: Preprocessing) -> None:
        super().__init__()
        self.features = densenet121().features
        self.features.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        self.register_buffer("mean", torch.tensor(preprocessing.mean).view(3, 1, 1))
        self.register_buffer("std", torch.tensor(preprocessing.std).view(3, 1, 1))

    def forward(self, squares: torch.Tensor) -> torch.Tensor:
        images = (squares[:, None] - self.mean) / self.std
        return self.features(images.contiguous(memory_format=torch.channels_last)).relu()


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class TorchBackbone:
    def __init__(self, weights: Mapping[str, NDArray], preprocessing: Preprocessing) -> None:
        self.device = best_device()
        self.network = DenseNet(weights, preprocessing).eval().to(self.device)
        self.runtime = f"pytorch-{self.device.type}-float32"

    def feature_maps(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        with torch.inference_mode():
            return self.network(torch.from_numpy(pixels)[None].to(self.device))[0].cpu().numpy()
