"""Coop's AdminSite."""

import uuid
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import include, path
from django.views.decorators.debug import sensitive_post_parameters

from control.admin.table import Table
from control.admin.tables import GROUPS
from control.models import Guess, Password, Ticket
from control.operations import perform
from control.operations.corrections import out_of_reach
from control.signin.guard import device_of, origin_of, owner_only
from ledger.wire.refusals import Refused

# These hold nothing but hashes and times.
UNSHOWN = (Guess, Password, Ticket)
COUNTED_UP_TO = 1_000


class CoopSite(admin.AdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        return device_of(request) is not None

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return owner_only(view)

    def get_urls(self) -> list[Any]:
        """Without Django's pages for users, passwords and autocompletion."""
        return [
            path("", self.admin_view(self.overview), name="index"),
            path("redact/", self.admin_view(redact), name="redact"),
            *(
                path(f"{model._meta.app_label}/{model._meta.model_name}/", include(table.urls))
                for model, table in self._registry.items()
            ),
        ]

    def overview(self, request: HttpRequest) -> HttpResponse:
        groups: dict[str, list[Any]] = {}
        for model, table in self._registry.items():
            group = next((name for name, models in GROUPS.items() if model in models), "More")
            groups.setdefault(group, []).append((table, _size(model)))
        return render(request, "admin/overview.html", {"title": "Admin", "groups": groups})


def _size(model: Any) -> str:
    size = model._base_manager.order_by().values("pk")[: COUNTED_UP_TO + 1].count()
    return f"{COUNTED_UP_TO:,}+" if size > COUNTED_UP_TO else f"{size:,}"


@sensitive_post_parameters("secret")
def redact(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"title": "Redact a secret", "out_of_reach": out_of_reach()}
    status = 200
    if request.method == "POST":
        params = {"secret": request.POST.get("secret"), "dry_run": "dry_run" in request.POST}
        try:
            context["answer"] = perform("redact", params, origin_of(request), uuid.uuid4().hex)
            context["previewed"] = params["dry_run"] and params["secret"]
        except Refused as refusal:
            context["refusal"], status = refusal, refusal.status
    return render(request, "admin/redact.html", context, status=status)


def _with_every_table() -> CoopSite:
    site = CoopSite()
    for tables in GROUPS.values():
        for model, table in tables.items():
            site.register(model, table)
    for model in apps.get_models():
        is_ours = model._meta.app_label in ("ledger", "control")
        if is_ours and model not in UNSHOWN and not site.is_registered(model):
            site.register(model, Table)
    return site


site = _with_every_table()
