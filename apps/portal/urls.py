from captcha.views import captcha_audio, captcha_image
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from apps.accounts.middleware import before_second_factor

from .views import (
    account,
    connections,
    corrections,
    custody,
    entry,
    files,
    health,
    joining,
    model,
    patients,
    people,
    reading,
    studies,
    upload,
    worklist,
)

icon = RedirectView.as_view(url=f"{settings.STATIC_URL}portal/icon.svg")

clinic_pages = [
    path("", worklist.worklist, name="worklist"),
    path("needs-action/", worklist.needs_action, name="needs-action"),
    path("dashboard/", studies.dashboard_page, name="dashboard"),
    path("settings/", custody.clinic_settings, name="settings"),
    path("people/", people.people, name="people"),
    path("people/<uuid:pk>/", people.member_page, name="member"),
    path("invitations/<uuid:pk>/revoke/", people.revoke_invitation, name="invitation-revoke"),
    path("keys/", people.machine_keys, name="keys"),
    path("keys/<uuid:pk>/revoke/", people.revoke_key, name="key-revoke"),
    path("audit/", custody.audit_trail, name="audit"),
    path("audit.csv", custody.export_trail, name="audit-export"),
    path("export/", custody.export_all, name="export"),
    path("upload/", upload.upload, name="upload"),
    path("import/", upload.import_films, name="import"),
    path("in-doubt/", worklist.in_doubt, name="in-doubt"),
    path("studies/", studies.study_list, name="studies"),
    path("studies.csv", studies.export_studies, name="studies-export"),
    path("studies/<uuid:pk>/", reading.study_page, name="study"),
    path("studies/<uuid:pk>/sign/", reading.sign, name="study-sign"),
    path("studies/<uuid:pk>/amend/", reading.amend, name="study-amend"),
    path("studies/<uuid:pk>/contact/", reading.record_contact, name="study-contact"),
    path("studies/<uuid:pk>/presence/", reading.presence, name="study-presence"),
    path("studies/<uuid:pk>/notes/", corrections.note_referral, name="study-notes"),
    path("studies/<uuid:pk>/add-film/", upload.add_film, name="study-add"),
    path("studies/<uuid:pk>/redate/", corrections.redate_study, name="study-redate"),
    path("studies/<uuid:pk>/move/", corrections.move_study, name="study-move"),
    path("studies/<uuid:pk>/withdraw/", corrections.withdraw_study, name="study-withdraw"),
    path("studies/<uuid:pk>/reinstate/", corrections.reinstate_study, name="study-reinstate"),
    path("studies/<uuid:pk>/erase/", custody.erase_study, name="study-erase"),
    path("studies/<uuid:pk>/retry/", corrections.retry, name="retry"),
    path("studies/<uuid:pk>/report.pdf", files.report, name="report"),
    path("signed/<uuid:pk>.pdf", files.signed_pdf, name="signed-pdf"),
    path("films/<uuid:pk>/<slug:kind>", files.film_file, name="film-file"),
    path("films/<uuid:pk>/override/", corrections.override_gate, name="film-override"),
    path("films/<uuid:pk>/take-out/", corrections.take_out_film, name="film-take-out"),
    path("films/<uuid:pk>/reject/", corrections.reject_film, name="film-reject"),
    path("films/<uuid:pk>/restore/", corrections.restore_film, name="film-restore"),
    path("patients/", patients.patient_list, name="patients"),
    path("patients/register/", patients.register_patient, name="patients-register"),
    path("patients/import/", patients.import_patients, name="patients-import"),
    path("patients/<uuid:pk>/correct/", corrections.correct_patient, name="patient-correct"),
    path("patients/<uuid:pk>/erase/", custody.erase_patient, name="patient-erase"),
    path("patients/<uuid:pk>/merge/", corrections.merge_patient, name="patient-merge"),
    path("patients/<uuid:pk>/", patients.patient_page, name="patient"),
    path("patients/<uuid:pk>/upload/", upload.upload, name="patient-upload"),
    path("connections/", connections.connections, name="connections"),
    path("studies/<uuid:pk>/deliveries/", connections.study_deliveries, name="study-deliveries"),
    path("deliveries/<uuid:pk>/retry/", connections.retry_delivery, name="delivery-retry"),
    path("films/<uuid:pk>/result.dcm", connections.overlay_as_dicom, name="film-dicom"),
    path("studies/<uuid:pk>/report.dcm", connections.report_as_dicom, name="report-dicom"),
    path("model/", model.model_card, name="model-card"),
    path("model/<slug:model_hash>/", model.model_card, name="model-card"),
]

urlpatterns = [
    path("", worklist.home, name="home"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="password-change"),
    path("account/two-factor/", account.change_two_factor, name="two-factor-change"),
    path("account/sign-out-everywhere/", account.sign_out_everywhere, name="sign-out-everywhere"),
    path("language/", login_not_required(set_language), name="language"),
    # The admin's pages name no icon.
    path("favicon.ico", login_not_required(icon), name="favicon"),
    path("healthz", health.healthz, name="healthz"),
    path("metrics", health.metrics, name="metrics"),
    path("setup/<str:token>/", joining.setup, name="setup"),
    path("register/", joining.register, name="register"),
    path("captcha/<slug:key>.png", login_not_required(captcha_image), name="captcha-image"),
    path("captcha/<slug:key>.wav", login_not_required(captcha_audio), name="captcha-audio"),
    path("join/<slug:secret>/", joining.join, name="join"),
    path("sign-in/", entry.SignIn.as_view(), name="sign-in"),
    path("password/", entry.forgot_password, name="password-forgotten"),
    path("password/<uidb64>/<token>/", entry.ResetPassword.as_view(), name="password-reset"),
    path("sign-out/", before_second_factor(LogoutView.as_view()), name="sign-out"),
    path("two-factor/", entry.two_factor, name="two-factor"),
    path("c/<slug:clinic>/quality/", include("apps.portal.views.quality.urls")),
    path("c/<slug:clinic>/", include(clinic_pages)),
]
