import inspect

from fleet.worker.verbs import HANDLERS
from ledger.wire.worker_verbs import VERBS


def test_each_verb_has_a_handler_that_takes_exactly_its_fields():
    taken = {name: set(inspect.signature(each).parameters) for name, each in HANDLERS.items()}
    assert taken == {name: {"caller", *verb.fields} for name, verb in VERBS.items()}
