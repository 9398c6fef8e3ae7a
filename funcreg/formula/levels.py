"""The levels of a factor, in the order in which people compare them."""

import re

import numpy as np
import pandas as pd

from funcreg.errors import InputError, not_found
from funcreg.formula.expressions import Expression
from funcreg.limits import check_limit

# Levels that people subtract, and those that lie between. All others follow in alphabetical order.
FIRST_LEVELS = ("pre", "before", "baseline", "control", "healthy", "placebo", "sham", "slow", "low", "small", "absent")
MIDDLE_LEVELS = ("normal", "medium", "mid", "during")
# A dash is a minus sign only at the start: in "day-2" it is a letter.
_NUMBER_OR_LETTER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)|(\D)")


def levels_of(expression: Expression, labels: np.ndarray, covariates: pd.DataFrame) -> list[str]:
    """The levels that occur among the labels, with the reference first."""
    alphabetical = sorted(set(labels))  # settles ties, such as 1 and 01
    present = sorted(alphabetical, key=level_order)
    check_limit("columns of the design", len(present), f"'{expression.name}' has that many levels; is it a label?")
    order = _chosen_order(expression, covariates)
    if order is None:
        order = present
    for level in present:
        if level not in order:
            raise InputError(f"'{expression.name}' has the level '{level}', which levels=[...] leaves out. Add it.")
    if expression.reference is not None and expression.reference not in present:
        raise not_found(f"level of '{expression.name}' called", expression.reference, present)
    reference = [level for level in order if level == expression.reference]
    others = [level for level in order if level in present and level != expression.reference]
    return reference + others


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
