"""Evidence, reviews, and what the work has cost."""

import os
from itertools import takewhile

from control.client.cli.frame import Cli
from control.client.cli.terminal import indented, local_time, one_line, printable, styled, table
from control.client.evidence import amount, facts, in_all, sums_by
from control.client.transport import Json
from ledger.wire.wording import duration

LISTED = 15
LINE_STYLES = {"+": "green", "-": "red", "@": "dim"}


def evidence(cli: Cli) -> None:
    cli.argument("--diff", action="store_true", help="with the diff that awaits review")
    given = cli.request("todos/{id}/evidence", "id")
    with_diff = given.pop("diff")
    answer = cli.read("todos/{id}/evidence", **given)
    if with_diff and answer["items"]:
        newest, *earlier = answer["items"]
        rounds = [newest, *takewhile(_is_unreviewed, earlier)][::-1]
        answer["diff"] = [p for r in rounds for p in cli.read(f"results/{r['id']}/diff")["items"]]
    nothing = f"#{given['id']} has no evidence yet. Coop records it when a worker's work ends."
    parts = [*sections(answer), *map(_patch_text, answer.get("diff", []))]
    cli.finish(answer, lambda: "\n\n".join(parts) or nothing)


def _is_unreviewed(result: Json) -> bool:
    return (result["review"] or {}).get("verdict") not in ("good", "reverted")


def sections(answer: Json) -> list[str]:
    """The newest check, each result, and the todos that came out of them."""
    total = [f"In all: {in_all(answer['total'])}"] * (answer["total"]["rounds"] > 1)
    children = ["\n".join(map(_child_text, answer["children"]))] * bool(answer["children"])
    results = map(_result_text, answer["items"])
    return [*map(_check_text, answer["checks"][:1]), *results, *total, *children]


def _child_text(child: Json) -> str:
    kind, state = child["relation"].replace("_", " "), child["outcome"] or child["status"]
    line = one_line(f"{kind.capitalize()} #{child['id']} ({state}): {child['title']}")
    return f"{line}\n{indented(child['verdict'] or '')}".rstrip()


def _check_text(check: Json) -> str:
    text = one_line(f"Check {check['state']}: {check['command']}. {check['ending'] or ''}")
    if check["state"] == "failed":
        return f"{styled(text, 'red')}\n{indented(check['output'])}".rstrip()
    return text


def _result_text(result: Json) -> str:
    who = f"{result['vendor']} on {result['host']}, {local_time(result['ended_at'])}"
    lines = [styled(one_line(f"Evidence: {result['ended']}, {who}"), "bold")]
    lines += [one_line(f"{fact.label}: {fact.value}") for fact in facts(result)]
    lines += _listed("Its commits", [_commit_line(each) for each in result["commits"]])
    lines += _listed("Unattributed", [_commit_line(c) for c in result["unattributed_commits"]])
    lines += _listed("Its files", [_file_line(file) for file in result["files"]])
    lines += _listed("Left uncommitted", result["uncommitted"] or [])
    return "\n".join(lines)


def _listed(heading: str, lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - LISTED} more"] if len(lines) > LISTED else []
    return [styled(heading, "dim"), *map(indented, lines[:LISTED] + more)] if lines else []


def _commit_line(commit: Json) -> str:
    return f"{commit['id'][:7]} {commit['subject']}{'' if commit['pushed'] else ' (not pushed)'}"


def _file_line(file: Json) -> str:
    lines = "binary" if file["binary"] else f"+{file['added']} -{file['removed']}"
    return f"{file['path']} ({lines})"


def _patch_text(patch: Json) -> str:
    lines = [
        styled(line, LINE_STYLES[line[0]]) if line[:1] in LINE_STYLES else line
        for line in printable(patch["text"]).split("\n")
    ]
    note = " (binary)" if patch["binary"] else " (cut short)" if patch["cut"] else ""
    heading = styled(one_line(f"{patch['commit'][:7]} {patch['path']}{note}"), "bold")
    return "\n".join([heading, *lines]).rstrip()


def review(cli: Cli) -> None:
    action = cli.action(
        list="List the results that you have not reviewed",
        good="Record that a todo's result looks good",
        back="Send a todo's result back to its worker, with a reply",
        second="Have another vendor or model judge a todo's result",
        revert="Write a todo that undoes another's commits",
    )
    if action == "list":
        cli.parse()
        waiting = cli.read("review", limit=1000)
        cli.finish(waiting, lambda: _waiting_table(waiting["items"]))
        return
    if action == "revert":
        _revert(cli)
        return
    words = ["id", "body..."] if action == "back" else ["id"]
    cli.tell(cli.call(f"review.{action}", *words, without=["result"]))


def _revert(cli: Cli) -> None:
    given = cli.request("review.revert", "id", without=["result"])
    found = cli.read("todos/{id}/revert", **given)
    later = [f"#{t['id']} {t['title']} ({t['status']}): {t['why']}" for t in found["later"]]
    commits = _listed("To be undone", [_commit_line(each) for each in found["commits"]])
    cli.say("\n".join(commits + _listed("Later todos that build on that", later)))
    cli.tell(cli.command("review.revert", **given, result=found["result"]))


def _waiting_table(items: list[Json]) -> str:
    if not items:
        return "No result waits for review."
    rows = [
        (f"#{todo['id']}", local_time(result["ended_at"]), _changed(item), todo["title"])
        for item, todo, result in ((item, item["todo"], item["result"]) for item in items)
    ]
    hint = "`coop evidence ID --diff` shows one; `coop review good ID` accepts it."
    return f"{table(('ID', 'DONE', 'COMMITS', 'TITLE'), rows)}\n{hint}"


def _changed(item: Json) -> str:
    if item["is_plan"]:
        return "a plan"
    if (result := item["result"])["changed_nothing"]:
        return "changed nothing"
    return str(len(result["commits"]) if result["state"] == "recorded" else result["state"])


def usage(cli: Cli) -> None:
    cli.argument(
        "--by", type=str.lower, choices=("day", "project", "vendor", "model"), default="day"
    )
    cli.argument("--zone", default=_own_zone(), help="whose days are meant; %(default)s here")
    given = cli.request("usage")
    by = given.pop("by")
    answer = cli.read("usage", **given)
    cli.finish(answer, lambda: _usage_table(answer["items"], by))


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
