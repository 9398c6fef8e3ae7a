"""The conditions of a design, each with its mean and its curves, for figures to tell apart."""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.terms import Term
from funcreg.numerics.linear import evenly
from funcreg.report.drawing import Key, line_key
from funcreg.results.curve_fit import CurveFit

MOST_CONDITIONS = 12
MOST_DRAWN_CURVES = 120


@dataclass(frozen=True)
class Condition:
    mean: Term
    curves: np.ndarray  # the positions of those that are drawn
    members: np.ndarray  # and of all its curves


def conditions_of(fit: CurveFit) -> list[Condition]:
    """The finest cells that have a reported mean."""
    means = [term for term in fit.reported if term.kind == "mean"]
    finest = max(means, key=lambda term: len(term.given))
    chosen = [term for term in means if list(term.given) == list(finest.given)][:MOST_CONDITIONS]
    conditions = []
    for term in chosen:
        curves = members_of(fit, term)
        conditions.append(Condition(term, curves[evenly(len(curves), MOST_DRAWN_CURVES // len(chosen))], curves))
    return conditions


def members_of(fit: CurveFit, mean: Term) -> np.ndarray:
    is_matching = np.array([mean.given.items() <= levels.items() for levels in fit.levels_of_cells()])
    return np.flatnonzero(is_matching[fit.design.cell])


def condition_key(conditions: list[Condition]) -> Key:
    return line_key(condition.mean.name for condition in conditions)
