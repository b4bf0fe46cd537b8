"""The random forest and k-nearest neighbours that the PulmoScan AI paper promises to compare."""

from collections.abc import Callable, Sequence

from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from apps.inference.engine.population import Population
from apps.inference.engine.processor import cores

from .. import metrics
from ..datasets import Example
from .experiments import Comparator

TREES = 300
FEWEST_IN_A_LEAF = 5
NEIGHBOURS = (1, 5, 15, 45, 135)
Model = Callable[[NDArray], metrics.Scores]


def comparators(
    population: Population,
    svm: Model,
    train: tuple[NDArray, metrics.Truth],
    calibration: tuple[NDArray, metrics.Truth],
    features_of: Callable[[Sequence[Example]], NDArray],
    seed: int,
) -> list[Comparator]:
    """All on the same standardised features. Each cut, and k, is chosen on the calibration films.

    At a score of a half, a model calibrated to a rare label calls almost nothing positive.
    """
    unseen, unseen_truth = calibration
    forest = RandomForestClassifier(
        TREES,
        min_samples_leaf=FEWEST_IN_A_LEAF,
        class_weight="balanced",
        n_jobs=cores(),
        random_state=seed,
    ).fit(*train)
    nearest = max(
        (KNeighborsClassifier(k).fit(*train) for k in NEIGHBOURS if k <= len(train[1])),
        key=lambda model: metrics.auroc(unseen_truth, model.predict_proba(unseen)[:, 1]),
    )

    def comparator(name: str, model: Model) -> Comparator:
        cut = metrics.balanced_cut(unseen_truth, model(unseen))
        return Comparator(name, population, lambda films: model(features_of(films)), cut)

    return [
        comparator("Linear SVM (this bundle)", svm),
        comparator("Random forest", lambda x: forest.predict_proba(x)[:, 1]),
        comparator(
            f"{nearest.n_neighbors} nearest neighbours", lambda x: nearest.predict_proba(x)[:, 1]
        ),
    ]
