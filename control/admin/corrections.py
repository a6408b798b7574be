"""A command of the catalogue as a form on a row's page."""

import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict

from control.operations import perform
from ledger.commands.core import Origin
from ledger.wire import terms
from ledger.wire.fields import TITLE_LIMIT, Field, Json
from ledger.wire.operations import command_named
from ledger.wire.operations.declaration import ADMIN
from ledger.wire.refusals import Refused


class Correction(NamedTuple):
    command: str
    label: str
    # The command's fields that the row itself gives.
    subject: Callable[[Any], Json]
    applies: Callable[[Any], object] = lambda row: True
    # The fields that the owner fills in, each with its first value or its own form field.
    asks: Callable[[Any], Json] = lambda row: {}


class CorrectionForm(forms.Form):
    """It only carries values. The command checks them, as it does for every door."""

    def __init__(self, correction: Correction, row: Any, data: QueryDict | None = None) -> None:
        super().__init__(data.copy() if data is not None else None, label_suffix="")
        self.name = correction.command
        self.command = command_named(self.name, ADMIN)
        # In the form, so that a second submit is the same request though the row has changed.
        self.subject = correction.subject(row)
        for name, value in {"key": uuid.uuid4().hex, **self.subject}.items():
            self.fields[name] = forms.CharField(initial=value, widget=forms.HiddenInput)
        for name, first in correction.asks(row).items():
            own = isinstance(first, forms.Field)
            self.fields[name] = first if own else _control(self.command.fields[name], first)
        reason = _control(terms.REASON.needed(), None)
        reason.widget.attrs["rows"] = 2
        reason.help_text = "Kept in the history."
        self.fields["reason"] = reason

    def submit(self, origin: Origin) -> Json:
        params = {name: self._value(name) for name in self.fields if self._is_sent(name)}
        if not (key := params.pop("key")):
            raise Refused("This form is out of date. Send it again.")
        if not (reason := terms.REASON.parse("reason", params.pop("reason")).strip()):
            raise Refused("Give a reason. It is kept in the history.")
        for name, value in params.items():
            # The command would read a blank as "leave it alone", and say that all is done.
            if self.command.fields[name].parse(name, value) is None:
                raise Refused(f"{self[name].label} cannot be empty.")
        if "reason" in self.command.fields:
            params["reason"] = reason
        # On the origin, so that every event of the correction has it.
        return perform(self.name, params, origin._replace(message={"reason": reason}), key)

    def offer_again(self, **values: object) -> None:
        """After a refusal, with all that was typed and a key that is surely unused."""
        assert isinstance(self.data, QueryDict)
        values.pop("seen", None)  # or a second try would act on a chat that was never shown
        for name, value in {"key": uuid.uuid4().hex, **values}.items():
            self.data[name] = str(value)

    def _is_sent(self, name: str) -> bool:
        """What was left alone is not sent, so it cannot undo another's change."""
        return self.fields[name].required or name in self.changed_data

    def _value(self, name: str) -> Any:
        value = self[name].data
        return value if isinstance(value, bool) else (value or "").replace("\r\n", "\n")


def _control(field: Field, first: Any) -> forms.Field:
    options = {
        "help_text": field.help,
        "required": field.required,
        "initial": field.default if first is None else first,
        "show_hidden_initial": first is not None,
    }
    if field.schema["type"] == "boolean":
        return forms.BooleanField(**options)
    if choices := field.schema.get("enum"):
        return forms.ChoiceField(choices=[(choice, choice) for choice in choices], **options)
    is_long = field.schema.get("maxLength", 0) > TITLE_LIMIT
    return forms.CharField(widget=forms.Textarea if is_long else None, strip=False, **options)
