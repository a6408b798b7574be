"""Prepare a scratch HOME in which the real Claude Code CLI starts without asking anything."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

KEY = "made-up-key-for-the-scripted-model-0000"
SUBSCRIBER = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up-for-the-scripted-model"}
PROGRAMS = Path(__file__).resolve().parents[3] / ".tools" / "bin"


def prepare(home: Path, folder: Path, base_url: str, programs: Path = PROGRAMS) -> dict[str, str]:
    """Finish onboarding, approve the made-up key and trust `folder` (created if missing).

    Returns the whole environment for `claude`, which is in `programs` or on PATH. Call it again,
    before any chat starts, to trust another folder. Refuses a HOME that it did not set up.
    """
    search = f"{programs}{os.pathsep}{os.environ['PATH']}"
    if shutil.which("claude", path=search) is None:
        raise FileNotFoundError(f"`claude` is neither in {programs} nor on PATH")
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
        "PATH": search,
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": base_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
