"""The other papers' networks, in plain PyTorch. docs/papers.md describes them.

Each gives maps whose mean is what its head reads, so that heads, heat maps and tiers are the same
for them as for DenseNet-121.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .preprocessing import Preprocessing
from .processor import instructions_capped
from .reference import best_device

FUSED = ("inception_v3.tv_in1k", "vgg16.tv_in1k", "densenet201.tv_in1k")
FUSED_CELLS = 7


def has_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, bfloat16 is ten times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16")) and not instructions_capped()


def without_classifier(model: Any) -> Any:
    """Of a timm model. VGG keeps two dense layers, nine tenths of its size, in `pre_logits`."""
    model.reset_classifier(0)
    model.pre_logits = nn.Identity()
    return model


class FrozenNetwork:
    """An ImageNet network by its timm name, with the normalisation that it was trained on."""

    def __init__(self, name: str, weights: Mapping[str, NDArray], *, float32: bool = False) -> None:
        self.device = best_device()
        self.dtype = torch.bfloat16 if has_bfloat16(self.device) and not float32 else torch.float32
        self.runtime = _runtime(self.device, self.dtype)
        with torch.device("meta"):
            self.model = without_classifier(timm.create_model(name))
        tensors = {
            key: torch.tensor(w, dtype=torch.float32, device=self.device)
            for key, w in weights.items()
        }
        self.model.load_state_dict(tensors, assign=True)
        for module in self.model.eval().modules():
            if isinstance(module, nn.Conv2d):  # Batch normalisation takes maps of either precision.
                module.to(self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.mean, self.std = (
            torch.tensor(self.model.pretrained_cfg[key], device=self.device).view(3, 1, 1)
            for key in ("mean", "std")
        )

    def maps(self, squares: NDArray[np.float32]) -> NDArray[np.float32]:
        """Grey squares (N × size × size, 0 to 1) in, the last layer's maps out."""
        stay_on_one_core()
        with torch.inference_mode():
            images = (torch.tensor(squares, device=self.device)[:, None] - self.mean) / self.std
            images = images.to(self.dtype, memory_format=torch.channels_last)
            return self.model.forward_features(images).float().cpu().numpy()


class FusedBackbone:
    """Three frozen networks side by side. Under a linear head, Grad-CAM is that head's CAM."""

    def __init__(self, weights: Mapping[str, NDArray], *, float32: bool = False) -> None:
        self.networks = [
            FrozenNetwork(name, _under(f"{name}/", weights), float32=float32) for name in FUSED
        ]
        self.runtime = self.networks[0].runtime

    def feature_maps(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.concatenate([_regridded(net.maps(pixels[None])[0]) for net in self.networks])


class SmallCnn(nn.Module):
    """Three convolutions with pooling, a dense layer and one logit."""

    def __init__(self, size: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in ((3, 16), (16, 32), (32, 64)):
            # Pooling before the ReLU gives the same for a quarter of its work.
            layers += [nn.Conv2d(before, after, 3), nn.MaxPool2d(2), nn.ReLU()]
            size = (size - 2) // 2
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(nn.Flatten(), dense_head(64 * size * size))

    def maps(self, squares: Tensor) -> Tensor:
        images = squares[:, None].expand(-1, 3, -1, -1)
        return self.convolutions(images.contiguous(memory_format=torch.channels_last))

    def forward(self, squares: Tensor) -> Tensor:
        return self.dense(self.maps(squares))


def dense_head(features: int) -> nn.Module:
    return nn.Sequential(nn.Linear(features, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, 1))


class SmallCnnBackbone:
    """Gives one map: Grad-CAM, with the constant that makes its mean the network's logit."""

    def __init__(self, weights: Mapping[str, NDArray], preprocessing: Preprocessing) -> None:
        self.device = best_device()
        self.runtime = _runtime(self.device, torch.float32)
        self.network = SmallCnn(preprocessing.size).eval().requires_grad_(False)
        self.network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        self.network.to(self.device)

    def feature_maps(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        stay_on_one_core()
        maps = self.network.maps(torch.tensor(pixels, device=self.device)[None]).requires_grad_()
        logit = self.network.dense(maps).sum()
        (gradient,) = torch.autograd.grad(logit, maps)
        cam = (gradient.sum((2, 3), keepdim=True) * maps).sum(1)
        return (cam - cam.mean() + logit).detach().cpu().numpy()


def _regridded(maps: NDArray[np.float32]) -> NDArray[np.float32]:
    """Onto the common grid, by area, which keeps each map's mean. InceptionV3's is 5 × 5."""
    side = maps.shape[-1]
    shares = np.eye(side, dtype=np.float32).repeat(FUSED_CELLS, axis=0)
    shares = shares.reshape(FUSED_CELLS, side, side).mean(axis=1)
    return np.einsum("ia,kab,jb->kij", shares, maps, shares, optimize=True)


def _under(prefix: str, weights: Mapping[str, NDArray]) -> dict[str, NDArray]:
    return {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}


def _runtime(device: torch.device, dtype: torch.dtype) -> str:
    return f"pytorch-{device.type}-{str(dtype).removeprefix('torch.')}"


def stay_on_one_core() -> None:
    """Callers run a film on each core, and PyTorch's threads crawl if one waits for a core."""
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)
