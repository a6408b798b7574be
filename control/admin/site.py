"""Coop's AdminSite."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import include, path

from control.signin.guard import device_of, owner_only


class CoopSite(admin.AdminSite):
    site_title = site_header = "Coop"
    index_title = "Admin"
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return device_of(request) is not None

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return owner_only(view)

    def get_urls(self) -> list[Any]:
        """Without Django's pages for users, passwords and autocompletion."""
        return [
            path("", self.admin_view(self.index), name="index"),
            *(
                path(f"{model._meta.app_label}/{model._meta.model_name}/", include(table.urls))
                for model, table in self._registry.items()
            ),
        ]


site = CoopSite()
