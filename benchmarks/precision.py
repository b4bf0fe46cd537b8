"""Compares this processor's number format with float32, on a labelled set's test films.

Usage: python benchmarks/precision.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from harness import show
from sklearn.metrics import roc_auc_score

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import load_bundle
from apps.inference.engine.compiled import CompiledBackbone
from apps.inference.engine.processor import cores, on_all_cores
from apps.inference.engine.tiers import Preset
from apps.inference.training.datasets import read_examples


def main(folder):
    bundle, rows = load_bundle(), []
    exact = CompiledBackbone(bundle.backbone, bundle.preprocessing, streams=cores(), float32=True)
    both = Assessor(bundle, exact), Assessor.on_all_cores(bundle)
    tested = [e for e in read_examples(folder) if e.split == "test" and e.pneumonia is not None]

    def estimates(example):
        film = example.load()
        return [
            each.estimate(each.look(film), example.population, Preset.SCREENING) for each in both
        ]

    for head in bundle.heads:
        examples = [example for example in tested if example.population == head]
        pairs = list(on_all_cores(estimates, examples))
        changed = np.mean([first.tier != second.tier for first, second in pairs])
        truth = [example.pneumonia for example in examples]
        aurocs = (roc_auc_score(truth, [pair[side].score for pair in pairs]) for side in (0, 1))
        rows.append([head, len(pairs), f"{changed:.2%}", *(f"{auroc:.4f}" for auroc in aurocs)])
    show(
        ["Head", "Films", "Change tier", "AUROC, float32", f"AUROC, {both[1].backbone.runtime}"],
        rows,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
