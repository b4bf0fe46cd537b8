"""Lets an interrupted run carry on."""

from pathlib import Path
from typing import Any

import torch


def save(checkpoint: Path, parts: dict, **progress: Any) -> None:
    """`parts` are networks and optimisers, by name."""
    unfinished = checkpoint.with_suffix(".part")
    torch.save({**progress, **{name: p.state_dict() for name, p in parts.items()}}, unfinished)
    unfinished.replace(checkpoint)


def resume(checkpoint: Path, parts: dict) -> dict[str, Any]:
    """Loads the parts, and gives the progress that was saved with them, if any."""
    if not checkpoint.exists():
        return {}
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    for name, part in parts.items():
        part.load_state_dict(saved.pop(name))
    return saved
