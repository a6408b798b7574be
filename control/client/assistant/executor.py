"""The one executor, whichever model made the call."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from control.client.assistant.client import Client
from control.client.assistant.declaration import ARGUMENTS
from control.client.assistant.gate import (
    HOUSEHOLD,
    ConversationStore,
    Household,
    Turn,
    source_context,
)
from control.client.assistant.results import for_model
from control.client.transport import NotConfirmed, NotSent
from ledger.wire.facade import ACTIONS
from ledger.wire.fields import Json, normalise, quoted
from ledger.wire.refusals import Forbidden, Refused


class Result(NamedTuple):
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Executor:
    store: ConversationStore
    actors: Mapping[str, str]  # the caller's registry: for each model, the name that it acts under
    client: Client = field(default_factory=Client)
    household: Household = HOUSEHOLD

    def execute(self, arguments: Json | str, turn: Turn) -> Result:
        """Takes the model's arguments as an object or as JSON text. A failure is a result too."""
        try:
            source = source_context(self.store, turn, self.household)
            return Result(self._call(_checked(arguments), {**source, "actor": self._actor(turn)}))
        except (Refused, NotConfirmed) as failure:
            return Result(str(failure), is_error=True)
        except NotSent as failure:
            return Result(f"{failure} Nothing was changed.", is_error=True)

    def _actor(self, turn: Turn) -> str:
        if turn.model not in self.actors:
            raise Forbidden(f"The model {quoted(turn.model)} is not in the registry of actors.")
        return self.actors[turn.model]

    def _call(self, arguments: Json, source: Json) -> str:
        answer = self.client.call(arguments["action"], arguments["params"], source)
        if ACTIONS[arguments["action"]].writes:
            return for_model(answer, pageable=False)
        return for_model(answer, arguments["page"])


def _checked(arguments: Json | str) -> Json:
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError) as error:
        raise Refused(f"The arguments are not valid JSON: {error}") from None
    return normalise(ARGUMENTS, given, "The coop tool")
