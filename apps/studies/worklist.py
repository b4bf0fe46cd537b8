"""Which studies wait to be read, in what order, and who has one open."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, reduce
from operator import or_

from django.db import models
from django.db.models import Case, Count, Prefetch, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic, User

from .models import NEEDS_ACTION, UNREAD, Presence, Priority, Study, Tier
from .search import is_broad, patient_matches, search_patients

STILL_OPEN = timedelta(seconds=40)  # A study's page reports in every 15 seconds.
# A clinic that reads elsewhere, and never signs here, has a list that grows for ever.
LONG, MOST_COUNTED = 2000, 5000


class Part(models.TextChoices):
    ALL = "all", _("All")
    URGENT = "urgent", _("Urgent")
    OVERDUE = "overdue", _("Overdue")
    HIGH = "high", _("HIGH")
    NO_TIER = "no_tier", _("No tier")
    MEDIUM = "medium", _("MEDIUM")
    LOW = "low", _("LOW")


@dataclass(frozen=True)
class Worklist:
    """Of one clinic or several, which must be in scope. Slice it as a queryset."""

    clinics: Sequence[Clinic]
    part: Part = Part.ALL
    search: str = ""
    source: QuerySet[Study] | None = None  # To fetch more with each study

    def __getitem__(self, places: slice) -> list[Study]:
        """Urgent, then overdue, then the rest. Each is one range of an index."""
        now = timezone.now()
        studies = self._found.filter(self._condition(self.part, now))
        others = Q(priority__in=Priority.values[1:])
        bands = [
            Q(priority=Priority.URGENT),
            others & self._waited("lt", now),
            others & self._waited("gte", now),
        ]
        order = ("priority", "unread_since")
        if self._are_many:
            runs = [studies.filter(band).order_by(*order) for band in bands]
        else:
            rank = Case(*(When(band, then=place) for place, band in enumerate(bands)))
            runs = [studies.order_by(rank, *order)]
        ids = [pk for run in runs for pk in run.values_list("pk", flat=True)[: places.stop]][places]
        source = Study.objects.all() if self.source is None else self.source
        found = with_viewers(source.select_related("clinic", "patient")).in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]

    def counts(self) -> dict[Part, int]:
        """Each stops at MOST_COUNTED. A broad search of a long list has none."""
        if self._are_many and self.search:
            return {}
        now = timezone.now()
        parts = {part: self._condition(part, now) for part in Part}
        if self._are_many:
            indexed = self._found.values("priority")
            return {part: indexed.filter(parts[part])[:MOST_COUNTED].count() for part in Part}
        each = {part.value: Count("priority", filter=parts[part]) for part in Part}
        counts = self._found.aggregate(**each)
        return {part: min(counts[part.value], MOST_COUNTED) for part in Part}

    def next_for(self, user: User) -> Study | None:
        """The first that no colleague has open or, if they have them all, the first."""
        top = self[:20]
        return next((study for study in top if not colleagues(study, user)), next(iter(top), None))

    @cached_property
    def _is_long(self) -> bool:
        return Study.objects.filter(UNREAD).values("priority")[LONG : LONG + 1].count() > 0

    @cached_property
    def _are_many(self) -> bool:
        """Too many to sort, or to count to the end."""
        return self._is_long and (not self.search or is_broad(self.search))

    @cached_property
    def _found(self) -> QuerySet[Study]:
        """By the patient or, for a study in doubt, by what it was sent with."""
        studies, today = Study.objects.filter(UNREAD), self.clinics[0].today()
        if not (text := self.search):
            return studies
        sent = Q(patient=None) & (Q(sent_name__icontains=text) | Q(sent_number__icontains=text))
        if self._is_long and not self._are_many:
            either = (Q(patient__in=search_patients(text, today).order_by()), sent)
            filed, in_doubt = (Study.objects.filter(each).order_by() for each in either)
            # With OR in place of the union, PostgreSQL reads every study.
            return studies.filter(pk__in=filed.values("pk").union(in_doubt.values("pk")))
        return studies.filter(patient_matches(text, today) | sent)

    def _condition(self, part: Part, now: datetime) -> Q:
        """A tier's possible priorities are named, so that only their part of the index is read."""
        unranked = [Priority.URGENT, Priority.UNKNOWN]
        return {
            Part.ALL: Q(),
            Part.URGENT: Q(priority=Priority.URGENT),
            Part.OVERDUE: Q(priority__in=Priority.values) & self._waited("lt", now),
            Part.HIGH: Q(tier=Tier.HIGH, priority__in=[Priority.URGENT, Priority.HIGH]),
            Part.NO_TIER: Q(tier="", priority__in=unranked),
            Part.MEDIUM: Q(tier=Tier.MEDIUM, priority__in=[*unranked, Priority.MEDIUM]),
            Part.LOW: Q(tier=Tier.LOW, priority__in=[*unranked, Priority.LOW]),
        }[part]

    def _waited(self, lookup: str, now: datetime) -> Q:
        return reduce(
            or_,
            (
                Q(clinic=clinic, **{f"unread_since__{lookup}": _overdue_before(clinic, now)})
                for clinic in self.clinics
            ),
        )


def is_overdue(study: Study) -> bool:
    since = study.unread_since
    return since is not None and since < _overdue_before(study.clinic, timezone.now())


def await_reading(study: Study) -> None:
    """Puts it on the worklist. One that is there keeps its place."""
    now = timezone.now()
    if Study.objects.filter(pk=study.pk, unread_since=None).update(unread_since=now, alerted=False):
        study.unread_since = now


def bring_back(study: Study) -> None:
    """Today's work mustn't hide in an archive."""
    if study.is_prior:
        study.is_prior = False
        study.save(update_fields=["is_prior"])
        study.films.update(is_prior=False)
        if not study.finding:
            await_reading(study)


def needing_action() -> QuerySet[Study]:
    """Signed as positive or urgent, and the patient not yet told. Oldest first."""
    return Study.objects.filter(NEEDS_ACTION).order_by("needs_action_since")


def note_open(*, study: Study, by: User) -> None:
    Presence.objects.bulk_create(
        [Presence(clinic_id=study.clinic_id, user=by, study=study, seen_at=timezone.now())],
        update_conflicts=True,
        unique_fields=["clinic", "user"],
        update_fields=["study", "seen_at"],
    )


def with_viewers(studies: QuerySet[Study]) -> QuerySet[Study]:
    recent = Presence.objects.filter(seen_at__gt=timezone.now() - STILL_OPEN)
    viewers = Prefetch("presences", recent.select_related("user"), to_attr="viewers")
    return studies.prefetch_related(viewers)  # type: ignore[no-redef]


def colleagues(study: Study, user: User) -> list[User]:
    """The others who have it open. The study must come from `with_viewers`."""
    return [presence.user for presence in study.viewers if presence.user_id != user.pk]


def _overdue_before(clinic: Clinic, now: datetime) -> datetime:
    return now - timedelta(minutes=clinic.wait_limit)
