"""Unfinished work that is set aside, so that its checkout can go to the next todo."""

from typing import Any

from ledger import clock
from ledger.commands.core import COOP, command, record, update
from ledger.models import Dispatch, Shelf, Standby

State = Shelf.State


@command
def expect(dispatch: Dispatch) -> None:
    shelf = Shelf.objects.create(dispatch=dispatch, created_at=clock.now())
    record(COOP, "due", shelf, todo_id=dispatch.todo_id)


def expect_after_ending(dispatch: Dispatch) -> None:
    """Unless its work has already left the checkout."""
    on_its_way_back = dispatch.shelves.filter(state=State.RETURNING).exists()
    gave_up_its_place = Standby.objects.filter(dispatch=dispatch).exists() and not on_its_way_back
    if dispatch.coop_sets_aside and not gave_up_its_place:
        expect(dispatch)


def call_back(dispatch: Dispatch) -> bool:
    """Whether its todo has work on a shelf in its checkout, which is now on its way back."""
    kept = Shelf.objects.filter(
        state=State.KEPT,
        dispatch__todo=dispatch.todo_id,
        dispatch__session__host=dispatch.session.host_id,
        dispatch__folder=dispatch.folder,
    )
    if shelf := dispatch.changes and kept.order_by("id").last():
        move(shelf, State.RETURNING, returns_to=dispatch)
    return bool(shelf)


@command
def move(shelf: Shelf, state: State, **values: Any) -> None:
    update(shelf, state=state.value, **values)
    record(COOP, state.value, shelf, todo_id=shelf.dispatch.todo_id)
