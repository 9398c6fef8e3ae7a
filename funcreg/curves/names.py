"""Matching column names in any letter case, with or without a unit; and the usual names of times and subjects."""

import re
from collections.abc import Iterable

from funcreg.errors import not_found

TIME = ("t", "time", "timestamp", "timestamps", "datetime", "date", "wavelength", "wavenumber", "percent", "frame")
CURVE = ("curve", "id", "trial", "curveid", "trialid", "trialno", "trialnumber")
_SUBJECT_STEMS = ("subject", "participant", "subj", "sub", "patient", "person", "animal", "individual", "athlete")
_SUBJECT_ENDINGS = ("", "id", "no", "nr", "number", "code", "name")
SUBJECT = tuple(stem + ending for stem in _SUBJECT_STEMS for ending in _SUBJECT_ENDINGS) + ("pid", "ppt")
CHANNEL = ("channel", "variable", "coordinate", "axis", "component")

_UNIT_IN_BRACKETS = re.compile(r"(?P<name>.+?)\s*[(\[](?P<unit>[^()\[\]]*)[)\]]")  # mass (kg), force [N]
_UNIT_AFTER_TIME = re.compile(r"(?P<name>(?i:time|t))[ _/.](?P<unit>m?s|sec|min|h)")  # time_ms, t/s
_SEPARATORS = re.compile(r"[\s_.#-]")
UNNAMED_CHANNEL = "x"


def split_unit(column: str) -> tuple[str, str]:
    """`Time (s)` as `Time` and `s`."""
    found = _UNIT_IN_BRACKETS.fullmatch(column) or _UNIT_AFTER_TIME.fullmatch(column)
    if found is None:
        return column, ""
    return found["name"], found["unit"]


def plain(column: str) -> str:
    """A name without its unit, separators and capitals: `Subject_ID` as `subjectid`."""
    name, _ = split_unit(column)
    return _SEPARATORS.sub("", name).lower()


def special(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the names, in the order of the names."""
    by_plain_name: dict[str, list[str]] = {}
    for column in columns:
        by_plain_name.setdefault(plain(column), []).append(column)
    return [column for name in names for column in by_plain_name.get(name, [])]


def resolve(name: str, columns: Iterable[str], kind: str = "column") -> str:
    """The column that a user means: as written, else in another case, else with its unit left off."""
    known = list(columns)
    for simplify in (str, str.lower, plain):
        matches = [column for column in known if simplify(column) == simplify(name)]
        if len(matches) == 1:
            return matches[0]
    raise not_found(kind, name, known)
