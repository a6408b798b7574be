import random
from collections import Counter

import pytest

from fleet.queue.rules import (
    Asker,
    Ending,
    Facts,
    Limits,
    Place,
    Request,
    Seat,
    Wait,
    Worker,
    decide,
    numbers,
    repeated_failures,
)

SHOP = Place("office", "shop", "/shop", changes=True)
READING = SHOP._replace(changes=False)
ON_MINI = SHOP._replace(host="mini")
LIMITED = Wait("rate_limit", "Later.")


def request(todo_id, place=SHOP, vendor="claude", **more):
    return Request(todo_id, (Seat(place, (vendor,)),), **more)


def test_a_checkout_has_one_changing_worker_and_any_number_that_read():
    decision = decide(Facts([request(1), request(2), request(3, READING), request(4, ON_MINI)]))
    assert list(decision.start) == [1, 3, 4]
    assert decision.waits[2].text == (
        "Waits for a place in the checkout of shop on office (limit 1), behind #1."
    )


@pytest.mark.parametrize(
    ("first", "facts", "cause"),
    [
        (request(1, paused=True), {}, "paused"),
        (request(1, blockers={9: "coming"}), {}, "predecessors"),
        (request(1, blockers={8: "coming", 9: "dropped"}), {}, "held"),
        (request(1, ON_MINI), {"hosts_away": {"mini"}}, "host"),
        (request(1, vendor="codex"), {"vendors_held": {"codex": LIMITED}}, "rate_limit"),
    ],
)
def test_an_entry_that_cannot_start_keeps_no_place_from_the_next(first, facts, cause):
    limits = Limits(projects={"shop": 1})
    decision = decide(Facts([first, request(2)], limits=limits, **facts))
    assert (list(decision.start), decision.waits[1].cause) == ([2], cause)


def test_an_answered_worker_goes_before_every_entry_and_keeps_its_share_of_the_host():
    waiting = [request(3, READING), request(4, READING)]
    answered = [Asker(1, SHOP, answered=True)]
    decision = decide(Facts(waiting, [Worker(2, SHOP)], answered, Limits({"office": 3})))
    assert (decision.come_back, list(decision.start)) == ([], [3])
    decision = decide(Facts([request(3)], [], answered, paused=True))
    assert (decision.come_back, decision.start) == ([1], {})


@pytest.mark.parametrize("how", [{"stirring": True}, {"answered": True, "from_queue": False}])
def test_a_worker_that_limits_do_not_hold_is_counted_again_at_once(how):
    askers = [Asker(5, SHOP, answered=True), Asker(1, SHOP, **how)]
    assert decide(Facts([], [], askers)).come_back == [1]
    assert decide(Facts([], [Worker(2, SHOP)], askers)).come_back == [1]


@pytest.mark.parametrize("seed", range(40))
def test_nothing_starts_over_a_limit_and_nothing_that_fits_is_left_waiting(seed):
    pick = random.Random(seed)

    def place():
        project = pick.choice("ab")
        return Place(pick.choice("xy"), project, f"/{project}", pick.random() < 0.6)

    places = {todo_id: place() for todo_id in range(14)}
    limits = Limits(
        {host: pick.randint(0, 4) for host in "xy"},
        {project: pick.randint(0, 5) for project in "ab"},
        {project: pick.randint(1, 2) for project in "ab"},
    )
    running = range(pick.randint(0, 4))
    facts = Facts(
        [request(todo_id, places[todo_id]) for todo_id in range(4, 14)],
        [Worker(todo_id, places[todo_id]) for todo_id in running],
        limits=limits,
    )

    def fits(todo_id, others):
        mine, all_ = places[todo_id], [places[each] for each in {*others, todo_id}]
        return (
            Counter(each.host for each in all_)[mine.host] <= limits.hosts[mine.host]
            and Counter(each.project for each in all_)[mine.project]
            <= limits.projects[mine.project]
            and not (mine.changes and all_.count(mine) > limits.checkouts[mine.project])
        )

    decision = decide(facts)
    assert all(fits(todo_id, [*running, *decision.start]) for todo_id in decision.start)
    for todo_id in set(range(4, 14)) - set(decision.start):
        assert not fits(todo_id, [*running, *(each for each in decision.start if each < todo_id)])


@pytest.mark.parametrize(
    ("story", "failed"),
    [
        ("claude- codex- claude-", [0, 1, 2]),
        ("claude- claude- claude+ claude-", []),
        ("codex- claude+ codex- claude+ codex-", [0, 2, 4]),
    ],
)
def test_failures_in_a_row_of_all_or_of_one_vendor_on_a_host(story, failed):
    endings = [Ending(n, "office", e[:-1], e[-1] == "-") for n, e in enumerate(story.split())]
    assert repeated_failures(endings) == failed


def test_many_numbers_are_cut_short():
    assert [numbers([3]), numbers([3, 1, 2])] == ["#3", "#1, #2 and #3"]
    assert numbers(range(1, 101)).endswith("#7, #8 and 92 more")


@pytest.mark.parametrize("seed", range(40))
def test_with_several_seats_an_entry_waits_only_if_none_is_open_and_never_shares_one(seed):
    pick = random.Random(seed)
    places = [Place(host, "shop", folder, True) for host in "xyz" for folder in ("/a", "/b")]
    seats = [Seat(p, pick.choice([("claude",), ("codex",), ("claude", "codex")])) for p in places]
    kinds = [tuple(pick.sample(seats, pick.randint(1, 4))) for _ in range(3)]
    requests = [
        Request(n, own := pick.choice(kinds), obstacles={own[0].place: LIMITED} if n % 3 else {})
        for n in range(10)
    ]
    away, held = frozenset(pick.sample("xyz", pick.randint(0, 1))), {"claude": LIMITED}

    decision, taken = decide(Facts(requests, hosts_away=away, vendors_held=held)), set()

    for each in requests:
        usable = {p for p, vendors in each.seats if "codex" in vendors and p.host not in away}
        usable -= {*taken, *each.obstacles}
        if choice := decision.start.get(each.todo_id):
            assert (choice.place in usable, choice.vendor) == (True, "codex")
            taken.add(choice.place)
        else:
            assert not usable
