from django.urls import include, path

from apps.accounts.admin import site

urlpatterns = [
    path("", include("apps.portal.urls")),
    path("api/v1/", include("apps.api.urls")),
    path("", include("apps.api.standard_urls")),
    path("admin/", site.urls),
]

handler400 = "apps.api.errors.bad_request"
handler404 = "apps.api.errors.not_found"
handler500 = "apps.api.errors.server_error"
