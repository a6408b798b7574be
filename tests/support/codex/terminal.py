"""Codex's own interface in a terminal, as a person uses it."""

import time

from tests.support.processes import until
from tests.support.terminal import Screen

CURSOR_QUERY, CURSOR_ANSWER = b"\x1b[6n", "\x1b[1;1R"


class Terminal(Screen):
    """`with Terminal(env, folder, "codex", "resume", native_id) as terminal: ...`"""

    def __init__(self, env, folder, *command):
        super().__init__(env, folder, command, columns=160)

    def approve(self, command=""):
        """Name no command for a dialog that follows another: only what differs is drawn."""
        self.await_words(command)
        self.await_words("Yes, proceed")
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

    def _take(self, drawn):
        super()._take(drawn)
        if CURSOR_QUERY in drawn:
            self.press(CURSOR_ANSWER)


def open_by_hand(env, folder, first_message, *options):
    """A chat that a person opened in a trusted folder. It stays open until it is closed."""
    return Terminal(env, folder, "codex", *options, first_message)
