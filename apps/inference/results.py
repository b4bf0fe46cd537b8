"""A study's films with their current analyses, ready to be shown."""

from dataclasses import dataclass

from django.core.files import File
from django.db.models import QuerySet

from apps.studies.models import Film, Status, Study, Tier
from apps.studies.readers import FileFault
from apps.studies.services import by_precedence

from . import drawings, registry, wording
from .engine.tiers import CutPoints
from .films import GATE_REFUSALS
from .models import Analysis

FILM_FILES = ("original", "image", "preview", "heat_map", "overlay")


@dataclass(frozen=True)
class TierMeaning:
    """How many test films landed in a tier, by the same model, head and cut-points."""

    tier: str
    sick: int
    all_sick: int
    others: int
    all_others: int

    def __str__(self) -> str:
        return wording.TIER_MEANING % (vars(self) | {"tier": Tier(self.tier).label})


@dataclass(frozen=True)
class Result:
    film: Film

    @property
    def analysis(self) -> Analysis | None:
        """None while the film is queued or failed, even if it has an older one."""
        if self.film.status in (Status.QUEUED, Status.FAILED):
            return None
        return next(iter(self.film.analyses.all()), None)

    @property
    def estimate(self) -> Analysis | None:
        """The analysis, if the film has a tier from it. A rejected film has only its picture."""
        return self.analysis if self.film.tier else None

    @property
    def explanation(self) -> str:
        """Why there is no tier."""
        reason = "" if self.film.tier else self.film.reason
        if self.film.rejected_because:
            return wording.REJECTED % {"why": self.film.rejected_because}
        return reason and str(wording.REASONS.get(reason, wording.REASONS[FileFault.UNREADABLE]))

    @property
    def recommendation(self) -> str:
        if self.film.tier:
            return str(wording.RECOMMENDATIONS[Tier(self.film.tier)])
        return str(wording.WAITING if self.film.status == Status.QUEUED else wording.WITHOUT_TIER)

    @property
    def cautions(self) -> list[str]:
        if not (analysis := self.analysis):
            return []
        found = [wording.CORRECTIONS[correction] for correction in analysis.corrections]
        if self.film.is_overridden:
            found.insert(0, wording.OVERRIDDEN)
        if self.estimate and analysis.head == Analysis.Head.ADULT:
            if self.film.age is None:
                found.append(wording.UNKNOWN_AGE)
            elif self.film.age < 18:
                found.append(wording.MINOR)
        return list(dict.fromkeys(map(str, found)))

    @property
    def tier_meaning(self) -> TierMeaning | None:
        analysis = self.estimate
        if analysis is None or analysis.score is None or analysis.is_overridden:
            return None
        assert analysis.low_cut is not None
        assert analysis.high_cut is not None
        heads = registry.facts(analysis.model_id).figures.get("test", {}).get("heads", {})
        if analysis.head not in heads:
            return None
        cuts = CutPoints(analysis.low_cut, analysis.high_cut)
        sick, others = (
            [cuts.tier(thousandths / 1000) for thousandths in heads[analysis.head]["scores"][label]]
            for label in ("pneumonia", "other")
        )
        tier = cuts.tier(analysis.score)
        return TierMeaning(tier, sick.count(tier), len(sick), others.count(tier), len(others))

    @property
    def is_from_an_svm(self) -> bool:
        return bool(self.estimate and registry.facts(self.estimate.model_id).is_svm)

    @property
    def can_be_overridden(self) -> bool:
        return self.film.reason in GATE_REFUSALS

    def has(self, kind: str) -> bool:
        """Whether one of FILM_FILES is ready."""
        if kind in drawings.PLAIN:
            return bool(self.analysis and self.analysis.image)
        return kind == "original" or (kind in FILM_FILES and self.estimate is not None)

    def file(self, kind: str) -> File | None:
        if kind == "original":
            return self.film.original
        if kind in drawings.PLAIN:
            analysis = self.analysis
            return getattr(analysis, kind) if analysis else drawings.from_original(self.film, kind)
        if not (self.estimate and kind in FILM_FILES):
            return None
        return (drawings.overlay if kind == "overlay" else drawings.heat_layer)(self.estimate)


def results(study: Study) -> list[Result]:
    """The film that speaks for the study comes first."""
    return [Result(film) for film in by_precedence(study.films.all())]


def with_results(studies: QuerySet[Study]) -> QuerySet[Study]:
    return studies.select_related("clinic", "patient").prefetch_related("films__analyses")
