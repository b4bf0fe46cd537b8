from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from apps.accounts.middleware import before_second_factor

from .forms import SignInForm
from .views import corrections, entry, health, model, patients, studies, upload

sign_in = LoginView.as_view(
    template_name="portal/sign_in.html", form_class=SignInForm, redirect_authenticated_user=True
)

icon = RedirectView.as_view(url=f"{settings.STATIC_URL}portal/icon.svg")

clinic_pages = [
    path("", studies.study_list, name="studies"),
    path("upload/", upload.upload, name="upload"),
    path("import/", upload.import_films, name="import"),
    path("in-doubt/", studies.doubt_list, name="in-doubt"),
    path("studies/<uuid:pk>/", studies.study_page, name="study"),
    path("studies/<uuid:pk>/add-film/", upload.add_film, name="study-add"),
    path("studies/<uuid:pk>/redate/", corrections.redate_study, name="study-redate"),
    path("studies/<uuid:pk>/move/", corrections.move_study, name="study-move"),
    path("studies/<uuid:pk>/withdraw/", corrections.withdraw_study, name="study-withdraw"),
    path("studies/<uuid:pk>/reinstate/", corrections.reinstate_study, name="study-reinstate"),
    path("studies/<uuid:pk>/retry/", studies.retry, name="retry"),
    path("studies/<uuid:pk>/report.pdf", studies.report, name="report"),
    path("films/<uuid:pk>/<slug:kind>", studies.film_file, name="film-file"),
    path("films/<uuid:pk>/take-out/", corrections.take_out_film, name="film-take-out"),
    path("films/<uuid:pk>/reject/", corrections.reject_film, name="film-reject"),
    path("films/<uuid:pk>/restore/", corrections.restore_film, name="film-restore"),
    path("patients/", patients.patient_list, name="patients"),
    path("patients/register/", patients.register_patient, name="patients-register"),
    path("patients/import/", patients.import_patients, name="patients-import"),
    path("patients/<uuid:pk>/correct/", corrections.correct_patient, name="patient-correct"),
    path("patients/<uuid:pk>/merge/", corrections.merge_patient, name="patient-merge"),
    path("patients/<uuid:pk>/", patients.patient_page, name="patient"),
    path("patients/<uuid:pk>/upload/", upload.upload, name="patient-upload"),
    path("model/", model.model_card, name="model-card"),
    path("model/<slug:model_hash>/", model.model_card, name="model-card"),
]

urlpatterns = [
    path("", entry.home, name="home"),
    path("favicon.ico", login_not_required(icon)),  # The admin's pages name no icon.
    path("healthz", health.healthz, name="healthz"),
    path("setup/<str:token>/", entry.setup, name="setup"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", before_second_factor(LogoutView.as_view()), name="sign-out"),
    path("two-factor/", entry.two_factor, name="two-factor"),
    path("c/<slug:clinic>/", include(clinic_pages)),
]
