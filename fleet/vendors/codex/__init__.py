"""Codex, driven through its app server and read from its rollouts."""

import shlex
from collections.abc import Mapping

from fleet.vendors.codex import (
    assistant,
    chats,
    conversation,
    delivery,
    fingerprints,
    history,
    inspection,
    launching,
    sandbox,
    setup,
    snapshots,
    stopping,
    terminal,
)
from fleet.vendors.codex.permissions import PERMISSIONS
from fleet.vendors.interface import Vendor


class Codex:
    starts_in_app = True
    uses_mcp = True
    permissions: Mapping[str, str] = PERMISSIONS

    inspect = staticmethod(inspection.inspect)
    prepare = staticmethod(launching.prepare)
    require_sandbox = staticmethod(sandbox.require_strict_sandbox)
    launch = staticmethod(launching.launch)
    find = staticmethod(launching.find)
    identify = staticmethod(chats.identify)
    chats = staticmethod(chats.chats)
    deliver = staticmethod(delivery.deliver)
    receipt = staticmethod(delivery.receipt)
    had_read = staticmethod(delivery.had_read)
    stop = staticmethod(stopping.stop)
    is_attended = staticmethod(stopping.is_attended)
    shut_down = staticmethod(stopping.shut_down)
    fingerprints = staticmethod(fingerprints.fingerprints)
    snapshots = staticmethod(snapshots.snapshots)
    terminal_command = staticmethod(terminal.terminal_command)
    conversation = staticmethod(conversation.conversation)
    responses = staticmethod(history.responses)
    commands_run = staticmethod(history.commands_run)
    servers_file = staticmethod(assistant.servers_file)
    registration = staticmethod(assistant.registration)
    calling_turn = staticmethod(assistant.calling_turn)
    set_up = staticmethod(setup.set_up)

    def answer_command(self, native_id: str, launched: bool) -> str:
        resume = f"codex resume {shlex.quote(native_id)}"
        # Once unloaded, a thread with Coop's git permissions opens only if given others.
        return f"{resume} || {resume} -s workspace-write" if launched else resume


VENDOR: Vendor = Codex()
