"""Evidence and usage, as the command and the workspace both show them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ledger.wire.fields import Json
from ledger.wire.wording import counted, duration

VERDICTS = {
    "awaited": "not yet",
    "good": "looks good",
    "sent_back": "sent back",
    "reverted": "to be reverted",
}


class Fact(NamedTuple):
    label: str
    value: str
    needs_a_look: bool = False


def amount(count: int) -> str:
    return f"{count:,}"


def facts(result: Json) -> Iterator[Fact]:
    if pull := result["pull_request"]:
        doubt = f", when Coop last could ask. {pull['problem']}" if pull["problem"] else ""
        is_amiss = pull["state"] == "closed" or bool(doubt)
        yield Fact("Pull request", f"{pull['url']} is {pull['state']}{doubt}", is_amiss)
    if result["state"] != "recorded":
        yield Fact("Commits", "being gathered" if result["state"] == "pending" else "missing", True)
    elif not result["in_repository"]:
        yield Fact("Commits", "none: the folder is not a repository")
    else:
        yield from _of_the_repository(result)
    if result["model"]:
        yield Fact("Model", result["model"])
    yield Fact("Time", _time(result["seconds"]))
    yield _tokens(result)
    if (total := result.get("total")) and total["rounds"] > 1:
        yield Fact("In all", in_all(total))
    if result["problem"]:
        yield Fact("Missing", result["problem"], True)
    if result["review"]:
        yield Fact("Review", VERDICTS[result["review"]["verdict"]])


def in_all(total: Json) -> str:
    unknown = f", of which {total['uncounted']} not counted" if total["uncounted"] else ""
    return f"{amount(total['tokens'])} tokens over {total['rounds']} rounds{unknown}"


def _of_the_repository(result: Json) -> Iterator[Fact]:
    commits, files = result["commits"], result["files"]
    if result["changed_nothing"]:
        yield Fact("Changed", "nothing", True)
    if result["branch"]:
        yield Fact("Branch", result["branch"])
    others = f" ({result['other_commits']} more came by a pull or are somebody else's)"
    yield Fact("Commits", f"{len(commits) or 'none'}{others if result['other_commits'] else ''}")
    if unsure := result["unattributed_commits"]:
        whose = "made in the checkout meanwhile, perhaps by you or by a script"
        yield Fact("Unattributed", f"{counted(len(unsure), 'commit')} {whose}", True)
    if files:
        added, removed = (sum(file[side] for file in files) for side in ("added", "removed"))
        yield Fact("Changed", f"{counted(len(files), 'file')}, +{added:,} −{removed:,}")
    late = ", when Coop could look, which was later" if result["seen_late"] else ""
    if commits:
        left = sum(not commit["pushed"] for commit in commits)
        yield Fact("Pushed", f"{_pushed(left, len(commits))}{late}")
    dirty = result["uncommitted_count"]
    whose = ", perhaps another worker's" if dirty and result["shared_checkout"] else ""
    left_over = counted(dirty, "path") if dirty else "nothing"
    yield Fact("Uncommitted", f"{left_over}{whose}{late}", bool(dirty))


def _time(seconds: Json) -> str:
    known = [kind for kind in ("working", "waiting", "unknown") if seconds[kind]] or ["working"]
    return ", ".join(f"{duration(seconds[kind])} {kind}" for kind in known)


def _tokens(result: Json) -> Fact:
    if not (tokens := result["tokens"]):
        return Fact("Tokens", "being counted" if result["state"] == "pending" else "missing", True)
    kinds = ", ".join(f"{amount(tokens[kind])} {kind}" for kind in ("input", "cached", "output"))
    return Fact("Tokens", f"{amount(tokens['total'])} ({kinds})")


def _pushed(left: int, commits: int) -> str:
    if left in (0, commits):
        return "no" if left else "yes"
    return f"{commits - left} of {commits}"


def sums_by(usage: list[Json], by: str) -> dict[str, Counter[str]]:
    """The items of a usage report, added up for each day, project, vendor or model."""
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for item in usage:
        sums[item[by]].update({name: n for name, n in item.items() if isinstance(n, int)})
    return dict(sums)
