"""The first page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.almanac.views.pages import workspace


@workspace
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "almanac/page.html")


@workspace
def navigation(request: HttpRequest) -> HttpResponse:
    """The shell alone, from which a model page takes its sidebar."""
    path = "/" + request.GET.get("path", "").lstrip("/")
    return render(request, "almanac/page.html", {"navigation_path": path})
