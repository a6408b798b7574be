"""Claude Code, driven through its command line, its sockets and its records."""

from collections.abc import Mapping

from fleet.links.link import Link
from fleet.vendors.claude import (
    assistant,
    conversation,
    delivery,
    fingerprints,
    history,
    identity,
    inspection,
    launching,
    sandbox,
    snapshots,
    stopping,
    terminal,
)
from fleet.vendors.claude.permissions import PERMISSIONS
from fleet.vendors.interface import SettingsChange, Vendor


class ClaudeCode:
    starts_in_app = False
    uses_mcp = False
    permissions: Mapping[str, str] = PERMISSIONS

    inspect = staticmethod(inspection.inspect)
    prepare = staticmethod(launching.prepare)
    require_sandbox = staticmethod(sandbox.require_strict_sandbox)
    launch = staticmethod(launching.launch)
    find = staticmethod(launching.find)
    identify = staticmethod(identity.identify)
    chats = staticmethod(identity.chats)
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

    def set_up(self, link: Link) -> list[SettingsChange]:
        return []

    def answer_command(self, native_id: str, launched: bool) -> str:
        """`attach` knows a launched chat only by its first id; `--resume` knows every id."""
        return f"claude attach {native_id[:8]}" if launched else f"claude --resume {native_id}"


VENDOR: Vendor = ClaudeCode()
