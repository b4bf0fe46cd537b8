"""What is done to a study, a film or a patient. Each gives the study or patient as it then is."""

from django.forms import Form

from apps.accounts.models import Membership
from apps.inference import films
from apps.reports import corrections
from apps.reports.forms import AddendumForm, ContactForm, SignForm
from apps.studies import referrals
from apps.studies.forms import MergeForm, PatientForm, ReasonForm, RedateForm, ReferralForm
from apps.studies.models import Film, Patient, Study

from .base import action


@action(Study, SignForm, for_clinicians=True)
def sign(study: Study, form: SignForm, by: Membership) -> None:
    """Signs the report, and freezes its PDF. 409 if it is signed, or has changed."""
    form.apply(study, by)


@action(Study, AddendumForm, for_clinicians=True)
def amend(study: Study, form: AddendumForm, by: Membership) -> None:
    """Signs an addendum."""
    form.apply(study, by)


@action(Study, ContactForm)
def record_contact(study: Study, form: ContactForm, by: Membership) -> None:
    """Records that the patient was contacted, which takes the study off "needs action"."""
    form.apply(study, by)


@action(Study, ReferralForm, kept=ReferralForm.noted_on)
def note_referral(study: Study, form: ReferralForm, by: Membership) -> None:
    """Changes the clinical notes that are given."""
    referrals.change(study=study, referral=form.referral(), by=by.user)


@action(Study)
def retry(study: Study, form: Form, by: Membership) -> None:
    """Queues the study's failed films again."""
    films.retry(study=study, by=by.user)


@action(Study, PatientForm)
def identify(study: Study, form: PatientForm, by: Membership) -> None:
    """Says whose a study in doubt is."""
    corrections.identify(study=study, details=form.identity(), by=by)


@action(Study, PatientForm, for_clinicians=True)
def move(study: Study, form: PatientForm, by: Membership) -> None:
    """Moves the study to another patient."""
    corrections.move(study=study, details=form.identity(), by=by)


@action(Study, RedateForm, kept=RedateForm.showing)
def redate(study: Study, form: RedateForm, by: Membership) -> None:
    """Corrects the date of the films, or the estimated age."""
    corrections.redate(study=study, by=by, **form.cleaned_data)


@action(Study, ReasonForm, for_clinicians=True)
def withdraw(study: Study, form: ReasonForm, by: Membership) -> None:
    """Withdraws a study that was entered in error."""
    corrections.withdraw(study=study, reason=form.cleaned_data["reason"], by=by)


@action(Study, for_clinicians=True)
def reinstate(study: Study, form: Form, by: Membership) -> None:
    """Undoes a withdrawal."""
    corrections.reinstate(study=study, by=by)


@action(Film, ReasonForm)
def reject(film: Film, form: ReasonForm, by: Membership) -> None:
    """Rejects a bad exposure."""
    films.reject(film=film, reason=form.cleaned_data["reason"], by=by.user)


@action(Film)
def restore(film: Film, form: Form, by: Membership) -> None:
    """Undoes a rejection."""
    films.restore(film=film, by=by.user)


@action(Film, for_clinicians=True)
def override(film: Film, form: Form, by: Membership) -> None:
    """Has a refused film scored anyway. Its `reason` is then gate_overridden."""
    films.override(film=film, by=by)


@action(Film, for_clinicians=True)
def take_out(film: Film, form: Form, by: Membership) -> Study:
    """Gives a film that is someone else's a study of its own, in doubt."""
    return corrections.take_out(film=film, by=by)


@action(Patient, PatientForm, kept=lambda patient: PatientForm.showing(patient.identity))
def correct(patient: Patient, form: PatientForm, by: Membership) -> None:
    """Corrects the name, birth date or sex. A wrong number is put right by merging."""
    corrections.correct(patient=patient, details=form.identity(), by=by)


@action(Patient, MergeForm, for_clinicians=True)
def merge(patient: Patient, form: MergeForm, by: Membership) -> Patient:
    """Merges this record into the one whose number is `kept`, and gives that one."""
    corrections.merge(duplicate=patient, kept=form.cleaned_data["kept"], by=by)
    return form.cleaned_data["kept"]
