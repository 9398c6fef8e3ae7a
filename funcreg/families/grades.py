"""The order of words that are grades, where it can be told."""

import re

import pandas as pd

from funcreg.errors import InputError, listing
from funcreg.families.family import Outcomes
from funcreg.formula.expressions import Expression

# Each from low to high. Words are ordered only if one scale has them all.
SCALES = [
    scale.split(", ")
    for scale in (
        "none, absent, no, healthy, control, normal, minimal, trace, slight, mild, moderate, marked, severe, "
        "very severe, profound, extreme, critical",
        "none, very low, low, medium, mid, middle, intermediate, moderate, normal, high, very high",
        "none, weak, moderate, medium, strong, very strong",
        "tiny, small, medium, large, huge",
        "very slow, slow, normal, medium, fast, very fast",
        "very poor, very bad, poor, bad, fair, average, good, very good, excellent",
        "much worse, worse, same, unchanged, better, improved, much better",
        "never, rarely, seldom, sometimes, often, usually, always",
        "strongly disagree, disagree, neutral, agree, strongly agree",
        "0, i, ii, iii, iv, v, vi, vii, viii, ix, x",
    )
]
# Such as "grade 2", "stage IV" and "2+".
_NUMBERED = re.compile(r"(?P<stem>.*?)(?:(?P<number>(?:^-)?\d+(?:\.\d+)?)|\b(?P<roman>[ivx]+))\+?")


def natural_order(words: list[str]) -> list[str] | None:
    plain = [" ".join(word.lower().replace("_", " ").split()) for word in words]
    ranks = _ranks_on_a_scale(plain) or _ranks_by_number(plain)
    if ranks is None or len(set(ranks)) < len(words):
        return None
    return [word for _, word in sorted(zip(ranks, words))]


def grades_in_order(outcomes: Outcomes, classes: list[str]) -> list[str]:
    """Numbers and a stated order stand as they are. The alphabet is never taken for an order."""
    variable = outcomes.variable
    covariates = outcomes.dataset.covariates
    if not variable.levels or Expression(variable.code, covariates).stated_levels:
        return classes
    # pandas sorts the categories of a column whose order nobody stated.
    dtype = covariates[variable.columns[0]].dtype
    if isinstance(dtype, pd.CategoricalDtype) and (dtype.ordered or classes != sorted(classes)):
        return classes
    order = natural_order(classes)
    if order is None:
        raise InputError(
            f"The order of the classes of '{variable.name}' ({listing(classes)}) cannot be told from their names. "
            f"State it in the formula, as in C({variable.name}, levels=['LOWEST', ..., 'HIGHEST']) ~ A(x)."
        )
    return order


def _ranks_on_a_scale(words: list[str]) -> list[float] | None:
    for scale in SCALES:
        if set(words) <= set(scale):
            return [scale.index(word) for word in words]
    return None


def _ranks_by_number(words: list[str]) -> list[float] | None:
    matches = [found for word in words if (found := _NUMBERED.fullmatch(word))]
    if len(matches) < len(words) or len({found["stem"] for found in matches}) > 1:
        return None
    if all(found["number"] for found in matches):
        return [float(found["number"]) for found in matches]
    return _ranks_on_a_scale([found["roman"] or found["number"] for found in matches])
