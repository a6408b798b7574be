"""Processes that never outlive the one that started them."""

import multiprocessing
import os
import signal
import sys
import threading
from importlib import import_module
from multiprocessing.process import BaseProcess

from django.db import connections
from django.utils.module_loading import import_string

from coopsite.boot import set_up_django
from coopsite.serve import logs

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def choose_start_method() -> str:
    """Forked processes share memory, but macOS's system libraries do not survive a fork."""
    if multiprocessing.get_start_method(allow_none=True) is None:
        multiprocessing.set_start_method("fork" if sys.platform == "linux" else "spawn")
    return multiprocessing.get_start_method()


def start(name: str, function: str, *arguments: object, output: object = None) -> BaseProcess:
    """`function` is a dotted path, since a spawned process must set Django up before importing."""
    connections.close_all()
    process = multiprocessing.Process(target=_run, name=name, args=(function, arguments, output))
    # A signal that came before the child has dropped its parent's handlers would run them there.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return process


def _run(function: str, arguments: tuple[object, ...], output: logs.Pipe | None) -> None:
    os.setsid()  # Ctrl-C is for the supervisor, which stops the parts in order
    signal.set_wakeup_fd(-1)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logs.write_to(output)
    set_up_django()
    import_module("coopsite.heartbeat")  # its duties declare which commits wake it
    import_string(function)(*arguments)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
