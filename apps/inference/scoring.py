"""From a file's bytes to an assessment. Workers and `score` both go this way."""

from dataclasses import replace

from apps.studies import readers

from .engine.assessment import Assessment, Reason
from .engine.assessor import Assessor
from .engine.tiers import Preset


def assess_file(
    assessor: Assessor, data: bytes, age: float | None, preset: Preset, *, ignore_gate: bool = False
) -> Assessment:
    """Raises `UnusableFile` if there is no picture."""
    header = readers.read_header(data)
    film = readers.read_pixels(data)
    if header.is_lateral and not ignore_gate:
        return Assessment(film, reason=Reason.LATERAL)
    assessment = assessor.assess(film, age, preset, ignore_gate=ignore_gate)
    if assessment.reason is Reason.LATERAL and header.is_frontal:
        # A lateral doesn't count towards its study, and this may be a sick frontal.
        return replace(assessment, reason=Reason.NOT_FRONTAL_CHEST)
    return assessment
