"""The model card."""

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.inference import registry
from apps.inference.model_cards import model_card_html
from apps.inference.models import Analysis, InstalledModel

from .access import ClinicRequest, clinic_page


@clinic_page
def model_card(request: ClinicRequest, model_hash: str | None = None) -> HttpResponse:
    """Of the clinic's model, or of one that has made a result for it."""
    if model_hash:
        used = Exists(Analysis.objects.filter(model=OuterRef("pk")))
        model = get_object_or_404(InstalledModel.objects.filter(used), pk=model_hash)
    else:
        model = registry.model_for(request.clinic)
    return render(request, "portal/model_card.html", {"card": model_card_html(model)})
