"""A worker's terminal as its owner uses it: on a phone's page, with `coop attach`, or bare."""

import contextlib
import json
import subprocess
import time

import psutil
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.support.claude import model as claude
from tests.support.codex import model as codex
from tests.support.codex.terminal import Terminal
from tests.support.processes import processes_under, until
from tests.support.workers import sh

COLOURS = [{"label": "Green", "description": "Calm"}, {"label": "Red", "description": "Loud"}]
QUESTION = {"question": "Which?", "header": "Colour", "options": COLOURS}
PERMISSION = {
    "claude": sh("curl --version > ../claude-was-allowed"),
    "codex": codex.shell("touch ../codex-was-allowed", escalate="May I leave the sandbox?"),
}
CHOICE = {
    "claude": claude.Call("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]}),
    "codex": codex.Call(
        "request_user_input", {"questions": [{**QUESTION, "id": "q"}]}, direct=True
    ),
}


def started(world, vendor, *steps, host="laptop"):
    todo = world.add()
    world.crew.script(todo, *steps)
    world.run(todo, vendor=vendor, host=host)
    return todo


def until_reading(world, todo, activity):
    def reads(shown):
        return shown["session"] and shown["session"]["runtime"]["activity"] == activity

    return world.until(todo, f"#{todo} to read {activity}", reads)


def coop_attach(world, todo):
    server = world.server
    return Terminal(server.env, server.home, *server.program, "attach", str(todo))


@contextlib.contextmanager
def following(world, todo):
    command = [*world.server.program, "tail", str(todo), "--follow", "--json"]
    with subprocess.Popen(command, env=world.server.env, stdout=subprocess.PIPE) as tail:
        try:
            yield tail
        finally:
            tail.kill()


def terminal_socket(server, todo, query="", **headers):
    address = f"{server.url.replace('http', 'ws')}/live/terminal/{todo}{query}"
    return connect(address, additional_headers=headers, proxy=None)


def ending_of(socket):
    while not isinstance(message := socket.recv(60), str):
        pass
    return json.loads(message)


def attach_processes(machine):
    found = []
    for process in processes_under(machine.home):
        with contextlib.suppress(psutil.Error):
            if {"attach", "resume"} & {*" ".join(process.cmdline()).split()[1:3]}:
                found.append(process)
    return found


def shows(page, words):
    expect(page.locator(".xterm-rows")).to_contain_text(words)


def tap_until(page, key, has_worked):
    """Both vendors discard keys in a dialog's first moments, so a person taps again."""
    tapped_at = 0

    def probe():
        nonlocal tapped_at
        if not (worked := has_worked()) and time.monotonic() - tapped_at > 3:
            page.get_by_role("button", name=key, exact=True).tap()
            tapped_at = time.monotonic()
        return worked

    until(f"{key} to take effect", probe)
