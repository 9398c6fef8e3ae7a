"""Column names that mean something, in any letter case and with or without a unit."""

import re
from collections.abc import Iterable

from funcreg.errors import not_found

TIME = ("t", "time", "timestamp", "datetime", "date", "wavelength", "wavenumber", "percent", "frame")
CURVE = ("curve", "id", "trial", "curveid", "trialid", "trialno", "trialnumber")
SUBJECT = tuple(
    stem + ending
    for stem in ("subject", "participant", "subj", "sub", "patient", "person", "animal", "individual", "athlete")
    for ending in ("", "id", "no", "nr", "number", "code", "name")
) + ("pid", "ppt")
CHANNEL = ("channel", "variable", "coordinate", "axis", "component")
_UNIT = re.compile(
    r"(?P<name>.+?)\s*[(\[](?P<unit>[^()\[\]]*)[)\]]|(?P<time>(?i:time|t))[ _/.](?P<after>m?s|sec|min|h)"
)


def split_unit(column: str) -> tuple[str, str]:
    """`Time (s)` as `Time` and `s`."""
    found = _UNIT.fullmatch(column)
    return (found["name"] or found["time"], found["unit"] or found["after"] or "") if found else (column, "")


def plain(column: str) -> str:
    return re.sub(r"[\s_.#-]", "", split_unit(column)[0]).lower()


def special(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the names, in the order of the names."""
    plain_names = [(plain(column), column) for column in columns]
    return [column for name in names for own, column in plain_names if own == name]


def resolve(name: str, columns: Iterable[str], kind: str = "column") -> str:
    """The column that a user means: as written, else in another case, else with its unit left off."""
    known = list(columns)
    for simplify in (str, str.lower, plain):
        matches = [column for column in known if simplify(column) == simplify(name)]
        if len(matches) == 1:
            return matches[0]
    raise not_found(kind, name, known)
