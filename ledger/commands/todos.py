"""Writing todos, and replying to them."""

from collections.abc import Collection
from typing import Any

from ledger import clock
from ledger.commands import messages, order, standbys
from ledger.commands.bindings import restart_obligation
from ledger.commands.core import Origin, command, record, update
from ledger.commands.inserts import insert
from ledger.commands.invitations import offer
from ledger.commands.places import scope_for
from ledger.commands.threads import renew_search_text, write_entry
from ledger.models import Dispatch, Entry, Message, Project, Todo
from ledger.queries.lookups import in_use, live_dispatch, todo_numbered
from ledger.queries.questions import open_questions, questions_of
from ledger.queries.queue import on_standby, queue_has_workers
from ledger.search.text import search_text
from ledger.wire.refusals import Conflict, NotFound
from ledger.wire.terms import DEFAULT_SCOPE, PRIORITIES


@command
def add(
    origin: Origin,
    title: str,
    body: str = "",
    scope: str = DEFAULT_SCOPE,
    priority: str = "normal",
    project: str | None = None,
    after: Collection[int] = (),
) -> Todo:
    todo = Todo(
        scope=scope_for(origin, scope),
        project=in_use(Project, project) if project else None,
        title=title,
        body=body,
        search_text=search_text(title, body),
        priority=PRIORITIES.index(priority),
        created_at=clock.now(),
        source=origin.source,
    )
    record(origin, "added", insert(todo))
    if after:
        order.reorder(origin, todo, after)
    return todo


@command
def edit(
    origin: Origin,
    todo_id: int,
    revision: int | None = None,
    title: str | None = None,
    body: str | None = None,
    scope: str | None = None,
    priority: str | None = None,
    project: str | None = None,
    reason: str = "",
    after: Collection[int] = (),
    not_after: Collection[int] = (),
) -> Todo:
    """`revision` is the one that the editor started from. A project of "" clears it."""
    todo = todo_numbered(todo_id)
    wanted: dict[str, Any] = {"title": title, "body": body}
    if scope:
        wanted["scope"] = scope_for(origin, scope)
    if priority:
        wanted["priority"] = PRIORITIES.index(priority)
    wanted = {name: value for name, value in wanted.items() if value is not None}
    if project is not None:
        wanted["project"] = in_use(Project, project) if project else None
    changed = {name: value for name, value in wanted.items() if value != getattr(todo, name)}
    rewritten = "title" in changed or "body" in changed
    if rewritten and revision not in (None, todo.revision):
        raise _edit_conflict(todo, changed)
    if after or not_after:
        order.reorder(origin, todo, after, not_after)
    if changed:
        before = {name: _shown(todo, name) for name in changed}
        update(todo, **changed)
        record(origin, "edited", todo, before=before, **({"reason": reason} if reason else {}))
    if rewritten:
        update(todo, revision=todo.revision + 1)
        renew_search_text(todo)
        if (dispatch := live_dispatch(todo.pk)) and dispatch.holds:
            messages.tell(dispatch, Message.Kind.EDIT, revision=todo.revision)
    return todo


def _shown(todo: Todo, name: str) -> str:
    return todo.priority_name if name == "priority" else str(getattr(todo, name) or "")


def _edit_conflict(todo: Todo, changed: dict[str, Any]) -> Conflict:
    current = {"title": todo.title, "body": todo.body}
    return Conflict(
        f"#{todo.pk} has changed since you read it, and is now at revision {todo.revision}. "
        "Nothing was saved. Compare the two texts, and edit again from that revision.",
        revision=todo.revision,
        current=current,
        yours={name: changed.get(name, text) for name, text in current.items()},
    )


@command
def reply(
    origin: Origin, todo_id: int, body: str, question: int | None = None
) -> tuple[Entry, Message | None]:
    """Gives the message to the recorded worker, or None if the reply is only recorded.

    It answers every open question, unless it names one.
    """
    todo = todo_numbered(todo_id)
    if question:
        _require_asker(todo, question)
    update(todo, revision=todo.revision + 1)
    entry, _ = write_entry(origin, todo, Entry.Type.REPLY, body, answers=question)
    dispatch = live_dispatch(todo.pk) or _invite_back(origin, todo)
    if not dispatch or (dispatch.assignment and not dispatch.holds):
        return entry, None
    if dispatch.question_id and (unanswered := open_questions(dispatch).last()):
        update(dispatch, question=unanswered)
    elif dispatch.question_id and not on_standby().filter(pk=dispatch.pk).exists():
        update(dispatch, question=None)
        restart_obligation(dispatch)
    kind = Message.Kind.REPLY if dispatch.holds else Message.Kind.INVITATION
    return entry, messages.tell(dispatch, kind, entry=entry, revision=todo.revision)


def _require_asker(todo: Todo, question: int) -> None:
    """It may have had an answer already, but a second one must not reach another chat."""
    if not todo.thread.filter(pk=question, type=Entry.Type.QUESTION).exists():
        raise NotFound(f"#{todo.pk} has no question {question}. The inbox gives each question_id.")
    newest = todo.dispatches.order_by("id").last()
    if newest and not questions_of(newest).filter(pk=question).exists():
        raise Conflict(
            f"The chat that asked this no longer has #{todo.pk}, so nothing was sent. "
            "Look at the todo, and reply there."
        )


def _invite_back(origin: Origin, todo: Todo) -> Dispatch | None:
    last = todo.closed_by
    if not (last and last.session.can_be_reached):
        return None
    dispatch = offer(origin, todo, last.session, last.project, last.folder, last.changes)
    # The queue says when there is a place, so its limits hold and a branch has its checkout alone.
    if last.pull_request_id or queue_has_workers():
        standbys.stand_by(Dispatch.objects.filter(pk=dispatch.pk))
    return dispatch
