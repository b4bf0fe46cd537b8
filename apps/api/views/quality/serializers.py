"""What the quality endpoints give."""

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, FloatField, IntegerField, Serializer

from apps.quality.models import DriftNotice, Rehearsal

from ...serializers import NullIfBlank


class CountedSerializer(Serializer):
    """`figures` is null while a large clinic's are being counted with new settings."""

    counted_at = serializers.DateTimeField(source="at")
    is_late = BooleanField(help_text="No worker has counted them again when it should have.")


class EstimateSerializer(Serializer):
    """A value, and its 95% interval."""

    value = FloatField()
    low = FloatField(allow_null=True)
    high = FloatField(allow_null=True)


class BinSerializer(EstimateSerializer):
    score = FloatField()


class OperatingPointSerializer(Serializer):
    cut = FloatField()
    confusion = serializers.DictField(child=IntegerField())
    sensitivity = EstimateSerializer(allow_null=True)
    specificity = EstimateSerializer(allow_null=True)
    ppv = EstimateSerializer(allow_null=True)
    npv = EstimateSerializer(allow_null=True)


class MeasuresSerializer(Serializer):
    auroc = EstimateSerializer()
    not_low = OperatingPointSerializer()
    high = OperatingPointSerializer()
    reliability = BinSerializer(many=True)


class MeasuredSerializer(Serializer):
    studies = IntegerField()
    pneumonias = IntegerField()
    more_pneumonias_needed = IntegerField()
    more_others_needed = IntegerField()
    accuracy = MeasuresSerializer(allow_null=True, help_text="Null while more are needed.")


class GroupSerializer(MeasuredSerializer):
    by = CharField()
    key = CharField(allow_blank=True, help_text="Empty for studies that don't say.")
    name = CharField(allow_blank=True)
    card = serializers.DictField(child=FloatField(allow_null=True), allow_null=True)


class AccuracyFiguresSerializer(Serializer):
    model = CharField()
    head = CharField()
    span = CharField()
    models = serializers.ListField(child=CharField())
    low_cut = FloatField()
    high_cut = FloatField()
    overall = MeasuredSerializer()
    card = MeasuredSerializer(allow_null=True)
    groups = GroupSerializer(many=True)
    left_out = serializers.DictField(child=IntegerField())


class AccuracySerializer(CountedSerializer):
    figures = AccuracyFiguresSerializer(allow_null=True)


class CutPointsSerializer(Serializer):
    low = FloatField()
    high = FloatField()


class ChoiceSerializer(Serializer):
    preset = CharField()
    model = CharField()
    cut_points = serializers.DictField(child=CutPointsSerializer(), source="cuts")


class EffectSerializer(Serializer):
    low = IntegerField()
    medium = IntegerField()
    high = IntegerField()
    flags_a_day = FloatField()
    high_a_day = FloatField()
    pneumonias_low = IntegerField()
    test_pneumonias_low = IntegerField()


class PreviewFiguresSerializer(Serializer):
    days = IntegerField()
    studies = IntegerField()
    pneumonias = IntegerField()
    without_tier = IntegerField()
    other_model = IntegerField()
    test_pneumonias = IntegerField()
    now = EffectSerializer()
    proposed = EffectSerializer()


class PreviewSerializer(CountedSerializer):
    figures = PreviewFiguresSerializer(allow_null=True)


class DriftNoticeSerializer(NullIfBlank, serializers.ModelSerializer):
    machine_name = CharField(allow_null=True)
    verdict = serializers.ChoiceField(DriftNotice.Verdict.choices, allow_null=True)

    class Meta:
        model = DriftNotice
        fields = [
            *("id", "machine", "machine_name", "sign", "since", "films", "before", "after"),
            *("raised_at", "closed_at", "verdict"),
        ]


class BatchSerializer(Serializer):
    first = serializers.DateField()
    last = serializers.DateField()
    studies = IntegerField()
    refused = FloatField()
    lower_quartile = FloatField(allow_null=True)
    median = FloatField(allow_null=True)
    upper_quartile = FloatField(allow_null=True)


class WatchedMachineSerializer(Serializer):
    id = serializers.UUIDField(allow_null=True, help_text="Null for films that name no machine.")
    name = CharField(allow_blank=True)
    more_needed = IntegerField()
    all = BatchSerializer()
    batches = BatchSerializer(many=True)


class DriftFiguresSerializer(Serializer):
    machines = WatchedMachineSerializer(many=True)


class DriftSerializer(CountedSerializer):
    notices = DriftNoticeSerializer(many=True, help_text="Those that are open.")
    figures = DriftFiguresSerializer(allow_null=True)


class RehearsalSerializer(serializers.ModelSerializer):
    class Meta:
        model = Rehearsal
        fields = ["id", "baseline", "candidate", "state", "started_at", "studies", "done"]


class RehearsalsSerializer(Serializer):
    model = CharField(help_text="The clinic's.")
    candidates = serializers.ListField(child=CharField())
    rehearsals = RehearsalSerializer(many=True)


class TierMoveSerializer(Serializer):
    baseline = CharField(allow_null=True)
    candidate = CharField(allow_null=True)
    studies = IntegerField()
    pneumonias = IntegerField()


class PairedSerializer(Serializer):
    head = CharField()
    baseline = MeasuredSerializer()
    candidate = MeasuredSerializer()


class ComparisonFiguresSerializer(Serializer):
    studies = IntegerField()
    unreadable = IntegerField()
    changed = IntegerField()
    pneumonias_newly_low = IntegerField()
    pneumonias_no_longer_low = IntegerField()
    moves = TierMoveSerializer(many=True)
    heads = PairedSerializer(many=True)


class ComparisonSerializer(CountedSerializer):
    figures = ComparisonFiguresSerializer(allow_null=True)


class ComparedRehearsalSerializer(Serializer):
    rehearsal = RehearsalSerializer()
    comparison = ComparisonSerializer(allow_null=True, help_text="Only while it is `finished`.")
