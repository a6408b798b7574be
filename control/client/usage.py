"""Usage, added up as the command and the workspace both show it."""

from collections import Counter, defaultdict

from control.client.transport import Json


def sums_by(usage: list[Json], by: str) -> dict[str, Counter[str]]:
    """The items of a usage report, added up for each day, project, vendor or model."""
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for item in usage:
        sums[item[by]].update({name: n for name, n in item.items() if isinstance(n, int)})
    return dict(sums)
