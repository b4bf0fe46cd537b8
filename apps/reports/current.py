"""A study's report as it stands now: the last one signed, and what has happened to it since."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Self

from django.db.models import QuerySet

from apps.inference.results import with_results
from apps.studies.models import Study, Tier

from .models import Addendum, Report, ReportMark

HASH_LENGTH = 16


class Standing(StrEnum):
    PRELIMINARY = "preliminary"
    FINAL = "final"
    AMENDED = "amended"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class CurrentReport:
    study: Study
    report: Report | None = None
    addenda: Sequence[Addendum] = ()
    marks: Sequence[ReportMark] = ()
    is_signed: bool = False  # False again once the study has to be read again

    @classmethod
    def of(cls, study: Study) -> Self:
        if not (reports := list(study.reports.all())):
            return cls(study)
        last = reports[-1]
        return cls(study, last, list(last.addenda.all()), list(last.marks.all()), study.is_signed)

    @property
    def standing(self) -> Standing:
        if self.study.withdrawn_because:
            return Standing.WITHDRAWN
        if not self.is_signed:
            return Standing.PRELIMINARY
        return Standing.AMENDED if self.addenda or self.marks else Standing.FINAL

    @property
    def frozen(self) -> Report | Addendum | None:
        """The signing whose PDF still says what is so."""
        last = self.addenda[-1] if self.addenda else self.report
        stands = last and self.is_signed and all(mark.at < last.signed_at for mark in self.marks)
        return last if stands else None

    @property
    def revision(self) -> str:
        """Changes with what a signer must have seen: the patient, a film, a signing or a HIGH."""
        study = self.study
        seen = (
            study.patient and (study.patient_id, astuple(study.patient.identity)),
            study.taken_on,
            study.withdrawn_because,
            sorted(str(film.pk) for film in study.films.all()),
            [signed.pk for signed in (self.report, *self.addenda) if signed],
        )
        return f"{hashlib.sha256(repr(seen).encode()).hexdigest()[:HASH_LENGTH]}-{self.highs}"

    def has_changed_since(self, revision: str, *, but_for_results: bool = False) -> bool:
        parts = 1 if but_for_results else 2
        return revision.split("-")[:parts] != self.revision.split("-")[:parts]

    @property
    def highs(self) -> int:
        """The revision's last part, which a page renews when it shows a new result."""
        return sum(film.tier == Tier.HIGH for film in self.study.films.all())


def studies_with_reports() -> QuerySet[Study]:
    return with_results(Study.objects.all()).prefetch_related("reports__addenda", "reports__marks")
