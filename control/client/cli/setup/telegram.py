"""Connecting the owner's bot: its token, the owner's user id, and a test message."""

import getpass
import os
import re
import secrets
import sys
import time
import tomllib
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import tomlkit

from control.client.changes import differences
from control.client.cli.frame import Cli, Failed
from control.client.cli.setup.asking import NEEDS_YES, agree, parsed
from control.client.cli.terminal import one_line
from control.client.home import coop_home
from control.client.transport import Json
from control.telegram.bot import API_URL, BATCH, Bot, BotError
from fleet.host.durable import write_file

WAIT_SECONDS = 600
TEST_MESSAGE = "Coop can reach you here. Send /coop to see what it can do."
NO_TOKEN = "Make a bot with @BotFather in Telegram, and give its token, such as 123456:ABC…"
BY_HAND = (
    "To keep that program, write your id as telegram_user_id in config.toml, and run this again."
)


def set_up(cli: Cli, arguments: Namespace) -> None:
    path = Path(coop_home(), "config.toml")
    written = parsed(path, tomllib.loads)
    if not (arguments.yes or cli.can_ask):
        intent = f"This sets telegram_token and telegram_user_id in {path}, and sends a message."
        raise Failed(f"{intent} {NEEDS_YES}", "not_confirmed")
    token = _token(_setting(written, "telegram_token"), arguments.yes)
    try:
        with closing(Bot(token, _setting(written, "telegram_api_url") or API_URL)) as bot:
            name = bot.username()
            user_id = _known_user(written) or _find_user(bot, name)
            wanted = {"telegram_token": token, "telegram_user_id": user_id}
            lines = differences(written, wanted, secret=["telegram_token"])
            changes = [{"path": str(path), "lines": lines}] if lines else []
            agree(cli, changes, arguments.yes)
            bot.send(user_id, TEST_MESSAGE)
    except BotError as error:
        way_out = f" {BY_HAND}" if error.status == 409 else ""
        raise Failed(f"{error}{way_out} Nothing was changed.") from None
    if changes:
        _save(path, wanted)
    then = " If Coop is running, restart it." if changes else ""
    answer = {"bot": name, "user_id": user_id, "changes": changes}
    cli.finish(answer, lambda: f"@{name} has sent you a test message.{then}")


def _setting(written: Json, key: str) -> str:
    return str(os.environ.get(f"COOP_{key.upper()}") or written.get(key, "")).strip()


def _token(known: str, yes: bool) -> str:
    """Never from an argument, which every user of the machine could see."""
    if sys.stdin.isatty() and not (known and yes):
        kept = " (Enter keeps the present one)" if known else ""
        token = getpass.getpass(f"The bot's token from @BotFather{kept}: ").strip() or known
    else:
        token = known or sys.stdin.readline().strip()
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise Failed(f"{NO_TOKEN}, at the prompt, on standard input or in COOP_TELEGRAM_TOKEN.")
    return token


def _known_user(written: Json) -> int | None:
    user_id = _setting(written, "telegram_user_id")
    if user_id and not user_id.isdecimal():
        raise Failed("telegram_user_id is not a number. Remove it, and Coop will find yours.")
    return int(user_id) if user_id else None


def _find_user(bot: Bot, name: str) -> int:
    """Anyone can write to a bot, so the owner is whoever knows the code on this screen."""
    code = secrets.token_hex(5)
    asking = f"Open https://t.me/{name}?start={code} and press Start, or send {code} to @{name}."
    print(f"{asking}\nWaiting…", file=sys.stderr, flush=True)
    deadline, offset = time.monotonic() + WAIT_SECONDS, None
    while time.monotonic() < deadline:
        updates = bot.updates(offset, wait=20)
        for message in (update["message"] for update in updates if "message" in update):
            if code in message.get("text", "").lower() and message["chat"]["type"] == "private":
                sender = message["from"]
                print(one_line(f"Found {sender['first_name']}."), file=sys.stderr)
                return int(sender["id"])
        # Updates are left for whoever they are meant for, unless they hide the newer ones.
        offset = updates[-1]["update_id"] + 1 if len(updates) == BATCH else None
        time.sleep(1 if updates else 0)
    raise Failed("The code did not arrive in ten minutes. Nothing was changed; run this again.")


def _save(path: Path, settings: Json) -> None:
    document = parsed(path, tomlkit.parse)
    document.update(settings)
    write_file(str(path), tomlkit.dumps(document).encode())
