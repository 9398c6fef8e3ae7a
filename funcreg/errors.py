"""The two errors that users see, and the phrases their messages share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from funcreg.spelling import for_the_caller

ITEMS_LISTED = 6  # enough to recognise a list, in a message of a line or two
CHOICES_LISTED = 12  # more, since the user has to pick one


class _Worded(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(for_the_caller(message))


class InputError(_Worded, ValueError):
    """The data or the call is wrong. The message names the cause and the remedy."""


class ToolchainError(_Worded, RuntimeError):
    """Stan could not be installed, compiled or run, or the results could not be written."""


def listing(items: Iterable[object], most: int = ITEMS_LISTED) -> str:
    """The first few items, and how many more there are. One that would be taken for an option is put in quotes."""
    words = [str(item) for item in items]
    shown = [f"'{word}'" if re.search(r"(?<![^\s(])--[a-z]", word) else word for word in words[:most]]
    separator = "; " if any("," in word for word in shown) else ", "
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return separator.join(shown) + more


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def not_found(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    by_lower = {str(other).lower(): str(other) for other in known}
    if not by_lower:
        return InputError(f"There is no {kind} '{name}'. There are none to choose from.")
    nearest = _nearest(name.lower(), list(by_lower))
    hint = "" if nearest is None else f" Did you mean '{by_lower[nearest]}'?"
    choices = listing(by_lower.values(), CHOICES_LISTED)
    return InputError(f"There is no {kind} '{name}'.{hint} The choices are: {choices}.")


def _nearest(name: str, known: list[str]) -> str | None:
    """One that goes on with more words, as `mass (kg)` does for `mass`, or else the closest in spelling."""
    for other in known:
        if other.startswith(name + " "):
            return other
    closest = get_close_matches(name, known, n=1)
    return closest[0] if closest else None
