"""Ways to make a bundle from labelled films."""

from collections.abc import Sequence
from dataclasses import replace

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import Bundle

from ..datasets import Example, Split
from ..evaluation import evaluate
from . import default, paper
from .job import Job

__all__ = ["RECIPES", "Job", "train"]

RECIPES = {"default": default.make_bundle, "paper": paper.make_bundle}


def train(recipe: str, examples: Sequence[Example], job: Job) -> Bundle:
    """The recipe never sees the test and external splits. They are measured once it is done."""
    held_out = {
        split: [example for example in examples if example.split is split]
        for split in (Split.TEST, Split.EXTERNAL)
    }
    bundle = RECIPES[recipe]([e for e in examples if e.split not in held_out], job)
    assessor = Assessor.on_all_cores(bundle)
    figures = {str(s): evaluate(assessor, part).figures for s, part in held_out.items() if part}
    return replace(bundle, figures=figures)
