"""What the API takes and gives."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.reverse import reverse

from apps.inference.engine.bundle import SHORT_HASH
from apps.inference.models import Analysis
from apps.inference.results import Result, results
from apps.inference.wording import DISCLAIMER
from apps.studies.models import Patient, Sex, Side, Status, Study, Tier


class SignInSerializer(serializers.Serializer):
    email = serializers.CharField(max_length=254)
    password = serializers.CharField(trim_whitespace=False)
    otp = serializers.CharField(required=False, allow_blank=True)
    clinic = serializers.CharField(
        required=False, allow_blank=True, help_text="A slug, if you belong to several."
    )


class RefreshSerializer(serializers.Serializer):
    refresh = serializers.CharField()


class TokensSerializer(RefreshSerializer):
    access = serializers.CharField()


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=200)


class FileSerializer(serializers.Serializer):
    file = serializers.FileField()


class UploadSerializer(FileSerializer):
    """Describes an upload. A DICOM header can supply the patient and the date."""

    prior = serializers.BooleanField(required=False, help_text="From an archive: scored last.")
    patient_number = serializers.CharField(required=False)
    patient_name = serializers.CharField(required=False)
    birth_date = serializers.DateField(required=False)
    sex = serializers.ChoiceField(Sex.choices, required=False)
    age = serializers.FloatField(required=False, help_text="An estimate, in years.")
    taken_on = serializers.DateField(required=False)


class NullIfBlank(serializers.Serializer):
    """The database keeps missing text as "", and the API gives it as null."""

    def to_representation(self, instance: Any) -> dict[str, Any]:
        data = super().to_representation(instance)
        return {name: None if value == "" else value for name, value in data.items()}


class PatientSerializer(NullIfBlank, serializers.ModelSerializer):
    name = serializers.CharField(allow_null=True)
    sex = serializers.ChoiceField(Sex.choices, allow_null=True)

    class Meta:
        model = Patient
        fields = ["id", "number", "name", "birth_date", "sex"]


class TierMeaningSerializer(serializers.Serializer):
    """How many of the model's test films landed in this tier."""

    pneumonias = serializers.IntegerField(source="sick")
    all_pneumonias = serializers.IntegerField(source="all_sick")
    others = serializers.IntegerField()
    all_others = serializers.IntegerField()


@extend_schema_field(serializers.URLField(allow_null=True))
class FileUrl(serializers.Field):
    def __init__(self, kind: str) -> None:
        super().__init__(source="*", read_only=True)
        self.kind = kind

    def to_representation(self, result: Result) -> str | None:
        if not result.file(self.kind):
            return None
        return reverse(
            "api-film-file", [result.film.pk, self.kind], request=self.context["request"]
        )


class FilmSerializer(NullIfBlank):
    id = serializers.UUIDField(source="film.pk")
    sha256 = serializers.CharField(source="film.sha256")
    status = serializers.ChoiceField(Status.choices, source="film.status")
    reason = serializers.CharField(source="film.reason", allow_null=True)
    explanation = serializers.CharField(allow_null=True)
    tier = serializers.ChoiceField(Tier.choices, source="film.tier", allow_null=True)
    score = serializers.FloatField(source="film.score", allow_null=True)
    side = serializers.ChoiceField(Side.choices, source="film.side", allow_null=True)
    margin = serializers.FloatField(source="estimate.margin", allow_null=True)
    peak = serializers.ListField(
        child=serializers.FloatField(), source="estimate.peak", allow_null=True
    )
    head = serializers.ChoiceField(Analysis.Head.choices, source="estimate.head", allow_null=True)
    low_cut = serializers.FloatField(source="estimate.low_cut", allow_null=True)
    high_cut = serializers.FloatField(source="estimate.high_cut", allow_null=True)
    model = serializers.SerializerMethodField()
    recommendation = serializers.CharField()
    cautions = serializers.ListField(child=serializers.CharField())
    tier_meaning = TierMeaningSerializer(allow_null=True)
    original_url = FileUrl("original")
    image_url = FileUrl("image")
    heat_map_url = FileUrl("heat_map")
    overlay_url = FileUrl("overlay")

    def get_model(self, result: Result) -> str | None:
        return result.analysis.model_id[:SHORT_HASH] if result.analysis else None


class StudySerializer(NullIfBlank, serializers.ModelSerializer):
    """`margin`, `head`, `recommendation` and `cautions` are those of the first film."""

    reason = serializers.CharField(allow_null=True)
    tier = serializers.ChoiceField(Tier.choices, allow_null=True)
    side = serializers.ChoiceField(Side.choices, allow_null=True)
    margin = serializers.FloatField(allow_null=True)
    head = serializers.ChoiceField(Analysis.Head.choices, allow_null=True)
    recommendation = serializers.CharField(allow_null=True)
    cautions = serializers.ListField(child=serializers.CharField(), allow_null=True)
    disclaimer = serializers.CharField(default=DISCLAIMER)
    patient = PatientSerializer(allow_null=True)
    doubt = serializers.CharField(allow_null=True, help_text="Why it has no patient.")
    prior = serializers.BooleanField(source="is_prior")
    withdrawn_because = serializers.CharField(allow_null=True)
    films = serializers.SerializerMethodField()
    report_url = serializers.HyperlinkedIdentityField("api-study-report")

    class Meta:
        model = Study
        fields = [
            *("id", "status", "reason", "tier", "score", "side"),
            *("margin", "head", "recommendation", "cautions", "disclaimer"),
            *("patient", "doubt", "prior", "withdrawn_because"),
            *("taken_on", "received_at", "films", "report_url"),
        ]

    @extend_schema_field(FilmSerializer(many=True))
    def get_films(self, study: Study) -> Any:
        return FilmSerializer(results(study), many=True, context=self.context).data

    def to_representation(self, study: Study) -> dict[str, Any]:
        data = super().to_representation(study)
        lead = data["films"][0]
        # The outcome too, since a worker may have finished between reading study and films.
        shared = (*Study.OUTCOME_FIELDS, "margin", "head", "recommendation", "cautions")
        return data | {name: lead[name] for name in shared}
