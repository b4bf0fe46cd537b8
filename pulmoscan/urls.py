from django.urls import include, path

from apps.accounts.admin import site

urlpatterns = [
    path("", include("apps.portal.urls")),
    path("api/v1/", include("apps.api.urls")),
    path("admin/", site.urls),
]
