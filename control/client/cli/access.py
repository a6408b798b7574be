"""Signing in, tokens, the assistant's MCP server, and removing a secret."""

import sys

from control.client.cli.frame import Cli, Failed, words_or_stdin
from control.client.cli.terminal import local_time, one_line, styled, table
from control.client.transport import Json


def login(cli: Cli) -> None:
    answer = cli.call("login")
    cli.finish(answer, lambda: _invitation(answer))


def _invitation(answer: Json) -> str:
    lines = [
        f"Open {answer['url']}",
        f"or type {styled(answer['code'], 'bold')} at {answer['address']}",
        f"Either works once, until {local_time(answer['expires_at'], '%H:%M')}.",
    ]
    if answer["local_only"]:
        return "\n".join([*lines, "Only this machine can open that. For a phone, set public_url."])
    return "\n".join([_qr_code(answer["url"]), *lines])


def _qr_code(url: str) -> str:
    import io

    import segno

    drawn = io.StringIO()
    segno.make_qr(url).terminal(drawn, border=2, compact=True)
    # The blocks are the light modules, so a terminal with a light theme needs its colours set.
    row = "\x1b[97;40m{}\x1b[0m\n" if sys.stdout.isatty() else "{}\n"
    return "".join(map(row.format, drawn.getvalue().splitlines()))


def token(cli: Cli) -> None:
    action = cli.action(
        list="List the tokens",
        create="Make a token, and print its secret this once",
        rotate="Give a token a new secret; the old one stops working",
        revoke="End a token",
    )
    if action == "list":
        _list_tokens(cli)
        return
    answer = cli.call(f"token.{action}", "name")
    cli.finish(answer, lambda: answer.get("secret") or _changed(answer["token"]))


def _changed(token: Json) -> str:
    if token["file"]:
        return one_line(f"The new secret is in {token['file']}.")
    return one_line(f"Revoked {token['name']}.")


def _list_tokens(cli: Cli) -> None:
    answer = cli.call("tokens")
    rows = [(t["name"], t["role"], local_time(t["created_at"]), t["file"]) for t in answer["items"]]
    cli.finish(answer, lambda: table(("TOKEN", "ROLE", "SINCE", "FILE"), rows))


def mcp(cli: Cli) -> None:
    cli.parse()
    from control.client.assistant.server import serve  # the SDK takes half a second to import

    serve()


def redact(cli: Cli) -> None:
    cli.arguments.epilog = "It asks for the secret, or reads it from standard input."
    cli.argument("--dry-run", action="store_true", help="only say which rows hold it")
    dry_run, secret = cli.parse().dry_run, _secret()
    if dry_run or cli.can_ask:
        foreseen = cli.command("redact", secret=secret, dry_run=True)
        if dry_run:
            return cli.finish(foreseen, lambda: foreseen["message"])
        if input(f"{foreseen['message']}\nGo on? [y/N] ").strip().lower() not in ("y", "yes"):
            raise Failed("Nothing was changed.", "not_confirmed")
    answer = cli.command("redact", secret=secret)
    beyond = "".join(f"\n  - {place}" for place in answer["out_of_reach"])
    advice = f"Change the secret itself too, because Coop cannot reach:{beyond}"
    return cli.finish(answer, lambda: f"{answer['message']}\n{advice}")


def _secret() -> str | None:
    """Never an argument, which the shell's history and `ps` would keep."""
    if not sys.stdin.isatty():
        return words_or_stdin("-")
    from getpass import getpass

    return getpass("Secret to remove (one line, not shown): ")
