"""Counts, lists and times in sentences."""

from collections.abc import Sequence


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.10g} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[object], most: int = 5) -> str:
    """For a message: the first few, and how many more there are."""
    first = ", ".join(map(str, items[:most]))
    return first if len(items) <= most else f"{first} and {len(items) - most:,} more"


def clock(seconds: float) -> str:
    """As a player shows a time: 1:23.5, or 1:02:03.0."""
    minutes, rest = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{rest:04.1f}" if hours else f"{minutes}:{rest:04.1f}"
