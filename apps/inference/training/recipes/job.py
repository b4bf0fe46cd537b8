"""What `train` was asked for, and the record of it that a bundle keeps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..datasets import Example


@dataclass(frozen=True)
class Job:
    out: Path
    epochs: int | None = None
    seed: int = 0
    pretrained: Path | None = None
    about: str = ""  # Markdown for the model card: where the data came from, and its terms

    def checkpoint(self, run: str) -> Path:
        return self.out / f"checkpoint-{run}.pt"

    def remove_checkpoints(self) -> None:
        for path in self.out.glob(self.checkpoint("*").name):
            path.unlink()

    def record(
        self, train: Sequence[Example], calibration: Sequence[Example], **settings: Any
    ) -> dict[str, Any]:
        return {
            "seed": self.seed,
            **settings,
            "train": dict(Counter(example.source for example in train)),
            "calibration": dict(Counter(example.source for example in calibration)),
            "about": self.about,
        }
