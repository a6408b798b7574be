"""`bin/todo`: the shell script through which workers and their hooks reach Coop's Python."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import sys

from fleet.host.durable import write_file
from fleet.host.layout import Layout

START = "import sys; sys.path[:0] = [sys.argv.pop(1)]; import fleet.host.{} as m; m.main()"
# Every launch passes the guard twice, and Python takes ten times as long to start as a shell. So
# the script itself lets the two calls through when they are exactly as Coop dictates them. It
# refuses nothing: `guard.py` judges all the rest.
#
# Inside a JSON string a quote is escaped, so `,"tool_name":` is a key, and if there is no other,
# the vendor's own. A shell is slow to search a long text.
SCRIPT = r"""#!/bin/sh
# Placed by Coop.
opening=@OPENING@
is_handshake() {
    [ ${#hook} -lt 4096 ] || return 1
    case $hook in *tool_name*tool_name* | *[!}]) return 1 ;; esac
    call=${hook#"${hook%%,\"tool_name\":*}"}
    for verb in enroll accept; do
        case $call in
            ,\"tool_name\":\"mcp__coop__$verb\",*) return 0 ;;
            "$opening $verb "*)
                token=${call#"$opening $verb "}
                case ${token%%\"*} in *[!0123456789abcdef]*) return 1 ;; esac
                return 0 ;;
        esac
    done
    return 1
}
if [ "$1" = guard ]; then
    IFS= read -r hook
    is_handshake && exit 0
    { printf '%s\n' "$hook"; command -p cat; } | @PYTHON@ guard
    exit
fi
exec @PYTHON@ "$@"
"""


def python_for(module: str, library: str) -> list[str]:
    """The command that runs a module's `main`, whatever the folder and the environment hold."""
    return [sys.executable, "-IS", "-Xutf8", "-c", START.format(module), library]


def place_todo(layout: Layout, library: str) -> None:
    script = os.fsencode(_script(layout, library))
    with contextlib.suppress(FileNotFoundError), open(layout.todo, "rb") as placed:
        if placed.read() == script and os.access(layout.todo, os.X_OK):
            return
    write_file(layout.todo, script, 0o700)


def _script(layout: Layout, library: str) -> str:
    program = json.dumps(shlex.quote(layout.todo), ensure_ascii=False).removesuffix('"')
    opening = f',"tool_name":"Bash","tool_input":{{"command":{program}'
    python = shlex.join([*python_for("todo", library), layout.home])
    return SCRIPT.replace("@OPENING@", shlex.quote(opening)).replace("@PYTHON@", python)
