"""Cutting, counting and timing in text for people. Text from a chat is cut by `masking.excerpt`."""


def cut(words: str, limit: int) -> str:
    return words if len(words) <= limit else words[: limit - 1] + "…"


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def other_matches(counts: dict[str, int], most: int = 100) -> str:
    """Such as "1 open and 2 done todos match". Counting stops at `most`."""
    total = sum(counts.values())
    named = " and ".join(f"{count} {status}" for status, count in counts.items())
    return (
        f"{'At least ' * (total >= most)}{named} {'todo matches' if total == 1 else 'todos match'}"
    )


def duration(seconds: float) -> str:
    """In two units at most, as in "2 h 5 min"."""
    if round(seconds) < 60:
        return f"{round(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = (
        ((hours, "h"), (minutes, "min"))
        if hours < 48
        else ((hours // 24, "days"), (hours % 24, "h"))
    )
    return " ".join(f"{count} {unit}" for count, unit in parts if count)
