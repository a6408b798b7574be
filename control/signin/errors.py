"""Error pages. They read nothing from the ledger, so they work signed out and while it is down."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from ledger.wire.refusals import Forbidden, NotFound, Refused, Unauthorized


class Broken(Refused):
    status = 500
    code = "server_error"


def page(request: HttpRequest, title: str, refusal: Refused, **context: object) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(refusal.as_json(), status=refusal.status)
    context = {"request": request, "title": title, "refusal": refusal, **context}
    return HttpResponse(render_to_string("signin/error.html", context), status=refusal.status)


def unknown_host(request: HttpRequest) -> HttpResponse:
    advice = "To use it, set `public_url` to this address in config.toml and restart Coop."
    refusal = Refused(f"Coop does not answer to this name. {advice}")
    # Its stylesheets and its other pages would be refused too.
    return page(request, "Unknown address", refusal, bare=True)


def signed_out(request: HttpRequest) -> HttpResponse:
    return page(request, "Signed out", Unauthorized("Nothing was changed. Sign in and try again."))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    refusal = Refused("Coop cannot read this request, or it is too large. Go back and try again.")
    return page(request, "Bad request", refusal)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    refusal = Forbidden("Rows change only by the actions on their pages. Go back and choose one.")
    return page(request, "Not allowed", refusal)


def forged(request: HttpRequest, reason: str = "") -> HttpResponse:
    refusal = Forbidden(
        "Nothing was changed: the form is out of date or came from another site. Reload its page "
        "and try again. Behind a proxy, `public_url` must be the address in your browser."
    )
    return page(request, "Form refused", refusal)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page(request, "Not found", NotFound("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    refusal = Broken("Coop failed to answer. The cause is in `coop.log` in Coop's home.")
    return page(request, "Something broke", refusal)
