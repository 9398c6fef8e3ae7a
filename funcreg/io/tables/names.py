"""A name of its own for each column."""

from collections import Counter
from string import ascii_uppercase

from funcreg.errors import InputError

UNNAMED = "unnamed_"  # starts the name of a column that has no header


def unique_names(names: list[str], source: str) -> list[str]:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"{source}: the header '{name}' is repeated. Rename or remove one of the columns.")
    return [name or UNNAMED + _letters(position) for position, name in enumerate(names)]


def _letters(position: int) -> str:
    """A column's name in a spreadsheet: A to Z, then AA. Digits would look like an axis."""
    n_rounds, last = divmod(position, len(ascii_uppercase))
    leading = _letters(n_rounds - 1) if n_rounds else ""
    return leading + ascii_uppercase[last]
