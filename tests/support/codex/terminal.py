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
import time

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
        until(f"{words!r} on the screen", lambda: self._times_drawn(words))

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def approve(self, command=""):
        """Name no command for a dialog that follows another: only what differs is drawn."""
        self.see(command)
        self.see("Yes, proceed")
        earlier, pressed_at = self._times_drawn("You approved"), 0

        def approved():
            nonlocal pressed_at
            if self._times_drawn("You approved") > earlier:
                return True
            # Codex discards keys that arrive as a dialog appears.
            if time.monotonic() - pressed_at > 2:
                self.press("y")
                pressed_at = time.monotonic()
            return False

        until("the approval", approved)

    def _times_drawn(self, words):
        # Spaces are often drawn by moving the cursor.
        return "".join(self.text.split()).count("".join(words.split()))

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
