from django.urls import include, path

from control.admin.site import site

urlpatterns = [
    path("api/", include("control.api.urls")),
    path("admin/", site.urls),
    path("", include("control.signin.urls")),
    path("", include("control.workspace.urls")),
]

handler400 = "control.signin.errors.bad_request"
handler403 = "control.signin.errors.forbidden"
handler404 = "control.signin.errors.not_found"
handler500 = "control.signin.errors.server_error"
