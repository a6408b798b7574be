"""Keeps the parts running, and stops them."""

import logging
import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from coopsite.serve import children
from coopsite.serve.liveness import Liveness
from coopsite.serve.logs import Log

logger = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 30
STEADY_SECONDS = 10
HUNG_SECONDS = 180
LOOK_SECONDS = 5
STOP_SECONDS = 4


@dataclass
class Part:
    """`function` is called in a process of its own with the name, the liveness and `arguments`."""

    name: str
    function: str
    arguments: tuple[object, ...] = ()
    process: BaseProcess | None = None
    starts_at: float = 0
    pause: float = 0

    def rest(self, now: float) -> None:
        """Each early death doubles the pause before the next start."""
        doubled = 0 if now - self.starts_at > STEADY_SECONDS else self.pause * 2
        self.pause = min(max(doubled, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
        self.process, self.starts_at = None, now + self.pause


class Supervisor:
    def __init__(self, parts: list[Part], log: Log) -> None:
        self._parts = parts
        self._log = log
        self._pulses = Liveness([part.name for part in parts])
        self._stopping = False
        self._signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake)
        for number in children.STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._ask_to_stop)

    def _ask_to_stop(self, *_: object) -> None:
        self._stopping = True

    def run(self, on_ready: Callable[[], None]) -> None:
        try:
            while not self._stopping and not all(self._pulses.running().values()):
                self._tend(0.02)
            if not self._stopping:
                on_ready()
            while not self._stopping:
                self._tend(LOOK_SECONDS)
        finally:
            # The last part is the heartbeat, whose links the others need to finish their work.
            self._stop(self._parts[:-1])
            self._stop(self._parts[-1:])

    def _tend(self, seconds: float) -> None:
        for part in self._parts:
            self._keep_running(part, time.monotonic())
        pauses = [part.starts_at - time.monotonic() for part in self._parts if not part.process]
        ends = [part.process.sentinel for part in self._parts if part.process]
        wait([self._signals, self._log.reader, *ends], min([seconds, *pauses]))
        self._log.collect()

    def _keep_running(self, part: Part, now: float) -> None:
        if part.process is None:
            if now >= part.starts_at:
                self._start(part, now)
        elif (status := part.process.exitcode) is not None:
            self._pulses.stop(part.name)
            part.rest(now)
            logger.error("%s ended with status %s; again in %g s", part.name, status, part.pause)
        elif min(self._pulses.overdue_seconds(part.name), now - part.starts_at) > HUNG_SECONDS:
            logger.error("%s shows no life; ending it", part.name)
            part.process.kill()

    def _start(self, part: Part, now: float) -> None:
        part.starts_at = now
        arguments = (part.name, self._pulses, *part.arguments)
        part.process = children.start(part.name, part.function, *arguments, output=self._log.writer)
        logger.info("%s started as process %s", part.name, part.process.pid)

    def _stop(self, parts: list[Part]) -> None:
        processes = [part.process for part in parts if part.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while time.monotonic() < deadline and any(process.is_alive() for process in processes):
            wait([self._log.reader], 0.01)
            self._log.collect()
        for process in processes:
            process.kill()
            process.join()
