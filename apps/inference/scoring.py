"""From a file's bytes to an assessment. Workers and `score` both go this way."""

from apps.studies import readers

from .engine.assessment import Assessment, Reason
from .engine.assessor import Assessor
from .engine.tiers import Preset


def assess_file(assessor: Assessor, data: bytes, age: float | None, preset: Preset) -> Assessment:
    """Without an age, it takes the header's. Raises `UnusableFile` if there is no picture."""
    header = readers.read_header(data)
    film = readers.read_pixels(data)
    if header.is_lateral:
        return Assessment(film, reason=Reason.LATERAL)
    return assessor.assess(film, header.age_at_exposure if age is None else age, preset)
