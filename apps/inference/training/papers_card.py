"""The parts of a model card that only the papers' recipes have: experiments and findings."""

from collections.abc import Iterator, Mapping

from .tables import Figures, number, plain, share, table, with_interval

FINDINGS = {"covid": "COVID", "normal": "Normal", "pneumonia": "Pneumonia", "tb": "TB"}
COLUMNS = {
    "accuracy": "Accuracy",
    "ppv": "Precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
    "mcc": "MCC",
    "auroc": "AUROC",
}


def experiments(training: Figures) -> Iterator[str]:
    if "experiments" in training or "held_back" in training:
        yield "## The paper's experiments"
        yield "These are on films from the training split, so they flatter the model."
    for experiment in training.get("experiments", ()):
        yield f"### {plain(experiment['title'])}"
        yield _summaries(experiment["rows"])
    if found := training.get("search_found"):
        yield f"The search chose: {plain(', '.join(f'{k} {v}' for k, v in found.items()))}."
    if held := training.get("held_back"):
        yield f"{held['films']:,} films were held back from the training sources. {_verdicts(held)}"
        for key, title in (("argmax", "By the highest score"), ("half", "At a score of a half")):
            yield f"### {title}: macro-F1 {number(held[key]['macro_f1'])}"
            yield _summaries({FINDINGS[name]: row for name, row in held[key]["findings"].items()})
        yield f"The highest score names the film's class in {held['argmax']['accuracy']:.1%}."


def comparators(figures: Figures) -> Iterator[str]:
    for population, rows in figures.get("comparators", {}).items():
        yield f"### Comparators for the {population} head"
        yield _summaries(rows)


def findings(figures: Figures) -> Iterator[str]:
    found = figures.get("findings", {})
    rows = {
        f"{FINDINGS[name]}, by {score}: {sources}": row
        for key, score in (
            ("by_own_score", "its score"),
            ("by_pneumonia_score", "the tier's score"),
        )
        for name, pooled in found.get(key, {}).items()
        if pooled
        for sources, row in (
            (" and ".join(pooled["sources"]), pooled),
            *pooled["by_source"].items(),
        )
    }
    if rows:
        yield "### Findings"
        yield _summaries(rows)
    if "uncertain" in found:
        yield _verdicts(found)


def _verdicts(figures: Figures) -> str:
    return (
        f"Unrecognised: {share(figures['unrecognised'])}. "
        f"Recognised but uncertain: {share(figures['uncertain'])}."
    )


def _summaries(rows: Mapping[str, Figures | None]) -> str:
    columns = [key for key in COLUMNS if all(key in row for row in rows.values() if row)]

    def cells(row: Figures | None) -> list[str]:
        if row is None:
            return ["not run: no weights", *[""] * len(columns)]
        counts = ", ".join(map(str, row["confusion"].values()))
        return [counts, *(with_interval(row, key) for key in columns)]

    header = ["", "TP, FN, FP, TN", *(COLUMNS[key] for key in columns)]
    return table(header, ([plain(name), *cells(row)] for name, row in rows.items()))
