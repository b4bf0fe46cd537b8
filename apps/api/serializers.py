"""What the API takes and gives."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.reverse import reverse

from apps.accounts.forms import ClinicForm
from apps.accounts.models import AuditEntry, Clinic, Membership
from apps.inference.engine.bundle import SHORT_HASH
from apps.inference.models import Analysis
from apps.inference.results import Result, results
from apps.inference.wording import DISCLAIMER
from apps.reports.current import CurrentReport, Standing
from apps.reports.dashboard import Period
from apps.reports.models import Addendum, Report
from apps.studies.models import Finding, Patient, Sex, Side, Status, Study, Tier
from apps.studies.patient_lists import Effect
from apps.studies.worklist import MOST_COUNTED, colleagues, is_overdue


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
        fields = ["id", "number", "name", "birth_date", "sex", "merged_into"]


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
        if not result.has(self.kind):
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
    preview_url = FileUrl("preview")
    heat_map_url = FileUrl("heat_map")
    overlay_url = FileUrl("overlay")

    def get_model(self, result: Result) -> str | None:
        return result.analysis.model_id[:SHORT_HASH] if result.analysis else None


class SignedSerializer(NullIfBlank, serializers.ModelSerializer):
    signer_registration = serializers.CharField(allow_null=True)
    pdf_url = serializers.HyperlinkedIdentityField("api-signed-pdf")

    SHARED = ("id", "signer_name", "signer_registration", "signed_at", "pdf_url", "pdf_sha256")


class AddendumSerializer(SignedSerializer):
    finding = serializers.ChoiceField(Finding.choices, allow_null=True)

    class Meta:
        model = Addendum
        fields = [*SignedSerializer.SHARED, "text", "finding", "is_urgent"]


class ReportSerializer(SignedSerializer):
    urgent_finding = serializers.CharField(allow_null=True)
    impression = serializers.CharField(allow_null=True)
    follow_up = serializers.CharField(allow_null=True)
    addenda = AddendumSerializer(many=True)
    marks: Any = serializers.SlugRelatedField("kind", many=True, read_only=True)

    class Meta:
        model = Report
        fields = [
            *SignedSerializer.SHARED,
            *("finding", "urgent_finding", "impression", "follow_up", "language"),
            *("addenda", "marks"),
        ]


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
    indication = serializers.CharField(allow_null=True)
    urgent = serializers.BooleanField(source="is_urgent")
    finding = serializers.ChoiceField(Finding.choices, allow_null=True)
    standing = serializers.SerializerMethodField()
    revision = serializers.SerializerMethodField()
    reports = ReportSerializer(many=True)
    films = serializers.SerializerMethodField()
    report_url = serializers.HyperlinkedIdentityField("api-study-report")

    class Meta:
        model = Study
        fields = [
            *("id", "status", "reason", "tier", "score", "side"),
            *("margin", "head", "recommendation", "cautions", "disclaimer"),
            *("patient", "doubt", "prior", "withdrawn_because"),
            *("taken_on", "received_at", "indication", "oxygen_saturation", "urgent"),
            *("unread_since", "standing", "finding", "needs_action_since", "revision"),
            *("films", "reports", "report_url"),
        ]

    def get_standing(self, study: Study) -> Standing:
        return CurrentReport.of(study).standing

    def get_revision(self, study: Study) -> str:
        return CurrentReport.of(study).revision

    @extend_schema_field(FilmSerializer(many=True))
    def get_films(self, study: Study) -> Any:
        return FilmSerializer(results(study), many=True, context=self.context).data

    def to_representation(self, study: Study) -> dict[str, Any]:
        data = super().to_representation(study)
        lead = data["films"][0]
        # The outcome too, since a worker may have finished between reading study and films.
        shared = (*Study.OUTCOME_FIELDS, "margin", "head", "recommendation", "cautions")
        return data | {name: lead[name] for name in shared}


class WaitingStudySerializer(StudySerializer):
    overdue = serializers.SerializerMethodField()
    open_by = serializers.SerializerMethodField()

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "overdue", "open_by"]

    def get_overdue(self, study: Study) -> bool:
        return is_overdue(study)

    def get_open_by(self, study: Study) -> list[str]:
        return list(map(str, colleagues(study, self.context["request"].user)))


class PeriodSerializer(serializers.Serializer):
    period = serializers.ChoiceField(Period.choices, default=Period.DAYS)


class TallySerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
    count = serializers.IntegerField()
    filters = serializers.DictField()


class IntervalSerializer(serializers.Serializer):
    first = serializers.DateField()
    last = serializers.DateField()
    tiers = TallySerializer(many=True)


class DashboardSerializer(serializers.Serializer):
    volume = TallySerializer()
    tiers = TallySerializer(many=True)
    intervals = IntervalSerializer(many=True)
    time_to_sign = TallySerializer(many=True)
    median_minutes_to_sign = serializers.IntegerField(allow_null=True, help_text="In 30 days.")
    refusals = TallySerializer(many=True)
    backlog = TallySerializer(
        many=True, help_text=f"Its filters are the worklist's. Each count stops at {MOST_COUNTED}."
    )
    needs_action = serializers.IntegerField()


class LineSerializer(serializers.Serializer):
    line = serializers.IntegerField()
    number = serializers.CharField(source="details.number")
    name = serializers.CharField(source="details.name")
    birth_date = serializers.DateField(source="details.birth_date", allow_null=True)
    effect = serializers.ChoiceField(Effect.choices)
    problem = serializers.CharField()


class PlanSerializer(serializers.Serializer):
    lines = LineSerializer(many=True)
    unused_columns = serializers.ListField(child=serializers.CharField())


class ClinicSerializer(serializers.ModelSerializer):
    class Meta:
        model = Clinic
        fields = ["slug", *ClinicForm.Meta.fields]


class MemberSerializer(serializers.ModelSerializer):
    email = serializers.CharField(source="user.email")
    name = serializers.CharField(source="user.name")
    registration = serializers.CharField(source="user.registration")

    class Meta:
        model = Membership
        fields = ["email", "name", "registration", "role"]


class AuditEntrySerializer(serializers.ModelSerializer):
    user: Any = serializers.StringRelatedField(allow_null=True)
    email = serializers.CharField(source="user.email", allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ["at", "user", "email", "action", "subject", "patient", "details"]
