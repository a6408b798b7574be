from django.contrib.admin.apps import SimpleAdminConfig
from django.contrib.admin.checks import check_admin_app
from django.core import checks


class AdminConfig(SimpleAdminConfig):
    """Discovers no other app's admin: django-q2's would run any function that is typed in."""

    def ready(self) -> None:
        # Django's other check asks for its users and sessions, in whose place Coop has devices.
        checks.register(check_admin_app, checks.Tags.admin)
