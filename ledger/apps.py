from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from ledger.wire.terms import NO_PROJECT, OFFICE


class LedgerConfig(AppConfig):
    name = "ledger"

    def ready(self) -> None:
        from ledger.search import index

        post_migrate.connect(self._add_built_in_rows, sender=self)
        post_migrate.connect(index.ensure, sender=self)

    def _add_built_in_rows(self, using: str, **_: Any) -> None:
        for model, name in (("Host", OFFICE), ("Project", NO_PROJECT)):
            rows = self.get_model(model)._default_manager.using(using)
            rows.get_or_create(name=name, folded_name=name)
