from django.urls import path

from control.signin import access, views

app_name = "signin"
urlpatterns = [
    path("signin/", views.sign_in, name="in"),
    path("signin/<secret>", views.follow_link, name="link"),
    path("signout/", views.sign_out, name="out"),
    path("access/", access.page, name="access"),
]
