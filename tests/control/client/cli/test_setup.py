import json
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support.assistant import coop_script
from tests.support.claude import home as claude_home
from tests.support.processes import SYSTEM_PATH, TOOLS, program
from tests.support.server import Server
from tests.support.telegram import OWNER, STRANGER, TOKEN, Telegram

pytestmark = pytest.mark.live

SECRET = "plain-words-that-no-mask-knows"
CODEX_CONFIG = f"""# My own settings
model = "mine"   # keep this

[mcp_servers.other]
command = "other"
env = {{ KEY = "{SECRET}" }}
"""


def codex_config(server, text=CODEX_CONFIG):
    path = server.home / ".codex/config.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_setup_codex_shows_asks_and_keeps_the_rest_and_its_secrets(scratch):
    with Server(scratch) as server:
        mine = f'{CODEX_CONFIG}\n[mcp_servers.coop]\nargs = ["{SECRET}"]\n'
        path = codex_config(server, mine)
        unasked = server.coop("setup", "codex")
        assert (unasked.returncode, path.read_text()) == (1, mine)
        assert '~ mcp_servers.coop.args = ["mcp"]' in unasked.stdout
        assert "--yes" in unasked.stderr

        done = server.coop("setup", "codex", "--yes", "--json")
        assert json.loads(done.stdout)["changes"][0]["path"] == str(path)
        assert path.read_text().startswith(CODEX_CONFIG)
        entry = tomllib.loads(path.read_text())["mcp_servers"]["coop"]
        assert entry["command"] == str(server.coop_home / "bin/todo")
        assert "already" in server.coop("setup", "codex").stdout

        assert "Known hosts" in server.coop("setup", "codex", "--host", "moon").stderr
        path.write_text(f'key = "{SECRET}')
        broken = server.coop("setup", "codex", "--yes")
        assert "Nothing was changed" in broken.stderr
        assert server.get("/api/setup/codex", role="control").status_code == 403
    stored = b"".join(file.read_bytes() for file in server.coop_home.glob("ledger.sqlite3*"))
    assert b"mcp_servers.coop.command" in stored
    assert SECRET.encode() not in stored
    assert SECRET not in unasked.stdout + done.stdout + broken.stderr + server.log()


def test_setup_assistant_registers_with_both_vendors_and_keeps_the_rest(scratch):
    program("claude"), program("codex")
    env = claude_home.prepare(scratch / "home", scratch / "shop", "http://127.0.0.1:9")
    script = coop_script(scratch)
    server = Server(scratch, env={**env, "PATH": f"{TOOLS}:{SYSTEM_PATH}"}, program=[script])
    codex, claude = codex_config(server), server.home / ".claude.json"
    before = claude.read_text()

    unasked = server.coop("setup", "assistant")
    assert (unasked.returncode, codex.read_text(), claude.read_text()) == (1, CODEX_CONFIG, before)
    assert f'+ mcpServers.coop_assistant.command = "{script}"' in unasked.stdout
    assert SECRET not in unasked.stdout

    assert server.coop("setup", "assistant", "--yes").returncode == 0
    assert codex.read_text().startswith(CODEX_CONFIG)
    assert "already" in server.coop("setup", "assistant").stdout

    server.coop("setup", "assistant", "--yes", env={"COOP_HOME": str(scratch / "moved")})
    after = json.loads(claude.read_text())
    assert after["projects"][str(scratch / "shop")]["hasTrustDialogAccepted"]
    for servers in (after["mcpServers"], tomllib.loads(codex.read_text())["mcp_servers"]):
        entry = servers["coop_assistant"]
        assert [entry["command"], *entry["args"]] == [str(script), "mcp"]
        assert entry["env"]["COOP_HOME"] == str(scratch / "moved")


def test_setup_assistant_says_when_no_vendor_is_installed(scratch):
    ran = Server(scratch, env={"PATH": str(scratch)}).coop("setup", "assistant", "--yes")
    assert (ran.returncode, "Install one first" in ran.stderr) == (1, True)


def test_setup_telegram_takes_the_user_who_knows_the_code_and_sends_a_test(scratch):
    with Telegram() as telegram:
        server = Server(scratch, settings={"telegram_api_url": telegram.url})
        config = server.coop_home / "config.toml"
        config.parent.mkdir()
        config.write_text(mine := '# Mine\nowner_name = "Appa"  # keep\n')
        unasked = server.coop("setup", "telegram", stdin=TOKEN)
        assert (unasked.returncode, config.read_text(), telegram.calls) == (1, mine, [])
        wrong = server.coop("setup", "telegram", "--yes", stdin="123:wrong")
        assert "401" in wrong.stderr
        assert config.read_text() == mine

        for _ in range(101):
            telegram.say("/start", sender=STRANGER)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        argv = [*server.program, "setup", "telegram", "--yes"]
        with subprocess.Popen(argv, env=server.env, text=True, **pipes) as setup:
            print(TOKEN, file=setup.stdin, flush=True)
            code = re.search(r"t\.me/coop_bot\?start=(\w+)", setup.stderr.readline())[1]
            telegram.say(code, sender=STRANGER, chat={"id": -5, "type": "group"})
            telegram.say(f"/start {code}")
            printed = "".join(setup.communicate())
        assert [message["chat"]["id"] for message in telegram.sent] == [OWNER]
    assert TOKEN not in printed
    assert config.read_text().startswith(mine)
    assert config.stat().st_mode & 0o077 == 0
    saved = tomllib.loads(config.read_text())
    assert saved == {"owner_name": "Appa", "telegram_token": TOKEN, "telegram_user_id": OWNER}


@pytest.mark.parametrize(("typed", "is_written"), [("Y", True), ("", False)])
def test_on_a_terminal_it_asks(scratch, monkeypatch, typed, is_written):
    from control.client import cli

    monkeypatch.setenv("COOP_HOME", str(scratch))
    monkeypatch.setattr(cli.Cli, "can_ask", True)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda prompt: TOKEN)
    monkeypatch.setattr("builtins.input", lambda prompt: typed)
    with Telegram() as telegram:
        config = scratch / "config.toml"
        config.write_text(f'telegram_api_url = "{telegram.url}"\ntelegram_user_id = {OWNER}\n')
        assert cli.main(["setup", "telegram"]) == (0 if is_written else 1)
        assert (TOKEN in config.read_text(), bool(telegram.sent)) == (is_written, is_written)
