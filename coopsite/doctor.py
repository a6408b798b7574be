"""`coop doctor`: whether the ledger is whole, and hosts, vendors and notifications work."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import connection

from control.client import transport
from control.client.home import OPERATOR_TOKEN
from control.telegram import trouble
from coopsite import home
from coopsite.storage import backups, schema
from ledger import invariants
from ledger.queries.notifications import channels
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused


@dataclass
class Report:
    ok: bool
    violations: list[str]
    hosts: list[Json] = field(default_factory=list)
    hosts_not_checked: str | None = None
    channels: list[Json] = field(default_factory=list)
    telegram_polling_problem: str | None = None


def examine() -> Report:
    backups.require_ledger()
    if not schema.is_current():
        raise Refused("The ledger is from an older Coop. Start `coop serve`, which upgrades it.")
    damage = _damage()
    violations = damage or invariants.violations()
    report = Report(not violations, violations, channels=[] if damage else channels())
    if home.running_server():
        report.telegram_polling_problem = trouble.noted()
    try:
        report.hosts = _check_hosts()
    except (transport.NotSent, transport.NotConfirmed, Refused) as reason:
        report.hosts_not_checked = str(reason)
    return report


def _damage() -> list[str]:
    if connection.vendor != "sqlite":
        return []
    with connection.cursor() as cursor:
        # As a SELECT, this keeps no writer waiting.
        cursor.execute("SELECT * FROM pragma_quick_check LIMIT %s", [invariants.EXAMPLES])
        return [f"the file is damaged: {found}" for (found,) in cursor.fetchall() if found != "ok"]


def _check_hosts() -> list[Json]:
    if not (server := home.running_server()):
        raise Refused("Coop is not running. Start it with `coop serve`.")
    token = transport.read_token(str(home.folder() / OPERATOR_TOKEN))
    status, answer = transport.exchange(
        server["url"], token, "/api/commands/host.check", {}, Idempotency_Key=uuid.uuid4().hex
    )
    if status != 200:
        raise Refused(answer["error"]["message"])
    return list(answer["hosts"])


def describe(report: Report) -> Iterator[str]:
    yield "Ledger: every invariant holds" if report.ok else "Ledger: BROKEN"
    yield from (f"  {violation}" for violation in report.violations)
    if report.hosts_not_checked:
        yield f"Hosts: not checked. {report.hosts_not_checked}"
    for host in report.hosts:
        programs = [f"{name} {host['programs'][name]['version']}" for name in host["vendors"]]
        state = ", ".join(["reachable", *programs]) if host["reachable"] else "away"
        yield f"Host {host['name']}: {state}"
        yield from (f"  {problem}" for problem in host["problems"])
    for channel in report.channels:
        state = "FAILING" if channel["problem"] else "no failure"
        yield f"Notifications to {channel['name']}: {state}, {channel['unsent']} unsent"
        if channel["problem"]:
            yield f"  {channel['problem']}"
    if report.telegram_polling_problem:
        yield "Commands from Telegram: FAILING"
        yield f"  {report.telegram_polling_problem}"
