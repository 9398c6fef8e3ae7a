"""Headers that R rewrote: it puts an X before a digit, and a dot for each sign, slash, colon or space."""

import re

import numpy as np

from funcreg.curves.trajectories import FEWEST_POINTS

_DATE = re.compile(
    r"X(?P<date>\d{4}\.\d\d?\.\d\d?|\d\d?\.\d\d?\.(\d{4}|\d\d)|\d\d?\.[A-Za-z]{3}\.(\d{4}|\d\d))"
    r"([.T](?P<clock>\d\d?\.\d\d(\.\d\d)?)Z?)?"
)
_MONTH = re.compile(r"X(?P<year>(19|20)\d\d)\.(?P<month>0[1-9]|1[0-2])")
_CLOCK = re.compile(r"X([01]\d|2[0-4])\.[0-5]\d(\.[0-5]\d)?")
_EXPONENT = re.compile(r"X(?P<minus>\.?)(?P<digits>\d(\.\d+)?)[eE]\.(?P<power>\d\d+)")
_NUMBER = re.compile(r"X(?P<minus>\.?)(?P<digits>\d+(\.\d+)?)")


def before_r(columns: list[str]) -> list[str]:
    """The headers with dates, clock times and exponents as they were. Any other stays as it is."""
    numbered = [column for column in columns if re.match(r"X\.?\d", column)]
    if len(numbered) < FEWEST_POINTS:
        return columns
    original = _stamps(numbered) or _with_exponents(numbered)
    return [original.get(column, column) for column in columns]


def _stamps(columns: list[str]) -> dict[str, str]:
    # A number has no leading zero, as X09.30 has.
    if all(map(_CLOCK.fullmatch, columns)) and any(column.startswith("X0") for column in columns):
        return {column: column[1:].replace(".", ":") for column in columns}
    # Months run on into another year, as evenly spaced numbers would not.
    months = [found for found in map(_MONTH.fullmatch, columns) if found]
    if len(months) == len(columns) and len({found["year"] for found in months}) > 1:
        return {found.string: f"{found['year']}-{found['month']}" for found in months}
    stamps = {}
    for found in filter(None, map(_DATE.fullmatch, columns)):
        clock = " " + found["clock"].replace(".", ":") if found["clock"] else ""
        stamps[found.string] = found["date"].replace(".", "-") + clock
    return stamps


def _with_exponents(columns: list[str]) -> dict[str, str]:
    """X1e.05 was 1e-05 or 1e+05. The signs are those that put the axis in order."""
    exponents = [found for found in map(_EXPONENT.fullmatch, columns) if found]
    if not exponents:
        return {}
    n_exponents = len(exponents)
    # On an axis of powers of ten, the sign changes beside the smallest power.
    turn = int(np.argmin([int(found["power"]) for found in exponents]))
    readings = []
    for n_negative in (n_exponents, 0, turn, turn + 1):
        signs = "-" * n_negative + "+" * (n_exponents - n_negative)
        readings.append(
            {own.string: f"X{own['minus']}{own['digits']}e{sign}{own['power']}" for own, sign in zip(exponents, signs)}
        )
    for direction in (1, -1):
        for reading in readings:
            if (direction * np.diff(_numbers(columns, reading)) > 0).all():
                return reading
    return readings[0]


def _numbers(columns: list[str], reading: dict[str, str]) -> list[float]:
    texts = [reading.get(column, column) for column in columns if column in reading or _NUMBER.fullmatch(column)]
    return [float(text.replace("X.", "-").removeprefix("X")) for text in texts]
