"""Keeps frozen networks' features on disk, so that each is computed once."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from .shots import Shot

ROWS_BETWEEN_COMMITS = 64


class FeatureCache:
    """A file for each set of weights and `settings`, with a row for each shot."""

    def __init__(self, folder: Path, weights: Mapping[str, NDArray], *settings: object) -> None:
        maker = hashlib.sha256(repr(settings).encode() + safetensors.numpy.save(dict(weights)))
        self.path = folder / f"{maker.hexdigest()[:16]}.sqlite3"

    def features(
        self, shots: Sequence[Shot], compute: Callable[[Sequence[Shot]], Iterable[NDArray]]
    ) -> NDArray[np.float32]:
        """A row for each shot. `compute` is given those that aren't kept yet, if there are any."""
        keys = [shot.fingerprint() for shot in shots]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=600)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS features (shot PRIMARY KEY, vector)")
            kept = {key for (key,) in database.execute("SELECT shot FROM features")}
            missing = {key: shot for key, shot in zip(keys, shots, strict=True) if key not in kept}
            computed = compute(list(missing.values())) if missing else ()
            for count, (key, vector) in enumerate(zip(missing, computed, strict=True), 1):
                database.execute("REPLACE INTO features VALUES (?, ?)", (key, vector.tobytes()))
                if count % ROWS_BETWEEN_COMMITS == 0:
                    database.commit()
            database.commit()
            joined = bytearray()
            for key in keys:
                found = database.execute("SELECT vector FROM features WHERE shot = ?", (key,))
                joined += found.fetchone()[0]
        return np.frombuffer(joined, np.float32).reshape(len(keys), -1)
