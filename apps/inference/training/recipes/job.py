"""What `train` was asked for, and the record of it that a bundle keeps."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..datasets import Example, Label


@dataclass(frozen=True)
class Job:
    out: Path
    cache: Path  # Of frozen networks' features
    epochs: int | None = None
    seed: int = 0
    pretrained: Path | None = None
    about: str = ""  # Markdown for the model card: where the data came from, and its terms
    label: Label = Label.PNEUMONIA

    def checkpoint(self, recipe: str, train: Sequence[Example], epochs: int) -> Path:
        """Named for the run, so that one with other data or settings starts afresh."""
        labels = [(e.path.name, e.patient, e.pneumonia, e.frontal_chest, e.boxes) for e in train]
        run = hashlib.sha256(repr((recipe, labels, epochs, self.seed)).encode()).hexdigest()
        return self.out / f"checkpoint-{run[:12]}.pt"

    def remove_checkpoints(self) -> None:
        for path in self.out.glob("checkpoint-*.pt"):
            path.unlink()

    def record(
        self, train: Sequence[Example], calibration: Sequence[Example], **settings: Any
    ) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "label": self.label,
            **settings,
            "train": dict(Counter(example.source for example in train)),
            "calibration": dict(Counter(example.source for example in calibration)),
            "about": self.about,
        }
