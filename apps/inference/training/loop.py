"""The training loop of the other papers: sigmoid outputs, cross-entropy and early stopping.

The papers used Keras, so its defaults stand wherever they say nothing.
"""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn, optim
from torch.nn import functional
from tqdm import tqdm

from apps.inference.engine.heads import sigmoid
from apps.inference.engine.networks import stay_on_one_core

from . import checkpoints, metrics
from .loader import Batch, Loader

BATCH = 32
PATIENCE = 5
Curves = list[dict[str, float]]  # Loss and accuracy, in training and in validation, by epoch


@dataclass(frozen=True)
class Settings:
    optimiser: str = "Adam"
    rate: float = 1e-3
    batch: int = BATCH
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0
    epsilon: float = 1e-7

    def optimiser_for(self, network: nn.Module) -> optim.Optimizer:
        kinds: dict[str, tuple[Callable, dict]] = {
            "Adam": (optim.Adam, {"eps": self.epsilon, "betas": self.betas, "fused": True}),
            "RMSProp": (optim.RMSprop, {"eps": self.epsilon, "alpha": 0.9}),
            "SGD": (optim.SGD, {}),
            "Adadelta": (optim.Adadelta, {"eps": self.epsilon, "rho": 0.95}),
            "Adagrad": (optim.Adagrad, {"eps": self.epsilon, "initial_accumulator_value": 0.1}),
        }
        kind, options = kinds[self.optimiser]
        return kind(network.parameters(), self.rate, weight_decay=self.weight_decay, **options)


@dataclass(frozen=True)
class Fitted:
    network: nn.Module  # As it was after its best epoch
    curves: Curves

    def scores(self, loader: Loader) -> metrics.Scores:
        """Of the first output."""
        return sigmoid(_outputs(self.network, loader.batches(BATCH))[0][:, 0].numpy())

    def weights(self) -> dict[str, NDArray]:
        return {name: w.contiguous().numpy() for name, w in self.network.state_dict().items()}


def fit(
    network: nn.Module,
    train: Loader,
    validation: Loader,
    settings: Settings,
    *,
    epochs: int,
    seed: int,
    watch: Literal["loss", "accuracy"] = "loss",
    checkpoint: Path | None = None,
) -> Fitted:
    """Stops when what it watches hasn't improved for five epochs. A long run takes a checkpoint."""
    stay_on_one_core()
    torch.manual_seed(seed)
    network.apply(_initialise)
    best, optimiser = copy.deepcopy(network), settings.optimiser_for(network)
    parts = {"network": network, "best": best, "optimiser": optimiser}
    curves: Curves = checkpoints.resume(checkpoint, parts).get("curves", []) if checkpoint else []

    def since_best() -> int:
        watched = [epoch[f"validation_{watch}"] for epoch in curves]
        return len(curves) - 1 - watched.index((min if watch == "loss" else max)(watched))

    for epoch in tqdm(range(len(curves), epochs), "Training", unit="epoch", disable=not checkpoint):
        if curves and since_best() >= PATIENCE:
            break
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(rng.integers(2**32))
        seen = _learn(network, optimiser, train.batches(settings.batch, epoch, rng))
        unseen = _outputs(network, validation.batches(BATCH))
        curves.append(_measured("", *seen) | _measured("validation_", *unseen))
        if since_best() == 0:
            best.load_state_dict(network.state_dict())
        if checkpoint:
            checkpoints.save(checkpoint, parts, curves=curves)
    return Fitted(best.eval(), curves)


def known_loss(logits: Tensor, answers: Tensor, fewest: int = 1) -> Tensor:
    """Each output's cross-entropy, averaged over the films whose answer is known."""
    known = ~answers.isnan()
    losses = functional.binary_cross_entropy_with_logits(
        logits, answers.nan_to_num(), reduction="none"
    )
    return (losses * known).sum(0) / known.sum(0).clamp(min=fewest)


def _initialise(layer: nn.Module) -> None:
    if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)


def _learn(
    network: nn.Module, optimiser: optim.Optimizer, batches: Iterable[Batch]
) -> tuple[Tensor, Tensor]:
    network.train()
    said, true = [], []
    for inputs, answers in batches:
        optimiser.zero_grad()
        logits = network(torch.from_numpy(inputs))
        true.append(torch.from_numpy(answers))
        known_loss(logits, true[-1]).mean().backward()
        optimiser.step()
        said.append(logits.detach())
    return torch.cat(said), torch.cat(true)


@torch.no_grad()
def _outputs(network: nn.Module, batches: Iterable[Batch]) -> tuple[Tensor, Tensor]:
    network.eval()
    pairs = [(network(torch.from_numpy(x)), torch.from_numpy(y)) for x, y in batches]
    return torch.cat([said for said, _ in pairs]), torch.cat([true for _, true in pairs])


def _measured(prefix: str, logits: Tensor, answers: Tensor) -> dict[str, float]:
    right = ((logits >= 0) == answers)[~answers.isnan()]
    return {
        f"{prefix}loss": round(known_loss(logits, answers).mean().item(), 5),
        f"{prefix}accuracy": round(right.float().mean().item(), 5),
    }
