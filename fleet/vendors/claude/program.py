"""Running the `claude` program, and what to tell the owner when it cannot work."""

from fleet.links.link import Link
from fleet.links.shapes import Ran


def claude(link: Link, *args: str, folder: str = "") -> Ran:
    return link.run(["claude", *args], cwd=folder or link.facts.home)


def words_of(ran: Ran) -> str:
    words = (ran.err.strip() or ran.out).replace("Starting background service…", "").strip()
    return words or f"It exited with status {ran.code}."


def missing(link: Link) -> str:
    return (
        f"`claude` is not on the PATH on {link.host}. Install Claude Code there "
        "(https://claude.com/claude-code), and run `claude` once to sign in."
    )


def how_to_sign_in(link: Link) -> str:
    advice = f"Run `claude auth login` on {link.host}."
    if link.facts.platform != "darwin":
        return advice
    return (
        f"{advice} If it is signed in at its own screen, the Keychain is locked, as it usually is "
        "over ssh. Run that command in an ssh session, where it keeps the login in a file instead."
    )
