"""From an empty or a used home to a running Coop."""

import gc
import importlib
import json
import logging
import multiprocessing
import os
import socket
import sys
from pathlib import Path

from django.conf import settings
from django.urls import get_resolver

from control.client.home import TOKEN_FILES
from coopsite import home
from coopsite.boot import set_up_django
from coopsite.serve import children, listeners
from coopsite.serve.logs import LOG_FILE, Log
from coopsite.serve.supervisor import Part, Supervisor
from fleet.host.ownership import lasting_id


def serve(bind: str, port: int, as_json: bool) -> None:
    multiprocessing.current_process().name = "supervisor"
    forks = children.choose_start_method() == "fork"
    logging.basicConfig()  # django-q2 takes the terminal for itself if it finds no handler
    if forks:
        gc.disable()  # it would leave holes in the heap, and to fill one a part copies its page
    with home.held() as folder:
        set_up_django()
        log = Log(folder, settings.COOP)
        sockets = listeners.listen(bind, port)
        _open_ledger(folder)
        parts = _parts(sockets, bind)
        if forks:
            _load_once(parts)
        url = f"http://{listeners.LOOPBACK}:{sockets[0].getsockname()[1]}"
        server = {"url": url, "pid": os.getpid()}
        welcome = json.dumps(server) if as_json else _welcome(url, sockets[0])
        supervisor = Supervisor(parts, log)
        with home.published(server):
            supervisor.run(on_ready=lambda: print(welcome, flush=True))


def _open_ledger(folder: Path) -> None:
    from control.api import tokens
    from coopsite.storage import backups, postgres

    postgres.refuse_to_strand_sqlite()
    backups.refuse_lost_ledger()
    backups.migrate_safely()
    lasting_id(str(backups.owner_file()))
    for role, file in TOKEN_FILES.items():
        tokens.adopt(role, role, (folder / file).read_text().strip())


def _parts(sockets: list[socket.socket], bind: str) -> list[Part]:
    webs = _numbered("web", settings.COOP.web_processes)
    clusters = _numbered("cluster", settings.COOP.task_clusters)
    return [
        *(Part(name, "coopsite.serve.web.run", (sockets, bind)) for name in webs),
        *(Part(name, "coopsite.serve.cluster.run") for name in clusters),
        Part("heartbeat", "coopsite.heartbeat.run"),
    ]


def _numbered(name: str, count: int) -> list[str]:
    return [name, *(f"{name}-{number}" for number in range(2, count + 1))]


def _load_once(parts: list[Part]) -> None:
    """Forked parts share what is loaded here, as long as the collector leaves it alone."""
    for part in parts:
        importlib.import_module(part.function.rpartition(".")[0])
    get_resolver().reverse_dict  # noqa: B018
    gc.freeze()
    gc.enable()


def _welcome(url: str, listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    if not listeners.is_everywhere(address):
        url = f"http://{listeners.as_host(address)}:{port}"
    url = settings.COOP.public_url or url
    lines = [f"Coop is running at {url}", f"Its log is {home.folder() / LOG_FILE}"]
    if sys.stdout.isatty():
        from control.signin import links

        lines.append(f"Sign in within {links.MINUTES} minutes: {links.new_link(url)}")
        lines.append("Ctrl-C stops Coop. Workers carry on.")
    return "\n".join(lines)
