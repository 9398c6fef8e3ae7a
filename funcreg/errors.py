"""The two errors that users see, and the phrases their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data or the call is wrong. The message names the cause and the remedy."""


class ToolchainError(RuntimeError):
    """Stan could not be installed, compiled or run, or the results could not be written."""


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    separator = "; " if any("," in word for word in words[:most]) else ", "
    return separator.join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def not_found(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    by_lower = {str(other).lower(): str(other) for other in known}
    starts = [other for other in by_lower if other.startswith(name.lower() + " ")]
    nearest = starts or get_close_matches(name.lower(), by_lower, n=1)
    hint = f" Did you mean '{by_lower[nearest[0]]}'?" if nearest else ""
    choices = f" The choices are: {listing(by_lower.values(), 12)}." if by_lower else " There are none to choose from."
    return InputError(f"There is no {kind} '{name}'.{hint}{choices}")
