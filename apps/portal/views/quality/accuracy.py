"""The model's accuracy against the clinic's signed findings."""

from django.http import HttpResponse
from django.shortcuts import render

from apps.inference import registry
from apps.quality import counts
from apps.quality.accuracy import Disagreement
from apps.quality.accuracy import disagreements as disagreeing
from apps.quality.cases import Span
from apps.quality.figures import LEAST_OF_EACH
from apps.quality.forms import AccuracyForm, DisagreementForm

from ..access import ClinicRequest, page_of
from . import layout
from .access import linked, quality_page


@quality_page
def accuracy(request: ClinicRequest) -> HttpResponse:
    question = linked(AccuracyForm(request.GET, clinic=request.clinic)).question()
    counted = counts.accuracy_of(request.clinic, question)
    context = {
        "question": question,
        "counted": counted,
        "figures": counted.figures,
        "least": LEAST_OF_EACH,
        "spans": Span.choices,
        "heads": [(head, layout.HEADS[head]) for head in registry.facts(question.model).heads],
    }
    if counted.figures:
        context |= layout.accuracy(counted.figures, request.GET.get("group", ""))
    return render(request, "portal/quality/accuracy.html", context)


@quality_page
def disagreements(request: ClinicRequest) -> HttpResponse:
    kind = linked(DisagreementForm(request.GET)).cleaned_data["kind"]
    page = page_of(request, disagreeing(kind).prefetch_related("patient"))
    context = {"kind": kind, "kinds": Disagreement.choices, "page": page}
    return render(request, "portal/quality/disagreements.html", context)
