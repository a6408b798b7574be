"""Timing calls in turns, so that whatever else the machine does slows them all alike."""

import http.client
import json
import random
import statistics
import subprocess
import time


def race(calls, rounds, warm_up=3):
    """The median milliseconds of each call, which is given the number of the round.

    Each round has another order, since a call is slower after one that has emptied the caches.
    """
    times, chance = {name: [] for name in calls}, random.Random(0)
    for number in range(warm_up + rounds):
        for name, call in chance.sample([*calls.items()], len(calls)):
            began = time.perf_counter()
            call(number)
            times[name].append(1000 * (time.perf_counter() - began))
    return {name: statistics.median(each[warm_up:]) for name, each in times.items()}


def fetch(url, path, body=None, headers=None):
    """On a new connection, as a command's call would be. A POST if there is a body."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)
    try:
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **(headers or {})}
        connection.request("POST" if content else "GET", path, content, headers)
        response = connection.getresponse()
        answer = response.read()
    finally:
        connection.close()
    assert response.status in (200, 201), f"{path}: {response.status} {answer[:300]!r}"
    return answer


def run(command, env):
    ran = subprocess.run([*map(str, command)], env=env, capture_output=True, input=b"")
    assert ran.returncode == 0, (command, ran.stdout[-300:], ran.stderr[-300:])
    return ran.stdout


def table(heading, columns, rows):
    """Each row is a name and its cells."""
    print(f"\n{heading:<34}" + "".join(f"{column:>13}" for column in columns))
    for name, *cells in rows:
        shown = (f"{cell:,.1f}" if isinstance(cell, float) else cell for cell in cells)
        print(f"  {name:<32}" + "".join(f"{cell:>13}" for cell in shown), flush=True)


def verdict(what, figure, *, least=None, most=None, unit=""):
    met = figure >= least if most is None else figure <= most
    target = f"at least {least:.3g}" if most is None else f"at most {most:.3g}"
    print(f"  {'met' if met else 'MISSED':<7}{what}: {figure:.2f}{unit} ({target})", flush=True)
