"""The levels of a factor, in the order in which people compare them."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import patsy

from funcreg.errors import InputError, listing, not_found
from funcreg.formula.expressions import Expression
from funcreg.io.cells import label_of
from funcreg.limits import check_limit

# Levels that people subtract, and those that lie between. All others follow in alphabetical order.
FIRST_LEVELS = ("pre", "before", "baseline", "control", "healthy", "placebo", "sham", "slow", "low", "small", "absent")
MIDDLE_LEVELS = ("normal", "medium", "mid", "during")
ORDERED_CODINGS = ("Poly", "Helmert", "Diff")
SETTINGS = {"Treatment": "reference", "Sum": "omit", "Poly": "scores"}
# A dash is a minus sign only at the start: in "day-2" it is a letter.
_NUMBER_OR_LETTER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)|(\D)")


def ordered_levels(expression: Expression, labels: np.ndarray, covariates: pd.DataFrame) -> list[str]:
    """The levels that occur among the labels, with the reference first."""
    alphabetical = sorted(set(labels))  # settles ties, such as 1 and 01
    present = sorted(alphabetical, key=level_order)
    check_limit("columns of the design", len(present), f"'{expression.name}' has that many levels; is it a label?")
    chosen = _chosen_order(expression, covariates)
    if chosen is not None:
        _refuse_faulty_order(expression, chosen, present)
    if expression.coding is None:
        return [level for level in chosen or present if level in present]
    # A stated coding counts the levels as patsy does.
    order = chosen or _in_patsys_order(present)
    if expression.coding == "Treatment":
        reference = _level_meant(expression, _setting(expression, 0), order, present)
        return [reference, *(level for level in order if level in present and level != reference)]
    if len(order) > len(present):
        absent = listing(level for level in order if level not in present)
        raise InputError(f"'{expression.code}' codes levels that no row has: {absent}. Leave them out of its levels.")
    if expression.coding in ORDERED_CODINGS and order != (chosen or present):
        raise InputError(
            f"{expression.coding} depends on the order of the levels of '{expression.name}', and the alphabet's "
            f"({listing(order)}) is hardly meant. State it, as in levels={present}."
        )
    return order


def contrast_of(expression: Expression, levels: list[str]) -> object | None:
    """patsy's coding of these levels, where another than the treatment coding is stated."""
    if expression.coding in (None, "Treatment"):
        return None
    if expression.coding == "Sum":
        omitted = _level_meant(expression, _setting(expression, -1), levels, levels)
        return patsy.Sum(omitted)
    scores = _setting(expression, None)
    if scores is None:
        return getattr(patsy, str(expression.coding))()
    are_numbers = isinstance(scores, list | tuple) and all(isinstance(score, int | float) for score in scores)
    if not (are_numbers and len(set(scores)) == len(scores) == len(levels)):
        raise InputError(f"'{expression.code}' needs {len(levels)} different numbers as scores, one for each level.")
    return patsy.Poly(scores)


def _setting(expression: Expression, default: int | None) -> Any:
    """The one setting that a coding may have."""
    allowed = SETTINGS.get(str(expression.coding))
    if not expression.coding_settings:
        return default
    (keyword, value), *others = expression.coding_settings
    if others or allowed is None or keyword not in (None, allowed):
        takes = f"only the setting '{allowed}'" if allowed else "no settings"
        raise InputError(f"'{expression.code}' is wrong: {expression.coding} takes {takes}.")
    return default if value is None else value


def _level_meant(expression: Expression, stated: object, order: list[str], present: list[str]) -> str:
    """A level by its name; or else, if a whole number is no level's name, by its position from 0."""
    level = label_of(stated)
    is_written = any(value is not None for _, value in expression.coding_settings)
    names_a_level = is_written and level in order
    if not names_a_level and isinstance(stated, int) and -len(order) <= stated < len(order):
        level = order[stated]
    if level not in present:
        raise not_found(f"level of '{expression.name}' called", level, present)
    return level


def _in_patsys_order(levels: list[str]) -> list[str]:
    """Numbers by value, and text by its characters' codes."""
    try:
        return sorted(levels, key=float)
    except ValueError:
        return sorted(levels)


def _refuse_faulty_order(expression: Expression, order: list[str], present: list[str]) -> None:
    for level, count in Counter(order).items():
        if count > 1:
            raise InputError(f"levels=[...] of '{expression.name}' has '{level}' twice. Name each level once.")
    for level in present:
        if level not in order:
            raise InputError(f"'{expression.name}' has the level '{level}', which levels=[...] leaves out. Add it.")


def level_order(level: str) -> tuple[int, list[tuple[float, str]]]:
    """A key for sorting: baselines first, and numbers by value, so 2 before 10, and before any letter."""
    lowered = level.lower()
    pieces = [(float(number) if number else np.inf, letter) for number, letter in _NUMBER_OR_LETTER.findall(lowered)]
    if lowered in FIRST_LEVELS:
        return 0, pieces
    if lowered in MIDDLE_LEVELS:
        return 1, pieces
    return 2, pieces


def _chosen_order(expression: Expression, covariates: pd.DataFrame) -> list[str] | None:
    """The user's own order, from levels=[...] or from a categorical column."""
    if expression.stated_levels:
        return expression.stated_levels
    column = covariates.get(expression.name)
    if hasattr(column, "cat"):
        return list(column.cat.categories)
    return None
