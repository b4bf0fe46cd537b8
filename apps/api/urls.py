from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView

from .views import actions, custody, deliveries, files, patients, preferences, studies, tokens

docs = login_not_required(TemplateView.as_view(template_name="api/docs.html"))

urlpatterns = [
    path("token/", tokens.Token.as_view(), name="api-token"),
    path("token/refresh/", tokens.Refresh.as_view(), name="api-token-refresh"),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("docs/", docs, name="api-docs"),
    path("audit/", custody.Audit.as_view(), name="api-audit"),
    path("export/", custody.Export.as_view(), name="api-export"),
    path("me/", preferences.Me.as_view(), name="api-me"),
    path("clinic/", preferences.ClinicSettings.as_view(), name="api-clinic"),
    path("worklist/", studies.Worklist.as_view(), name="api-worklist"),
    path("needs-action/", studies.NeedsAction.as_view(), name="api-needs-action"),
    path("dashboard/", studies.Dashboard.as_view(), name="api-dashboard"),
    path("quality/", include("apps.api.views.quality.urls")),
    path("studies/", studies.Studies.as_view(), name="api-studies"),
    path("studies.csv", files.StudiesCsv.as_view(), name="api-studies-export"),
    path("studies/<uuid:pk>/", studies.OneStudy.as_view(), name="api-study"),
    path("studies/<uuid:pk>/report/", files.Report.as_view(), name="api-study-report"),
    path("studies/<uuid:pk>/films/", studies.StudyFilms.as_view(), name="api-study-add"),
    path("studies/<uuid:pk>/presence/", studies.Presence.as_view(), name="api-study-presence"),
    path("studies/<uuid:pk>/sign/", actions.sign, name="api-study-sign"),
    path("studies/<uuid:pk>/amend/", actions.amend, name="api-study-amend"),
    path("studies/<uuid:pk>/contact/", actions.record_contact, name="api-study-contact"),
    path("studies/<uuid:pk>/notes/", actions.note_referral, name="api-study-notes"),
    path("studies/<uuid:pk>/retry/", actions.retry, name="api-study-retry"),
    path("studies/<uuid:pk>/identify/", actions.identify, name="api-study-identify"),
    path("studies/<uuid:pk>/move/", actions.move, name="api-study-move"),
    path("studies/<uuid:pk>/redate/", actions.redate, name="api-study-redate"),
    path("studies/<uuid:pk>/withdraw/", actions.withdraw, name="api-study-withdraw"),
    path("studies/<uuid:pk>/reinstate/", actions.reinstate, name="api-study-reinstate"),
    path("studies/<uuid:pk>/erase/", custody.EraseStudy.as_view(), name="api-study-erase"),
    path("signed/<uuid:pk>/", files.SignedPdf.as_view(), name="api-signed-pdf"),
    path("films/<uuid:pk>/reject/", actions.reject, name="api-film-reject"),
    path("films/<uuid:pk>/restore/", actions.restore, name="api-film-restore"),
    path("films/<uuid:pk>/override/", actions.override, name="api-film-override"),
    path("films/<uuid:pk>/take-out/", actions.take_out, name="api-film-take-out"),
    path("films/<uuid:pk>/<slug:kind>/", files.FilmFile.as_view(), name="api-film-file"),
    path("patients/", patients.Patients.as_view(), name="api-patients"),
    path("patients/search/", patients.Search.as_view(), name="api-patients-search"),
    path("patients/import/", patients.Import.as_view(), name="api-patients-import"),
    path("patients/<uuid:pk>/", patients.OnePatient.as_view(), name="api-patient"),
    path("patients/<uuid:pk>/studies/", patients.History.as_view(), name="api-patient-studies"),
    path("patients/<uuid:pk>/correct/", actions.correct, name="api-patient-correct"),
    path("patients/<uuid:pk>/erase/", custody.ErasePatient.as_view(), name="api-patient-erase"),
    path("patients/<uuid:pk>/merge/", actions.merge, name="api-patient-merge"),
    path("studies/<uuid:pk>/deliveries/", deliveries.OfStudy.as_view(), name="api-deliveries"),
    path("deliveries/<uuid:pk>/retry/", deliveries.Retry.as_view(), name="api-delivery-retry"),
    path("films/<uuid:pk>/result.dcm", deliveries.OverlayAsDicom.as_view(), name="api-film-dicom"),
    path(
        "studies/<uuid:pk>/report.dcm", deliveries.ReportAsDicom.as_view(), name="api-report-dicom"
    ),
]
