"""The conditions that figures tell apart."""

from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from funcreg.formula.terms import Term
from funcreg.numerics.linear import evenly
from funcreg.report.drawing import legend
from funcreg.results.curve_fit import CurveFit

MOST_CONDITIONS = 12
MOST_DRAWN_CURVES = 150


@dataclass(frozen=True)
class Condition:
    mean: Term
    curves: np.ndarray  # some of its own
    members: np.ndarray  # all of them


def conditions_of(fit: CurveFit) -> list[Condition]:
    """The finest cells that have a reported mean."""
    means = [term for term in fit.reported if term.kind == "mean"]
    finest = max(means, key=lambda term: len(term.given))
    chosen = [term for term in means if list(term.given) == list(finest.given)][:MOST_CONDITIONS]
    cells = fit.levels_of_cells()
    conditions = []
    for term in chosen:
        is_matching = np.array([term.given.items() <= levels.items() for levels in cells])
        curves = np.flatnonzero(is_matching[fit.design.cell])
        conditions.append(Condition(term, curves[evenly(len(curves), MOST_DRAWN_CURVES // len(chosen))], curves))
    return conditions


def name_conditions(figure: Figure, lines: list[Artist], conditions: list[Condition]) -> None:
    if len(conditions) > 1:
        legend(figure, lines, [condition.mean.name for condition in conditions])
