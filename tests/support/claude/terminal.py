"""Claude Code in a pseudo-terminal, used as a person would use it."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import threading

from tests.support.processes import until

ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b.|\s")
ENTER = "\r"


class Terminal:
    """Runs `claude ARGS` inside a `with` block."""

    def __init__(self, env, folder, *args):
        self.keyboard, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.process = subprocess.Popen(
            ["claude", *args], env=env, cwd=folder, start_new_session=True,
            stdin=screen, stdout=screen, stderr=screen,
        )  # fmt: skip
        os.close(screen)
        self.printed = b""
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def _watch(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.keyboard, 65536):
                self.printed += data

    def shows(self, words, since=0):
        """Spaces are left out, since the program draws them as cursor moves."""
        drawn = self.printed[since:].decode(errors="replace")
        return ESCAPES.sub("", words) in ESCAPES.sub("", drawn)

    def await_words(self, words, since=0):
        until(f"{words!r} on the screen", lambda: self.shows(words, since))

    def press(self, keys):
        os.write(self.keyboard, keys.encode())

    def press_until(self, keys, answered):
        """A dialog ignores keys in its first moments."""
        until("an answer", lambda: self.press(keys) or _soon(answered))

    def say(self, words):
        """Type one line into the prompt and send it."""
        self.await_words("❯")
        drawn = len(self.printed)
        self.press(f"\x1b[200~{words}\x1b[201~")
        until("the echo", lambda: self.shows(words[-8:], drawn) or self.shows("Pasted", drawn))
        self.press(ENTER)


def open_by_hand(env, folder, *args):
    """A chat that no daemon runs, as when a person types `claude`."""
    return Terminal(env, folder, *args)


def attach(env, native_id):
    return Terminal(env, env["HOME"], "attach", native_id[:8])


def answer_through_attach(env, native_id, showing, answered, keys=ENTER):
    """Answer a background chat's dialog, by default with its first choice, until `answered()`."""
    with attach(env, native_id) as terminal:
        terminal.await_words(showing)
        terminal.press_until(keys, answered)


def _soon(probe):
    with contextlib.suppress(AssertionError):
        return until("an answer", probe, seconds=1)
    return False
