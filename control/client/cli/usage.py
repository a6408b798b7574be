"""What the work has cost."""

import os

from control.client.cli.frame import Cli
from control.client.cli.terminal import table
from control.client.evidence import amount
from control.client.transport import Json
from control.client.usage import sums_by
from ledger.wire.wording import duration


def usage(cli: Cli) -> None:
    cli.argument("--days", type=int, help="how many, up to today; 14 by default")
    cli.argument("--by", type=str.lower, choices=("day", "project", "vendor"), default="day")
    cli.argument("--zone", default=_own_zone(), help="whose days are meant; %(default)s here")
    given = cli.parse()
    answer = cli.read("usage", days=given.days, zone=given.zone)
    cli.finish(answer, lambda: _usage_table(answer["items"], given.by))


def _own_zone() -> str:
    link = os.path.realpath("/etc/localtime")
    named = link.rpartition("zoneinfo")[2].partition("/")[2] if "zoneinfo" in link else "UTC"
    return os.environ.get("TZ", "").removeprefix(":") or named


def _usage_table(items: list[Json], by: str) -> str:
    rows = [
        (
            name,
            *(amount(total[f"{kind}_tokens"]) for kind in ("input", "cached", "output")),
            *(duration(total[f"{kind}_seconds"]) for kind in ("working", "waiting")),
        )
        for name, total in sorted(sums_by(items, by).items())
    ]
    headings = (by.upper(), "INPUT", "CACHED", "OUTPUT", "WORKING", "WAITING")
    return table(headings, rows) if rows else "No work was done in those days."
