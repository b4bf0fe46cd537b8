"""Runs a bundle on a film: one pass of the backbone feeds the gate, the head and the heat map."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .assessment import Assessment, Estimate, Reason
from .backbone import Backbone, open_backbone
from .bundle import Bundle, load_bundle
from .gate import CORRECTABLE, Gate, Sight, put_right
from .heatmap import HeatMap
from .population import Population, population_for
from .preprocessing import Prepared
from .processor import cores
from .tiers import Preset

BLANK_BELOW = 4  # Grey levels
TOO_FAINT_BELOW = 24
MOST_CORRECTIONS = 2  # A turn and an inversion
REFUSALS = {
    Sight.LATERAL: Reason.LATERAL,
    Sight.CUT_OFF: Reason.CUT_OFF,
    Sight.BAD_EXPOSURE: Reason.BAD_EXPOSURE,
    Sight.BAD_PHOTO: Reason.BAD_PHOTO,
}


@dataclass(frozen=True)
class Look:
    """One pass of the backbone over a film, and what the gate made of it."""

    film: Image.Image
    prepared: Prepared
    feature_maps: NDArray[np.float32]
    corrections: tuple[Sight, ...] = ()
    refusal: Reason | None = None

    @property
    def features(self) -> NDArray[np.float32]:
        return self.feature_maps.mean(axis=(1, 2))


class Assessor:
    """A warm model. A bundle with no gate of its own stands behind a `gatekeeper` that has one."""

    def __init__(
        self, bundle: Bundle, backbone: Backbone, gatekeeper: "Assessor | None" = None
    ) -> None:
        self.bundle, self.backbone, self.gatekeeper = bundle, backbone, gatekeeper

    @classmethod
    def on_all_cores(cls, bundle: Bundle) -> "Assessor":
        """For commands, which call it from many threads."""
        backbone = open_backbone(
            bundle.backbone, bundle.preprocessing, bundle.architecture, streams=cores()
        )
        return cls(bundle, backbone, None if bundle.gate else cls.on_all_cores(load_bundle()))

    def assess(
        self,
        film: Image.Image,
        age: float | None,
        preset: Preset = Preset.SCREENING,
        *,
        ignore_gate: bool = False,
    ) -> Assessment:
        look = replace(self.look(film), refusal=None) if ignore_gate else self.look(film)
        population = population_for(age)
        if look.refusal is None and population and population in self.bundle.heads:
            estimate = self.estimate(look, population, preset)
            return Assessment(look.film, look.corrections, estimate=estimate)
        reason = look.refusal or (Reason.NO_HEAD if population else Reason.INFANT)
        return Assessment(look.film, look.corrections, reason)

    def look(self, film: Image.Image) -> Look:
        """The gate's pass. Behind a gatekeeper, a bundle's own backbone waits for `estimate`."""
        if self.bundle.gate:
            return self._gated(film, self.bundle.gate)
        if self.gatekeeper is None:
            raise ValueError("A bundle with no gate needs a gatekeeper")
        return self.gatekeeper.look(film)

    def estimate(self, look: Look, population: Population, preset: Preset) -> Estimate:
        """Pays no heed to the gate."""
        if not self.bundle.gate:
            look = self._pass(look.film)
        head, findings = self.bundle.heads[population], self.bundle.findings
        cells = head.svm.activation_map(look.feature_maps)
        score = float(head.svm.probability(look.features))
        if not math.isfinite(score):
            raise ArithmeticError("The model gave a score that is not a number")
        return Estimate(
            head=population,
            score=score,
            margin=float(head.svm.margins(look.features).mean()),
            cut_points=head.cut_points[preset],
            heat_map=HeatMap(cells, look.prepared.region, head.heat_scale),
            findings=findings.read(look.features) if findings else None,
        )

    def _gated(self, film: Image.Image, gate: Gate) -> Look:
        """A turned or negative film is put right, and has to pass the gate again."""
        first = look = self._pass(film)
        if (levels := first.prepared.grey_levels) < TOO_FAINT_BELOW:
            reason = Reason.BLANK if levels < BLANK_BELOW else Reason.BAD_EXPOSURE
            return replace(first, refusal=reason)
        sight = gate.look(look.features)
        while sight in CORRECTABLE and len(look.corrections) < MOST_CORRECTIONS:
            corrections = (*look.corrections, sight)
            look = replace(self._pass(put_right(look.film, sight)), corrections=corrections)
            sight = gate.look(look.features)
        if sight is Sight.FRONTAL_CHEST:
            return look
        return replace(first, refusal=REFUSALS.get(sight, Reason.NOT_FRONTAL_CHEST))

    def _pass(self, film: Image.Image) -> Look:
        prepared = self.bundle.preprocessing.apply(film)
        return Look(film, prepared, self.backbone.feature_maps(prepared.pixels))
