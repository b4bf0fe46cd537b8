"""Patients, and what finds them."""

from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import ClinicOwned

from ..identity import folded, number_key, search_terms
from ..readers import Identity


class Sex(models.TextChoices):
    FEMALE = "F", _("Female")
    MALE = "M", _("Male")
    OTHER = "O", _("Other")


class Patient(ClinicOwned):
    number = models.CharField(_("record number"), max_length=64)
    name = models.CharField(_("name"), max_length=200, blank=True)
    birth_date = models.DateField(_("birth date"), null=True, blank=True)
    sex = models.CharField(_("sex"), max_length=1, choices=Sex, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # A merged record stays, so that a film sent under its number finds the right patient.
    merged_into = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        editable=False,
        related_name="aliases",
        db_index=False,
    )
    # Folded in Python, because SQLite and PostgreSQL ignore case and accents differently.
    number_key = models.TextField(editable=False)
    name_key = models.TextField(editable=False, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("clinic", "number_key", name="one_patient_a_number")]
        indexes = [
            models.Index(fields=["clinic", "-created_at", "-id"]),
            models.Index(
                fields=["merged_into"], condition=Q(merged_into__isnull=False), name="aliases"
            ),
            models.Index(fields=["clinic", "birth_date"]),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.identity = self.identity  # Sets the keys.
        if not self._state.adding:
            self.terms.all().delete()
        super().save(*args, **kwargs)
        SearchTerm.add_for([self])

    @property
    def identity(self) -> Identity:
        return Identity(self.number, self.name, self.birth_date, self.sex)

    @identity.setter
    def identity(self, details: Identity) -> None:
        self.number, self.name, self.birth_date, self.sex = vars(details).values()
        self.number_key, self.name_key = number_key(self.number), folded(self.name)


class SearchTerm(models.Model):
    """Something whose start finds a patient. As bytes, so that both databases order it alike."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="terms", db_index=False)
    term = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(fields=["term", "patient"]),
            models.Index(fields=["patient", "term"]),
        ]

    def __str__(self) -> str:
        return f"A term of patient {self.patient_id}"

    @classmethod
    def add_for(cls, patients: Iterable[Patient]) -> None:
        SearchTerm.objects.bulk_create(
            SearchTerm(patient=patient, term=term.encode())
            for patient in patients
            for term in search_terms(patient.number_key, patient.name_key)
        )

    @classmethod
    def starting(cls, *words: str) -> QuerySet["SearchTerm"]:
        """Those that start with the longest word, of patients who have one for each other word."""
        longest, *others = (
            cls.objects.filter(term__gte=word.encode(), term__lt=word.encode() + b"\xff")
            for word in sorted(words, key=len, reverse=True)
        )
        return longest.filter(*(Exists(t.filter(patient=OuterRef("patient"))) for t in others))
