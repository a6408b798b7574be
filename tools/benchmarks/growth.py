"""Every door and kind of search, as the ledger grows."""

from contextlib import ExitStack
from itertools import product
from types import SimpleNamespace

from tests.support.claude.records import TURN_END, Captured, prompt, said
from tests.support.telegram import Telegram
from tools.benchmarks import texts
from tools.benchmarks.callers import Command, Facade, Mcp, OperatorApi, Phone, Worker
from tools.benchmarks.timing import race, table, verdict

SIZES = (1_000, 10_000, 100_000)
COLUMNS = (*(f"{size:,}" for size in SIZES), "growth")
MOST_GROWTH, MOST_SEARCH_MS = 1.5, 25
ROUNDS = 21
BASICS = ("add", "list", "show", "search")
READS = ("inbox", "queue", "review", "usage", "events", "todos?ready=true", "todos?status=done")
WORDS = {
    "rare": texts.RARE,
    "common": texts.COMMON,
    "absent": "zeppelin",
    "absent, of common parts": "thetionfor",
    "one letter": "e",
    "one letter, absent": "ø",
    "Korean, rare": texts.RARE_KOREAN,
    "Korean, common": texts.COMMON_KOREAN,
    "Korean, absent": "뷁쀍",
    "common words, never together": f"{texts.COMMON} {texts.COMMON_KOREAN}",
}
STATUSES = ("active", "open", "taken", "done")


def search(ledgers):
    with ExitStack() as running:
        doors = [Facade(running.enter_context(ledgers.serving(size))) for size in SIZES]
        rows = [(kind, *_slowest_search(doors, words)) for kind, words in WORDS.items()]
    table("Search, slowest status and scope", COLUMNS[:-1], rows)
    verdict("the slowest search", max(row[-1] for row in rows), most=MOST_SEARCH_MS, unit=" ms")


def _slowest_search(doors, words):
    filters = product(STATUSES, (None, texts.SCOPES[0], texts.SCOPES[-1]))
    asked = [{"q": words, "status": status, "scope": scope} for status, scope in filters]
    medians = [
        _medians(doors, lambda door, _, p=params: door.send("list", p), 5) for params in asked
    ]
    return map(max, zip(*medians, strict=True))


def doors(ledgers):
    with ExitStack() as running:
        phones = [running.enter_context(Telegram()) for _ in SIZES]
        servers = [
            running.enter_context(ledgers.serving(size, **phone.settings))
            for size, phone in zip(SIZES, phones, strict=True)
        ]
        chats = [_open_a_chat(server) for server in servers]
        rows = [*_door_rows(running, servers, phones, chats, ledgers.questions)]
    table("Doors, median ms", COLUMNS, rows)
    judge_growth("add, list or show", [row for row in rows if row[0].split()[-1] in BASICS[:3]])


def _door_rows(running, servers, phones, chats, questions):
    def rows(door, callers, actions, rounds=ROUNDS):
        for action in actions:
            call = getattr(type(callers[0]), action)
            name = f"{door} {action}"
            yield timed_row(name, callers, lambda c, n, f=call: f(c, questions[n]), rounds)

    apis, commands = [*map(OperatorApi, servers)], [*map(Command, servers)]
    yield from rows("facade", [*map(Facade, servers)], (*BASICS, "reply", "options"))
    yield from rows("API", apis, (*BASICS, "edit"))
    for path in READS:
        yield timed_row(f"API {path}", apis, lambda api, _, path=path: api.get(path))
    yield from rows("coop", commands, (*BASICS, "inbox"))
    yield from rows("MCP", [running.enter_context(Mcp(server)) for server in servers], BASICS)
    yield from rows("Telegram", [*map(Phone, servers, phones)], BASICS)
    workers = [*map(Worker, servers, chats)]
    yield from rows("todo", workers, ("list", "take", "show", "note", "add", "done"), 9)
    yield timed_row("coop backup", commands, Command.backup, 1, warm_up=0)


def _open_a_chat(server):
    """The records of a chat that this process stands in for, as the parent of its tools."""
    host = SimpleNamespace(facts=SimpleNamespace(homes={"claude": server.home / ".claude"}))
    chat = Captured(host, "hand-opened-idle")
    chat.append(1, prompt("Look after the ledger."), said("I will."), TURN_END)
    return chat.id


def _medians(callers, call, rounds, **options):
    turns = {each: lambda number, each=each: call(each, number) for each in callers}
    return list(race(turns, rounds, **options).values())


def timed_row(name, callers, call, rounds=ROUNDS, **options):
    medians = _medians(callers, call, rounds, **options)
    return name, *medians, f"{medians[-1] / medians[0]:.2f}×"


def judge_growth(what, rows):
    growth, name = max((row[-2] / row[1], row[0]) for row in rows)
    verdict(f"the {what} that grows most, {name}", growth, most=MOST_GROWTH, unit="×")
