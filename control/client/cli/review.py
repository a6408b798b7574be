"""Evidence and reviews."""

from control.client.cli.frame import Cli, words_or_stdin
from control.client.cli.terminal import indented, local_time, one_line, printable, styled, table
from control.client.evidence import facts
from control.client.transport import Json

LISTED = 15
LINE_STYLES = {"+": "green", "-": "red", "@": "dim"}


def evidence(cli: Cli) -> None:
    cli.todo_argument()
    cli.argument("--diff", action="store_true", help="with the newest result's diff")
    given = cli.parse()
    answer = cli.read(f"todos/{given.id}/evidence")
    if given.diff and answer["items"]:
        answer["diff"] = cli.read(f"results/{answer['items'][0]['id']}/diff")["items"]
    nothing = f"#{given.id} has no evidence yet. Coop records it when a worker's work ends."
    parts = [*sections(answer), *map(_patch_text, answer.get("diff", []))]
    cli.finish(answer, lambda: "\n\n".join(parts) or nothing)


def sections(answer: Json) -> list[str]:
    """The newest check, and then each result."""
    return [*map(_check_text, answer["checks"][:1]), *map(_result_text, answer["items"])]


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
    )
    if action == "list":
        cli.parse()
        waiting = cli.read("review", limit=1000)
        cli.finish(waiting, lambda: _waiting_table(waiting["items"]))
        return
    cli.todo_argument()
    if action == "back":
        cli.argument(
            "body", nargs="+", metavar="BODY", help="what is to change; - reads standard input"
        )
    given = vars(cli.parse())
    if action == "back":
        given["body"] = words_or_stdin(" ".join(given["body"]))
    answer = cli.command(f"review.{action}", **given)
    cli.finish(answer, lambda: one_line(answer["message"]))


def _waiting_table(items: list[Json]) -> str:
    if not items:
        return "No result waits for review."
    rows = [
        (f"#{todo['id']}", local_time(result["ended_at"]), _changed(result), todo["title"])
        for todo, result in ((item["todo"], item["result"]) for item in items)
    ]
    hint = "`coop evidence ID --diff` shows one; `coop review good ID` accepts it."
    return f"{table(('ID', 'DONE', 'COMMITS', 'TITLE'), rows)}\n{hint}"


def _changed(result: Json) -> str:
    return str(len(result["commits"]) if result["state"] == "recorded" else result["state"])
