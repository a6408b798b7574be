"""A program in a pseudo-terminal, as a person sees it."""

import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import threading

from tests.support.processes import until

# Spaces too, since they are often drawn by moving the cursor.
UNSEEN = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b.|\s")


class Screen:
    """Runs a command inside a `with` block."""

    def __init__(self, env, folder, command, columns):
        self._keyboard, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)
        self.process = subprocess.Popen(
            command, cwd=folder, env=env, start_new_session=True, **streams
        )
        os.close(far_end)
        self._drawn = b""
        threading.Thread(target=self._watch, args=[os.dup(self._keyboard)], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self._keyboard)

    def await_words(self, words):
        until(f"{words!r} on the screen", lambda: self._times_drawn(words))

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def _times_drawn(self, words, since=0):
        drawn = self._drawn[since:].decode(errors="replace")
        return UNSEEN.sub("", drawn).count(UNSEEN.sub("", words))

    def _watch(self, display):
        with open(display, "rb", buffering=0) as output, contextlib.suppress(OSError):
            while drawn := output.read(65536):
                self._take(drawn)

    def _take(self, drawn):
        self._drawn += drawn
