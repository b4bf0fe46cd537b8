"""The addresses that standards define: DICOMweb's and FHIR's."""

from django.urls import path

from apps.exchange.fhir.search import TYPES

from .views import dicomweb, fhir

urlpatterns = [
    path("dicomweb/studies", dicomweb.Store.as_view(), name="stow"),
    path("dicomweb/studies/<str:study_uid>", dicomweb.Store.as_view(), name="stow"),
    path("fhir/metadata", fhir.Metadata.as_view(), name="fhir-metadata"),
    path("fhir/Binary/<uuid:pk>", fhir.Binary.as_view(), name="fhir-read"),
]
for name in TYPES:
    urlpatterns += [
        path(f"fhir/{name}", fhir.Search.as_view(), {"name": name}, "fhir-search"),
        path(f"fhir/{name}/_search", fhir.SearchByPost.as_view(), {"name": name}, "fhir-search"),
        path(f"fhir/{name}/<uuid:pk>", fhir.Read.as_view(), {"name": name}, "fhir-read"),
    ]
