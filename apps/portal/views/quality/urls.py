from django.urls import path

from . import accuracy, drift, export, rehearsals, thresholds

urlpatterns = [
    path("", accuracy.accuracy, name="accuracy"),
    path("disagreements/", accuracy.disagreements, name="disagreements"),
    path("thresholds/", thresholds.thresholds, name="thresholds"),
    path("thresholds/save/", thresholds.save, name="thresholds-save"),
    path("machines/", drift.machines, name="drift"),
    path("notices/<uuid:pk>/close/", drift.close, name="drift-close"),
    path("rehearsals/", rehearsals.rehearsal_list, name="rehearsals"),
    path("rehearsals/<uuid:pk>/", rehearsals.rehearsal_page, name="rehearsal"),
    path("rehearsals/<uuid:pk>/studies/", rehearsals.moved_studies, name="rehearsal-studies"),
    path("rehearsals/<uuid:pk>/adopt/", rehearsals.adopt, name="rehearsal-adopt"),
    path("rehearsals/<uuid:pk>/decline/", rehearsals.decline, name="rehearsal-decline"),
    path("export/", export.export_page, name="films-export"),
]
