"""Writes a bundle's figures and its model card as Markdown, for terminals, docs and pages."""

from collections.abc import Iterator

from markdown_it import MarkdownIt

from . import papers_card
from .tables import Figures, number, plain, share, table, with_interval

SVM = (
    "one pass of DenseNet-121, a class-weighted linear SVM, Platt scaling and that SVM's class "
    "activation map"
)
NETWORK_RECIPES = {
    "small-cnn": "a three-layer network at 150 px, a sigmoid and Grad-CAM",
    "lungcv": "CLAHE, a frozen DenseNet-121, independent sigmoids and Grad-CAM",
    "fusion": "frozen InceptionV3, VGG16 and DenseNet-201, a sigmoid and Grad-CAM",
}
REPRODUCTION = """\
- This recipe repeats a paper, for comparison. Its score is the network's own and is not \
calibrated, and a patient of an age for which it has no head is not assessed. It takes the \
whole image, so a border or a margin can change the tier."""
NIH_LABEL = """\
- Pneumonia here means NIH's label, which was mined from reports and is noisy."""

LIMITS = """\
- The model looks for pneumonia alone. LOW does not mean normal: tuberculosis, a pneumothorax or a \
mass can be LOW.
- It is not a certified medical device, and has had no clinical trial. Every score is a model \
estimate, not a diagnosis.
- A score is not a patient's chance of pneumonia, which also depends on how common pneumonia is \
in the clinic.
- Accuracy falls at a hospital that the model hasn't seen. These figures are not a promise about \
yours.
- Infants are not assessed. From 6 to 17, and at an unknown age, the adult head runs, with a \
caution.
- The heat map has {cells} × {cells} cells. It shows roughly where the score came from, and is \
not an outline of disease. The side assumes that the film isn't mirrored.
- The gate knows the mishaps that were simulated for it, and the same simulations measure it. \
Real ones will differ."""

MEASURES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "balanced_accuracy": "Balanced accuracy",
    "mcc": "MCC",
    "lr_positive": "LR+",
    "lr_negative": "LR-",
    **{f"ppv_at_{n}_percent": f"PPV at {n}% prevalence" for n in (1, 5, 10)},
}


def model_card(name: str, recipe: str, training: Figures, splits: Figures) -> str:
    sources = sorted({*training["train"], *training["calibration"]})
    counts = [
        [plain(source), training["train"].get(source, 0), training["calibration"].get(source, 0)]
        for source in sources
    ]
    limits = [
        LIMITS.format(cells=17 if recipe == "small-cnn" else 7),
        *[REPRODUCTION] * (recipe in NETWORK_RECIPES),
        *[NIH_LABEL] * (training.get("label") == "nih"),
    ]
    parts = [
        "# Model card",
        f"Model `{name}`, recipe `{recipe}`: {NETWORK_RECIPES.get(recipe, SVM)}. It sorts frontal "
        "chest films by their risk of pneumonia, for a clinician to read.",
        "## Limits",
        "\n".join(limits),
        "## Training data",
        training["about"] or "Whoever trained this model didn't state the data's origin or terms.",
        table(["Source", "Images trained on", "Held back to calibrate"], counts),
        *(report(f"The {split} split", figures) for split, figures in splits.items()),
        *papers_card.experiments(training),
    ]
    if not splits:
        parts.append("This model's data had no test split, so nothing has been measured.")
    return "\n\n".join(parts) + "\n"


def report(title: str, figures: Figures) -> str:
    parts = [
        f"## {title}",
        f"{figures['images']:,} images, with the `{figures['preset']}` preset, on "
        f"`{figures['runtime']}`. Brackets hold 95% intervals, bootstrapped by patient.",
    ]
    for population, head in figures["heads"].items():
        parts += _head(population, head)
    parts += papers_card.comparators(figures)
    parts += papers_card.findings(figures)
    parts += _coverage(figures)
    parts += _robustness(figures["robustness"])
    return "\n\n".join(filter(None, parts))


def as_html(markdown: str) -> str:
    return MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)


def _head(population: str, head: Figures) -> Iterator[str]:
    yield f"### {population.capitalize()} head"
    yield (
        f"{head['films']:,} films of {head['patients']:,} patients, {head['pneumonias']:,} with "
        "pneumonia. Films that the gate refused are scored here too."
    )
    heat = head["heat_map"]
    yield table(
        ["Figure", "Value"],
        [
            ["AUROC", with_interval(head, "auroc")],
            ["PR AUC", with_interval(head, "pr_auc")],
            [
                "Calibration error (10 bins, equal classes)",
                with_interval(head, "calibration_error"),
            ],
            *_shares(
                ("Pneumonias called LOW", head["pneumonias_low"]),
                ("Normal films called LOW", head["normals_low"]),
                ("All films without pneumonia called LOW", head["others_low"]),
                ("Heat map's peak inside a box", heat["peak_in_box"]),
                ("A side is given", heat["side_given"]),
                ("That side agrees with the boxes", heat["side_agrees"]),
                ("That side is the opposite one", heat["side_opposite"]),
            ),
            *(
                [f"Cut-point for a {name} of {cut['wanted']:.0%}", number(cut["cut"])]
                for name in ("sensitivity", "precision")
                for cut in [head[f"cut_for_{name}"]]
            ),
        ],
    )
    points = head["operating_points"].values()
    yield table(
        ["Positive means", "Not LOW", "Score of a half", "HIGH"],
        [
            ["Score from", *(number(point["cut"]) for point in points)],
            ["TP, FN, FP, TN", *(", ".join(map(str, p["confusion"].values())) for p in points)],
            *([name, *(with_interval(p, key) for p in points)] for key, name in MEASURES.items()),
        ],
    )
    yield table(
        ["Group", "Films", "AUROC", "Pneumonias called LOW", "Others called LOW"],
        (
            [
                f"{grouping.capitalize()}: {plain(name)}",
                group["films"],
                number(group["auroc"]),
                share(group["pneumonias_low"]),
                share(group["others_low"]),
            ]
            for grouping, groups in head["by"].items()
            for name, group in groups.items()
        ),
    )


def _coverage(figures: Figures) -> Iterator[str]:
    if diseases := _shares(*((n.capitalize(), s) for n, s in figures["called_low"].items())):
        yield "### Other diseases"
        yield table(["Disease", "Called LOW"], diseases)
    gate = figures["gate"]
    passed = {kind: s for kind, s in gate["by_kind"].items() if s["count"] < s["of"]}
    yield "### Gate"
    yield table(
        ["Images", "Refused"],
        _shares(
            ("All that aren't frontal chest films", gate["other_images_refused"]),
            ("Of those, kinds left out of training", gate["unseen_kinds_refused"]),
            *((f"Of those, {plain(kind)}", refused) for kind, refused in passed.items()),
            *((f"Frontal chest films: {plain(n)}", s) for n, s in gate["by_source"].items()),
        ),
    )
    if gate["chest_films_corrected"]["of"]:
        yield f"Chest films that it turned or inverted: {share(gate['chest_films_corrected'])}."


def _robustness(figures: Figures) -> Iterator[str]:
    heads = figures["same_tier"]
    if not heads:
        return
    yield "### Changed films"
    yield table(
        ["Harmless change", *(f"Same tier: {head}" for head in heads)],
        (
            [change, *(share(head[change]) for head in heads.values())]
            for change in next(iter(heads.values()))
        ),
    )
    yield table(
        ["Simulated on pneumonias that weren't LOW", "Refused", "Put right", "Turned LOW"],
        ([name, *map(share, outcome.values())] for name, outcome in figures["mishaps"].items()),
    )


def _shares(*rows: tuple[str, Figures]) -> list[list[str]]:
    return [[name, share(part)] for name, part in rows if part["of"]]
