"""Ways to make a bundle from labelled films."""

from collections.abc import Sequence
from dataclasses import replace

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import Bundle

from ..datasets import Example, Split
from ..evaluation import evaluate
from . import default, fusion, lungcv, paper, small_cnn
from .experiments import comparator_figures
from .job import Job

__all__ = ["RECIPES", "Job", "train"]

RECIPES = {
    "default": default.make_bundle,
    "paper": paper.make_bundle,
    "small-cnn": small_cnn.make_bundle,
    "lungcv": lungcv.make_bundle,
    "fusion": fusion.make_bundle,
}


def train(recipe: str, examples: Sequence[Example], job: Job) -> Bundle:
    """The recipe never sees the test and external splits. They are measured once it is done."""
    held_out = {
        split: [example for example in examples if example.split is split]
        for split in (Split.TEST, Split.EXTERNAL)
    }
    trained = RECIPES[recipe]([e for e in examples if e.split not in held_out], job)
    assessor = Assessor.on_all_cores(trained.bundle)
    figures = {str(s): evaluate(assessor, part).figures for s, part in held_out.items() if part}
    if others := comparator_figures(trained.comparators, held_out[Split.TEST]):
        figures[Split.TEST]["comparators"] = others
    return replace(trained.bundle, figures=figures)
