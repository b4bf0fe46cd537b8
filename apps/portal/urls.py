from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from apps.accounts.middleware import before_second_factor

from .forms import SignInForm
from .views import entry, health, model, patients, studies, upload

sign_in = LoginView.as_view(
    template_name="portal/sign_in.html", form_class=SignInForm, redirect_authenticated_user=True
)

clinic_pages = [
    path("", studies.study_list, name="studies"),
    path("upload/", upload.upload, name="upload"),
    path("studies/<uuid:pk>/", studies.study_page, name="study"),
    path("studies/<uuid:pk>/identify/", studies.identify, name="identify"),
    path("studies/<uuid:pk>/retry/", studies.retry, name="retry"),
    path("studies/<uuid:pk>/report.pdf", studies.report, name="report"),
    path("films/<uuid:pk>/<slug:kind>", studies.film_file, name="film-file"),
    path("patients/", patients.patient_list, name="patients"),
    path("patients/<uuid:pk>/", patients.patient_page, name="patient"),
    path("patients/<uuid:pk>/upload/", upload.upload, name="patient-upload"),
    path("model/", model.model_card, name="model-card"),
    path("model/<slug:model_hash>/", model.model_card, name="model-card"),
]

urlpatterns = [
    path("", entry.home, name="home"),
    path("healthz", health.healthz, name="healthz"),
    path("setup/<str:token>/", entry.setup, name="setup"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", before_second_factor(LogoutView.as_view()), name="sign-out"),
    path("two-factor/", entry.two_factor, name="two-factor"),
    path("c/<slug:clinic>/", include(clinic_pages)),
]
