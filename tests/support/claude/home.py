"""Prepare a scratch HOME in which the real Claude Code CLI starts without asking anything."""

import json
import os
from pathlib import Path

from tests.support.processes import TOOLS, program

KEY = "made-up-key-for-the-scripted-model-0000"
SUBSCRIBER = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up-for-the-scripted-model"}


def prepare(home: Path, folder: Path, base_url: str) -> dict[str, str]:
    """Finish onboarding, approve the made-up key and trust `folder` (created if missing).

    Returns the whole environment for `claude`. Call it again, before any chat starts, to trust
    another folder. Refuses a HOME that it did not set up.
    """
    program("claude")
    home, folder = home.resolve(), folder.resolve()
    path = home / ".claude.json"
    config = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    approval = {"approved": [KEY[-20:]], "rejected": []}  # the CLI remembers a key by its tail
    if config and config.get("customApiKeyResponses") != approval:
        raise FileExistsError(f"{home} holds another Claude Code setup; use a scratch HOME")
    config.update(hasCompletedOnboarding=True, theme="dark", customApiKeyResponses=approval)
    config.setdefault("projects", {}).setdefault(str(folder), {})["hasTrustDialogAccepted"] = True
    (home / ".claude").mkdir(parents=True, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config, indent=2), encoding="utf-8")
    return {
        "HOME": str(home),
        "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": base_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
