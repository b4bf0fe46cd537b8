"""Times `score` and the API against the paper's pipeline written plainly, in one run.

Usage: python benchmarks/speed.py FOLDER, where FOLDER holds 1024 px JPEG or PNG chest films.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

import django
import numpy as np
import torch
from matplotlib import colormaps
from PIL import Image
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from tabulate import tabulate
from torchvision import models, transforms

FILMS = 400


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def baseline_seconds(paths, out):
    """For one film. The weights are random, since they don't change the time."""
    network = models.densenet121().features.eval()
    svm = make_pipeline(StandardScaler(), CalibratedClassifierCV(LinearSVC(), cv=5))
    svm.fit(np.random.default_rng(0).random((100, 1024)), np.arange(100) % 2)
    weights = svm[1].calibrated_classifiers_[0].estimator.coef_[0] / svm[0].scale_
    normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])

    def score(path):
        film = Image.open(path).convert("RGB").resize((224, 224))
        with torch.no_grad():
            maps = network(normalise(transforms.ToTensor()(film))[None]).relu()[0].numpy()
        svm.predict_proba(maps.mean(axis=(1, 2))[None])
        cam = np.tensordot(weights, maps, 1).clip(0).astype(np.float32)
        heat = np.asarray(Image.fromarray(cam / (cam.max() or 1)).resize((224, 224)))
        colours = Image.fromarray(colormaps["jet"](heat, bytes=True)[..., :3])
        Image.blend(film, colours, 0.4).save(out / "overlay.png")

    score(paths[0])
    return timed(lambda: [score(path) for path in paths]) / len(paths)


def main(folder):
    sys.path.insert(0, str(Path(__file__).parents[1]))
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.whole.server import Server

    found = [path for path in sorted(folder.resolve().iterdir()) if path.suffix in (".jpg", ".png")]
    paths = list(islice(cycle(found), FILMS))
    numbers = count(1)
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch))
        baseline = baseline_seconds(paths[:60], Path(scratch))
        rows = {
            "Baseline, a film": baseline,
            "`score`, one film, with start-up": timed(lambda: server.run("score", paths[0])),
            f"`score`, a film of {FILMS}, with start-up": timed(
                lambda: server.run("score", *paths, check=True)
            )
            / FILMS,
        }
        server.add_member()
        started = time.perf_counter()
        with server:
            rows["`serve`, to healthy"] = time.perf_counter() - started
            api, studies = server.api(), []

            def upload(path):
                """Bytes after the image's end make each film a new one."""
                number = next(numbers)
                return api.upload(path.read_bytes() + b"%d" % number, patient_number=number)

            def upload_all():
                with ThreadPoolExecutor(2) as senders:
                    *_, last = senders.map(upload, paths)
                api.result(last)

            rows["Upload to result, idle, median"] = median(
                timed(lambda path=path: studies.append(api.result(upload(path))))
                for path in paths[:20]
            )
            rows["A PDF, first time, median"] = median(
                timed(lambda study=study: api.get(study["report_url"])) for study in studies
            )
            rows[f"Upload to result, a film of {FILMS}"] = timed(upload_all) / FILMS
    table = [[name, f"{s * 1000:.0f}", f"{s / baseline:.2f}"] for name, s in rows.items()]
    print(tabulate(table, ["", "ms", "In baseline films"], "github", disable_numparse=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
