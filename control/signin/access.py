"""The page where the owner decides who else gets in."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from control.signin.guard import owner_only


@owner_only
def page(request: HttpRequest) -> HttpResponse:
    return redirect("admin:index")
