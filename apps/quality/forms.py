"""What the quality pages and their endpoints are asked."""

from decimal import Decimal
from typing import Any

from django import forms
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic, Membership
from apps.inference import cut_points, registry
from apps.inference.engine.tiers import CutPoints
from apps.inference.models import Analysis, InstalledModel
from apps.studies.models import Tier

from . import comparison, rehearsals, thresholds
from .accuracy import Disagreement, Question
from .cases import Span
from .models import DriftNotice, Rehearsal
from .thresholds import HIGHEST_LOW_CUT, OWN, Choice

NO_TIER = "none"
TIERS = [(tier or NO_TIER, Tier(tier).label if tier else _("No tier")) for tier in comparison.TIERS]


class SpanForm(forms.Form):
    span = forms.ChoiceField(
        label=_("Films taken in"), choices=Span, required=False, initial=Span.ALL
    )

    def clean_span(self) -> Span:
        return Span(self.cleaned_data["span"] or Span.ALL)


class AccuracyForm(SpanForm):
    head = forms.ChoiceField(choices=Analysis.Head, required=False)
    model = forms.CharField(required=False, max_length=64, help_text="By default, the clinic's.")

    def __init__(self, *args: Any, clinic: Clinic) -> None:
        super().__init__(*args)
        self.clinic = clinic

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["model"] = data.get("model") or registry.model_for(self.clinic).hash
        if not InstalledModel.objects.filter(pk=data["model"]).exists():
            raise forms.ValidationError(_("No such model is installed."), "unknown_model")
        heads = registry.facts(data["model"]).heads
        data["head"] = data.get("head") or next(iter(heads))
        if data["head"] not in heads:
            raise forms.ValidationError(_("The model has no such head."), "no_head_for_age")
        return data

    def question(self) -> Question:
        data = self.cleaned_data
        return Question(**data, cuts=cut_points.of_clinic(self.clinic, data["model"])[data["head"]])


class DisagreementForm(forms.Form):
    kind = forms.ChoiceField(choices=Disagreement, required=False)

    def clean_kind(self) -> Disagreement:
        return Disagreement(self.cleaned_data["kind"] or Disagreement.MISSED)


class CutField(forms.DecimalField):
    def __init__(self, label: Any, most: float) -> None:
        limits = {"min_value": Decimal("0.001"), "max_value": Decimal(str(most))}
        super().__init__(label=label, required=False, decimal_places=3, **limits)  # type: ignore


class ThresholdsForm(forms.Form):
    preset = forms.ChoiceField(
        label=_("Cut-points"),
        choices=[*Clinic.TierPreset.choices, (OWN, _("Our own, as set below"))],
        widget=forms.RadioSelect,
    )
    adult_low = CutField(_("LOW is under"), HIGHEST_LOW_CUT)
    adult_high = CutField(_("HIGH is from"), 0.999)
    child_low = CutField(_("LOW is under"), HIGHEST_LOW_CUT)
    child_high = CutField(_("HIGH is from"), 0.999)
    model = forms.CharField(
        required=False,
        max_length=64,
        widget=forms.HiddenInput,
        help_text="If given, nothing is saved unless the clinic still uses this model.",
    )

    def __init__(self, *args: Any, now: Choice) -> None:
        super().__init__(*args)
        self.now = now

    @staticmethod
    def showing(choice: Choice) -> dict[str, Any]:
        return {"preset": choice.preset, "model": choice.model} | {
            f"{head}_{end}": f"{cut:.3f}"
            for head, pair in choice.cuts.items()
            for end, cut in vars(pair).items()
        }

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for head in self.now.cuts if data.get("preset") == OWN and not self.errors else ():
            low, high = data[f"{head}_low"], data[f"{head}_high"]
            if low is None or high is None:
                self.add_error(f"{head}_{'high' if low else 'low'}", _("Give this cut-point."))
            elif high < low:
                self.add_error(f"{head}_high", _("HIGH can't start below the end of LOW."))
        return data

    def choice(self) -> Choice:
        data = self.cleaned_data
        if data["preset"] == OWN:
            cuts = {
                head: CutPoints(float(data[f"{head}_low"]), float(data[f"{head}_high"]))
                for head in self.now.cuts
            }
        else:
            cuts = cut_points.of_preset(self.now.model, data["preset"])
        return Choice(data["preset"], data["model"] or self.now.model, cuts)

    def apply(self, by: Membership) -> None:
        thresholds.change(to=self.choice(), by=by)


class RehearsalForm(SpanForm):
    candidate = forms.CharField(label=_("Model to try"), max_length=64, widget=forms.Select)
    field_order = ["candidate", "span"]

    def __init__(self, *args: Any, clinic: Clinic) -> None:
        super().__init__(*args)
        self.candidates = {model.hash: model for model in rehearsals.candidates(clinic)}
        label = _("%(model)s (recipe %(recipe)s, installed %(day)s)")
        self.fields["candidate"].widget.choices = [
            (pk, label % {"model": m, "recipe": m.recipe, "day": date_format(m.installed_at)})
            for pk, m in self.candidates.items()
        ]

    def clean_candidate(self) -> InstalledModel:
        if model := self.candidates.get(self.cleaned_data["candidate"]):
            return model
        message = _("Choose an installed model that the clinic doesn't use.")
        raise forms.ValidationError(message, "invalid_choice")

    def apply(self, by: Membership) -> Rehearsal:
        return rehearsals.start(**self.cleaned_data, by=by)


class MoveForm(forms.Form):
    baseline = forms.ChoiceField(choices=TIERS)
    candidate = forms.ChoiceField(choices=TIERS)

    def tiers(self) -> list[str]:
        return [self.cleaned_data[side].replace(NO_TIER, "") for side in self.fields]


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(choices=DriftNotice.Verdict)
