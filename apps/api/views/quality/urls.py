from django.urls import path

from . import views

urlpatterns = [
    path("accuracy/", views.Accuracy.as_view(), name="api-accuracy"),
    path("disagreements/", views.Disagreements.as_view(), name="api-disagreements"),
    path("thresholds/", views.Thresholds.as_view(), name="api-thresholds"),
    path("thresholds/preview/", views.ThresholdsPreview.as_view(), name="api-thresholds-preview"),
    path("drift/", views.Drift.as_view(), name="api-drift"),
    path("notices/<uuid:pk>/close/", views.CloseNotice.as_view(), name="api-drift-close"),
    path("rehearsals/", views.Rehearsals.as_view(), name="api-rehearsals"),
    path("rehearsals/<uuid:pk>/", views.OneRehearsal.as_view(), name="api-rehearsal"),
    path("rehearsals/<uuid:pk>/adopt/", views.Adopt.as_view(), name="api-rehearsal-adopt"),
    path("rehearsals/<uuid:pk>/decline/", views.Decline.as_view(), name="api-rehearsal-decline"),
    path("export/", views.Export.as_view(), name="api-films-export"),
]
