from django.urls import include, path

urlpatterns = [path("api/", include("control.api.urls"))]
