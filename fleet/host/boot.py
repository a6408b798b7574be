"""Places Coop's programs in its home on a host, then becomes the helper.

Office sends this file's text to a bare Python, so it can import its neighbours only at the end.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from typing import Any


def boot(order: dict[str, Any]) -> None:
    home = order["home"] or os.path.expanduser("~/.coop")
    library = os.path.join(home, "lib", order["version"])
    os.makedirs(home, 0o700, exist_ok=True)
    if not _is_intact(library, order["files"]):
        _place(library, order["files"])
    _prune(library)
    sys.path.insert(0, library)
    from fleet.host.helper import main

    main(home, library, bool(order["home"]), order["visiting"], order["owner"])


def _is_intact(library: str, files: dict[str, str]) -> bool:
    return all(_holds(os.path.join(library, name), text) for name, text in files.items())


def _holds(path: str, text: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read() == text.encode()
    except FileNotFoundError:
        return False


def _place(library: str, files: dict[str, str]) -> None:
    """Nothing points at a new version's folder until every file in it is whole."""
    for name, text in files.items():
        path = os.path.join(library, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=library, delete=False) as draft:
            draft.write(text.encode())
        os.replace(draft.name, path)


def _prune(library: str) -> None:
    """Keep one earlier version, for a `todo` that is starting at this moment."""
    others = [entry for entry in os.scandir(os.path.dirname(library)) if entry.path != library]
    for entry in sorted(others, key=lambda entry: entry.stat().st_mtime)[:-1]:
        shutil.rmtree(entry.path, ignore_errors=True)
