"""Claude Code in a pseudo-terminal, used as a person would use it."""

import contextlib

from tests.support.processes import until
from tests.support.terminal import Screen

ENTER = "\r"


class Terminal(Screen):
    def __init__(self, env, folder, *args):
        super().__init__(env, folder, ["claude", *args], columns=200)

    def press_until(self, keys, answered):
        """A dialog ignores keys in its first moments."""
        until("an answer", lambda: self.press(keys) or _soon(answered))

    def say(self, words):
        """Type one line into the prompt and send it."""
        self.await_words("❯")
        before = len(self._drawn)
        self.press(f"\x1b[200~{words}\x1b[201~")
        echoes = (words[-8:], "Pasted")
        until("the echo", lambda: any(self._times_drawn(echo, before) for echo in echoes))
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
