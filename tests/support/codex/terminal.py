"""Codex's own interface in a terminal, as a person uses it."""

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

ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|.)")
CURSOR_QUERY, CURSOR_ANSWER = b"\x1b[6n", b"\x1b[1;1R"


class Terminal:
    """`with Terminal(env, folder, "codex", "resume", native_id) as terminal: ...`"""

    def __init__(self, env, folder, *command):
        self._keyboard, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)
        self.process = subprocess.Popen(
            command, cwd=folder, env=env, start_new_session=True, **streams
        )
        os.close(far_end)
        self._drawn = b""
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @property
    def text(self):
        return ESCAPE.sub("", self._drawn.decode(errors="replace"))

    def see(self, words):
        # Spaces are often drawn by moving the cursor.
        wanted = "".join(words.split())
        until(f"{words!r} on the screen", lambda: wanted in "".join(self.text.split()))

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def say(self, line):
        self.press(f"\x1b[200~{line}\x1b[201~")
        self.see(line)
        self.press("\r")

    def approve(self, command):
        self.see(command)
        self.see("Yes, proceed")
        self.press("y")

    def _watch(self):
        with contextlib.suppress(OSError):
            while drawn := os.read(self._keyboard, 65536):
                self._drawn += drawn
                if CURSOR_QUERY in drawn:
                    os.write(self._keyboard, CURSOR_ANSWER)
        os.close(self._keyboard)


def open_by_hand(env, folder, first_message, *options):
    """A chat that a person opened in a trusted folder. It stays open until it is closed."""
    return Terminal(env, folder, "codex", *options, first_message)
