import pytest

from fleet.launch.launches import launch_of
from ledger.models import Assignment
from ledger.wire.facade import ACTIONS, parse_request
from ledger.wire.fields import normalise
from ledger.wire.run_options import RUN_OPTIONS, RunOptions
from tests.support import queue
from tests.support.ledger import a_plan, a_todo, accepted

UNUSUAL = RunOptions(
    vendor="codex",
    changes=False,
    effort="low",
    model="gpt-5.5",
    plan=True,
    max_minutes=30,
    max_tokens=5000,
)


def test_the_options_that_are_tried_here_all_differ_from_the_defaults():
    assert [mine for mine, usual in zip(UNUSUAL, RunOptions(), strict=True) if mine == usual] == []


def test_options_that_were_stored_can_be_asked_for_again():
    assert RunOptions(**normalise(RUN_OPTIONS, RunOptions()._asdict(), "run")) == RunOptions()


def test_an_assistant_gets_no_option_unasked():
    assert RUN_OPTIONS.keys() & ACTIONS["run"].fields == {"vendor", "changes", "effort", "model"}


@pytest.mark.django_db
@pytest.mark.parametrize("way", ["run", "handover", "queue.add"])
def test_every_option_reaches_the_launch(api, way):
    a_plan()
    todo = accepted().todo if way == "handover" else a_todo()
    which = {"ids": [todo.pk]} if way == "queue.add" else {"id": todo.pk}

    assert api.command(way, **which, project="shop", **UNUSUAL._asdict()).status_code == 200
    queue.set_reachable()  # only now, or a handover would call the host
    queue.beat()

    assert launch_of(Assignment.objects.get(state="prepared")).options == UNUSUAL


@pytest.mark.django_db
def test_an_entry_that_is_tried_again_keeps_its_options():
    queue.set_reachable()
    todo = queue.queued(**UNUSUAL._asdict())
    queue.beat()
    queue.set_reachable(reachable=False)
    queue.fail(todo)
    queue.beat()
    queue.set_reachable()
    queue.beat()

    assert [each.options for each in todo.assignments.all()] == [UNUSUAL, UNUSUAL]


@pytest.mark.parametrize(
    ("action", "params", "digest"),
    [
        (
            "run",
            {"id": 12, "project": "Shop"},
            "de683f2a505ef341752c1c26ce22f9a2114b8f3c68e396a8b2074e94e76c1af1",
        ),
        (
            "run",
            {"id": "#12", "project": ":none", "host": "Mini"}
            | {"vendor": "Codex", "effort": "max", "changes": False},
            "d0788df9e00754e15f8fd877304aea051d3944c0c622437bfb9561ce232b79ea",
        ),
        (
            "add",
            {"title": "탭 고치기"},
            "984413461535ebd3fdc5743e08c74417d61861aaaf0a2ac4260339456f847a55",
        ),
    ],
)
def test_a_request_keeps_the_key_that_version_0_2_0_gave_it(action, params, digest):
    source = {"surface": "pippa", "conversation_id": "c-1", "message_id": 7, "actor": "Pippa"}
    request = parse_request({"action": action, "params": params, "source": source})
    assert request.key == f"control:{digest}"
