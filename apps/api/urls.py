from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from . import token_views, views

urlpatterns = [
    path("token/", token_views.Token.as_view(), name="api-token"),
    path("token/refresh/", token_views.Refresh.as_view(), name="api-token-refresh"),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("studies/", views.Studies.as_view(), name="api-studies"),
    path("studies/<uuid:pk>/", views.OneStudy.as_view(), name="api-study"),
    path("studies/<uuid:pk>/retry/", views.Retry.as_view(), name="api-study-retry"),
    path("studies/<uuid:pk>/report/", views.Report.as_view(), name="api-study-report"),
    path("studies/<uuid:pk>/films/", views.StudyFilms.as_view(), name="api-study-add"),
    path("films/<uuid:pk>/reject/", views.Reject.as_view(), name="api-film-reject"),
    path("films/<uuid:pk>/<slug:kind>/", views.FilmFile.as_view(), name="api-film-file"),
]
