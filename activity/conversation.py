"""What a todo's worker has said and done, read from its host when asked for, and kept nowhere."""

from typing import TypedDict

from fleet.git.holdings import CONCEALED, Holdings, look
from fleet.git.scripts import shell
from fleet.links.link import Link
from fleet.reach import TROUBLE, link_for
from fleet.vendors import vendor_named
from fleet.vendors.conversation import Kind, Outcome, Part
from ledger.models import Dispatch, Session, Todo
from ledger.queries.standing import facts_of, former_chats
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt, mask
from ledger.wire.refusals import Busy, NotFound

WORDS, OUTPUT_START, OUTPUT_END = 4000, 300, 900
MOST_FILES = 200


class ConversationPart(TypedDict):
    id: str
    kind: Kind
    words: str
    tool: str | None
    outcome: Outcome | None
    output: str | None


class Conversation(TypedDict):
    session_id: int
    vendor: str
    host: str
    live: bool  # the chat has the todo, or is being offered it
    parts: list[ConversationPart]  # oldest first
    earlier: str | None  # the `before` of the stretch that leads up to these
    files: list[str] | None  # changed in the checkout since the worker accepted, while it works


def conversation_of(todo: Todo, before: str = "", files: bool = True) -> Conversation:
    facts = facts_of([todo])[todo.pk]
    session = facts.session or _last_chat(todo)
    binding = facts.dispatch if files and facts.dispatch and facts.dispatch.holds else None
    try:
        link = link_for(session.host)
        stretch = vendor_named(session.vendor).conversation(link, session.native_id, before)
        changed = _changed_files(link, binding) if binding else None
    except TROUBLE as error:
        cause = excerpt(str(error))
        raise Busy(f"The conversation cannot be read on {session.host}. {cause}") from None
    return {
        "session_id": session.pk,
        "vendor": session.vendor,
        "host": session.host.name,
        "live": bool(facts.session),
        "parts": [_shown(part, session.folder) for part in stretch.parts],
        "earlier": stretch.earlier or None,
        "files": changed,
    }


def _last_chat(todo: Todo) -> Session:
    if not (former := former_chats(todo.pk)):
        raise NotFound(f"No chat has had #{todo.pk} yet, so there is no conversation.")
    return former[0].session


def _shown(part: Part, folder: str) -> ConversationPart:
    words = part.words
    if part.kind == "called" and folder:  # on a phone the checkout's path would fill the line
        words = "\n".join(line.removeprefix(f"{folder}/") for line in words.split("\n"))
    output = mask(storable(part.output)).strip()
    if len(output) > OUTPUT_START + OUTPUT_END:
        output = f"{output[:OUTPUT_START]}\n…\n{output[-OUTPUT_END:]}"
    return {
        "id": storable(part.id),
        "kind": part.kind,
        "words": excerpt(storable(words), WORDS),
        "tool": storable(part.tool) or None,
        "outcome": part.outcome,
        "output": output or None,
    }


def _changed_files(link: Link, binding: Dispatch) -> list[str] | None:
    """Committed or not. None where git cannot say."""
    before = Holdings.of(binding)
    try:
        now = look(link, binding.folder)
        committed = _committed(link, before, now) if now.head != before.head else []
    except OSError:
        return None
    touched = [
        path
        for path, state in now.dirty.items()
        if state[len(CONCEALED) :] != before.dirty.get(path, "")[len(CONCEALED) :]
    ]
    return sorted({*map(mask, touched + committed)})[:MOST_FILES] if now.top else None


def _committed(link: Link, before: Holdings, now: Holdings) -> list[str]:
    """Commits from before the acceptance came by a pull."""
    log = 'git log --format= --name-only -z --no-renames --max-count=200 "$@" --'
    since = [f"--max-age={before.at}", now.head, *([f"^{before.head}"] if before.head else [])]
    [names] = shell(link, now.top, [log], *since)
    return list(filter(None, storable(names.replace("\0", "\n")).split("\n")))
