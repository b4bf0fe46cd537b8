"""Fine-tunes DenseNet-121 on many tasks at once. The heads that ship are fitted afterwards."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from tqdm import tqdm

from apps.inference.engine.networks import has_bfloat16
from apps.inference.engine.preprocessing import Preprocessing
from apps.inference.engine.processor import cores
from apps.inference.engine.reference import DenseNet, best_device

from . import checkpoints
from .lessons import SIGHTS, TASKS, Lessons
from .loop import known_loss

BATCH = 32
FLOAT32_PIECE = 11
PEAK_RATE = 6e-4
BOX_WEIGHT = 6.0
SIGHT_WEIGHT = 0.3
FEWEST_KNOWN = 4  # So that a task known for one film of the batch doesn't outweigh the rest
# A map that is hot only inside the boxes has a low mean even on a pneumonia.
ADULT_LOGIT_SHIFT = 3.0
AVERAGED_SHARE = 0.1  # The running average of the weights spans about this much of the run.
STEPS_BETWEEN_CHECKPOINTS = 50


class Student(nn.Module):
    """The backbone, and one 1 × 1 convolution that gives every task and sight a map."""

    def __init__(self, backbone: DenseNet) -> None:
        super().__init__()
        self.backbone = backbone
        self.dropout = nn.Dropout2d(0.2)
        self.maps = nn.Conv2d(1024, len(TASKS) + len(SIGHTS), 1)
        nn.init.normal_(self.maps.weight, std=0.002)
        self.maps.state_dict()["bias"][0] = -ADULT_LOGIT_SHIFT

    def forward(self, squares: Tensor) -> Tensor:
        device = squares.device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            features = self.backbone(squares)
        return self.maps(self.dropout(features.float()))


@dataclass(frozen=True)
class Tuned:
    backbone: dict[str, NDArray]
    task_weights: dict[str, NDArray]  # The direction among the features that answers each task


def finetune(
    weights: Mapping[str, NDArray], preprocessing: Preprocessing, lessons: Lessons, checkpoint: Path
) -> Tuned:
    """Carries on from `checkpoint`, if that file exists."""
    device = best_device()
    steps = math.ceil(len(lessons) / BATCH)
    torch.manual_seed(lessons.seed)
    student = Student(DenseNet(weights, preprocessing))
    student.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = copy.deepcopy(student)
    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.05, fused=True)
    parts: dict = {"student": student, "average": average, "optimiser": optimiser}
    done = checkpoints.resume(checkpoint, parts).get("done", 0)

    batches: DataLoader = DataLoader(
        lessons,  # type: ignore[arg-type]
        BATCH,
        sampler=range(min(done * BATCH, len(lessons)), len(lessons)),
        num_workers=min(cores() - 1, 12) if device.type == "cuda" else 0,
    )
    # In float32 a whole batch would need over 4 GB, so its gradient is summed from pieces.
    piece = BATCH if has_bfloat16(device) else FLOAT32_PIECE
    progress = tqdm(batches, "Fine-tuning", total=steps, initial=done, unit="batch")
    for step, batch in enumerate(progress, done):
        torch.manual_seed(lessons.seed + step)
        optimiser.param_groups[0]["lr"] = _rate(step, steps)
        optimiser.zero_grad()
        for squares, *truth in zip(*(part.to(device).split(piece) for part in batch), strict=True):
            loss = _loss(student(squares), *truth)
            (loss * len(squares) / len(batch.square)).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 5)
        optimiser.step()
        _blend(average, student, 1 / max(1, AVERAGED_SHARE * step))
        progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
        if (step + 1) % STEPS_BETWEEN_CHECKPOINTS == 0 or step + 1 == steps:
            checkpoints.save(checkpoint, parts, done=step + 1)
    average.cpu().requires_grad_(False)
    return Tuned(
        {name: w.numpy() for name, w in average.backbone.features.state_dict().items()},
        dict(zip(TASKS, average.maps.weight.flatten(1).numpy(), strict=False)),
    )


def _loss(maps: Tensor, answers: Tensor, cover: Tensor, sights: Tensor) -> Tensor:
    logits, sight_logits = maps.mean((2, 3)).split([len(TASKS), len(SIGHTS)], dim=1)
    shift = torch.zeros_like(logits[0])
    shift[0] = ADULT_LOGIT_SHIFT
    return (
        known_loss(logits + shift, answers, FEWEST_KNOWN) @ logits.new_tensor(list(TASKS.values()))
        + BOX_WEIGHT * known_loss(maps[:, 0], cover, FEWEST_KNOWN).mean()
        + SIGHT_WEIGHT * functional.cross_entropy(sight_logits, sights, label_smoothing=0.02)
    )


def _rate(step: int, steps: int) -> float:
    """A straight rise over the first tenth of the run, and a cosine fall."""
    warm_up = min(1, (step + 1) / (0.1 * steps))
    return PEAK_RATE * warm_up * (1 + math.cos(math.pi * step / steps)) / 2


def _blend(average: nn.Module, student: nn.Module, share: float) -> None:
    for mean, now in zip(average.state_dict().values(), student.state_dict().values(), strict=True):
        if mean.is_floating_point():
            mean.lerp_(now, share)
