"""Putting right a film, a study or a patient."""

from uuid import UUID

from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.services import require_clinician
from apps.inference import films
from apps.reports import corrections
from apps.studies import referrals
from apps.studies.forms import MergeForm, PatientForm, ReasonForm, RedateForm, ReferralForm
from apps.studies.models import Film, Patient, Study
from apps.studies.trail import note_viewed

from .access import ClinicRequest, clinic_page
from .forms import form_page, submitted


@clinic_page
def reject_film(request: ClinicRequest, pk: UUID) -> HttpResponse:
    film, form = get_object_or_404(Film, pk=pk), ReasonForm(request.POST or None)

    def reject() -> HttpResponse:
        films.reject(film=film, reason=form.cleaned_data["reason"], by=request.user)
        return redirect("study", request.clinic.slug, film.study_id)

    return form_page(request, "reject_film", form, reject, study=film.study)


@clinic_page
@require_POST
def restore_film(request: ClinicRequest, pk: UUID) -> HttpResponse:
    film = get_object_or_404(Film, pk=pk)
    films.restore(film=film, by=request.user)
    return redirect("study", request.clinic.slug, film.study_id)


@clinic_page
@require_POST
def retry(request: ClinicRequest, pk: UUID) -> HttpResponse:
    films.retry(study=get_object_or_404(Study, pk=pk), by=request.user)
    return redirect("study", request.clinic.slug, pk)


@clinic_page
def override_gate(request: ClinicRequest, pk: UUID) -> HttpResponse:
    film, form = get_object_or_404(Film, pk=pk), Form(request.POST or None)
    require_clinician(request.membership)

    def override() -> HttpResponse:
        films.override(film=film, by=request.membership)
        return redirect("study", request.clinic.slug, film.study_id)

    return form_page(request, "override_gate", form, override, study=film.study)


@clinic_page
def note_referral(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    form = ReferralForm(request.POST or None, initial=ReferralForm.noted_on(study))

    def note() -> HttpResponse:
        referrals.change(study=study, referral=form.referral(), by=request.user)
        return redirect("study", request.clinic.slug, pk)

    return form_page(request, "note_referral", form, note, study=study)


@clinic_page
def take_out_film(request: ClinicRequest, pk: UUID) -> HttpResponse:
    film, form = get_object_or_404(Film, pk=pk), Form(request.POST or None)
    require_clinician(request.membership)

    def take_out() -> HttpResponse:
        study = corrections.take_out(film=film, by=request.membership)
        return redirect("study", request.clinic.slug, study.pk)

    return form_page(request, "take_out_film", form, take_out, study=film.study)


@clinic_page
def redate_study(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    form = RedateForm(request.POST or None, initial=RedateForm.showing(study))

    def redate() -> HttpResponse:
        corrections.redate(study=study, by=request.membership, **form.cleaned_data)
        return redirect("study", request.clinic.slug, pk)

    return form_page(request, "redate_study", form, redate, study=study)


@clinic_page
def move_study(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=pk), PatientForm(request.POST or None)
    require_clinician(request.membership)

    def move() -> HttpResponse:
        corrections.move(study=study, details=form.identity(), by=request.membership)
        return redirect("study", request.clinic.slug, pk)

    return form_page(request, "move_study", form, move, study=study)


@clinic_page
def withdraw_study(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=pk), ReasonForm(request.POST or None)
    require_clinician(request.membership)

    def withdraw() -> HttpResponse:
        corrections.withdraw(study=study, reason=form.cleaned_data["reason"], by=request.membership)
        return redirect("study", request.clinic.slug, pk)

    return form_page(request, "withdraw_study", form, withdraw, study=study)


@clinic_page
@require_POST
def reinstate_study(request: ClinicRequest, pk: UUID) -> HttpResponse:
    corrections.reinstate(study=get_object_or_404(Study, pk=pk), by=request.membership)
    return redirect("study", request.clinic.slug, pk)


@clinic_page
def correct_patient(request: ClinicRequest, pk: UUID) -> HttpResponse:
    patient = get_object_or_404(Patient, pk=pk)
    form = PatientForm(request.POST or None, initial=PatientForm.showing(patient.identity))
    form.fields["patient_number"].disabled = True

    def correct() -> HttpResponse:
        corrections.correct(patient=patient, details=form.identity(), by=request.membership)
        return redirect("patient", request.clinic.slug, pk)

    return form_page(request, "correct_patient", form, correct, patient=patient)


@clinic_page
def merge_patient(request: ClinicRequest, pk: UUID) -> HttpResponse:
    """The first post shows the two records side by side, and the second merges them."""
    duplicate, form = get_object_or_404(Patient, pk=pk), MergeForm(request.POST or None)
    require_clinician(request.membership)
    kept = form.cleaned_data["kept"] if form.is_valid() else None

    def merge() -> HttpResponse:
        assert kept
        corrections.merge(duplicate=duplicate, kept=kept, by=request.membership)
        return redirect("patient", request.clinic.slug, kept.pk)

    confirmed = kept and request.POST.get("confirmed") == str(kept.pk)
    if confirmed and (merged := submitted(form, merge)):
        return merged
    for shown in filter(None, [duplicate, kept]):
        note_viewed(shown, request.user)
    context = {"form": form, "patient": duplicate, "kept": kept}
    return render(request, "portal/merge_patient.html", context)
