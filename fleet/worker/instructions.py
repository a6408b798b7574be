"""How one chat is told to call Coop, and how a long text reaches it whole."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from fleet.reach import layout_on
from fleet.vendors import vendor_named
from ledger.models import Host, Session
from ledger.wire.refusals import Refused
from ledger.wire.worker_verbs import VERBS

# Vendors cut long tool output: Claude Code at 30,000 characters, Codex at 10,000 tokens.
PAGE_BYTES = 16_000


@dataclass(frozen=True)
class CallStyle:
    todo: str
    uses_mcp: bool

    @classmethod
    def on(cls, host: Host, vendor: str, launched: bool = False) -> "CallStyle":
        return cls(shlex.quote(layout_on(host).todo), launched or vendor_named(vendor).uses_mcp)

    @classmethod
    def of(cls, session: Session) -> "CallStyle":
        return cls.on(session.host, session.vendor, session.launched)

    def call(self, verb: str, **arguments: object) -> str:
        """A call on a line of its own. An argument in capitals is for the chat to fill in."""
        words = [self.todo, verb]
        for name, value in arguments.items():
            words += [f"--{name}"] if name in VERBS[verb].options else []
            words.append(f"'{value}'" if _is_placeholder(value) else str(value))
        if not self.uses_mcp:
            return " ".join(words)
        given = ", ".join(f"{name}: {value}" for name, value in arguments.items())
        tool = f"the MCP tool `{verb}` of the server `coop` (mcp__coop__{verb}), with {given}"
        # A chat that was launched before an upgrade may have no tools of Coop's.
        return f"{' '.join(words)}\n(Call {tool}. Run the command only if you have no such tool.)"


def _is_placeholder(value: object) -> bool:
    return isinstance(value, str) and value.isalpha() and value.isupper()


def paged(instructions: str, content: str, page: int, call_for: Callable[[int], str]) -> str:
    """The instructions stand on the first page, and do not move the breaks between pages."""
    pages = _split(content)
    if page > len(pages):
        raise Refused(f"There is no page {page}; the last is {len(pages)}.")
    opening = f"{instructions}\n\n" if page == 1 else ""
    if len(pages) == 1:
        return opening + content
    closing = (
        f"It goes on. Read page {page + 1} before you act:\n{call_for(page + 1)}"
        if page < len(pages)
        else "That was the last page."
    )
    return f"{opening}[page {page} of {len(pages)}]\n{pages[page - 1]}\n[end of page] {closing}"


def _split(content: str) -> list[str]:
    pages: list[str] = []
    while True:
        page = content[:PAGE_BYTES].encode()[:PAGE_BYTES].decode(errors="ignore")
        if page == content:
            return [*pages, page]
        last_line_end = page.rfind("\n", len(page) // 2) + 1
        pages.append(page[:last_line_end] or page)
        content = content[len(pages[-1]) :]
