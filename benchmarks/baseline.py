"""The paper's pipeline written plainly: one film at a time, in eager float32 PyTorch."""

import numpy as np
import torch
from harness import timed
from matplotlib import colormaps
from PIL import Image
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torchvision import models, transforms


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
