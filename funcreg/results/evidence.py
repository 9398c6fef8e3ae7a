"""A p-value for each term of a fit of curves, and the sd that its effect sizes are measured in."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.terms import Term
from funcreg.models.curve.model import CurvePosterior
from funcreg.models.curve.residual_curves import residual_curves
from funcreg.models.curve.whole_curve.flipping import whole_curve_p
from funcreg.numerics.linear import RANK_TOLERANCE, means_by

SMALLEST_P = 0.001
USUAL_RISK = 0.05
N_HALVINGS = 7  # of the range of log p, which leaves it known to 3%


def tested_terms(design: Design, reported: list[Term]) -> dict[str, list[Term]]:
    """For each term of the formula, its effects, averaged over the other factors."""
    found = {}
    for names in design.terms:
        terms = [
            term
            for term in reported
            if not term.given and {effect.variable for effect in term.effects} == set(names) and term.weights.any()
        ]
        if terms:
            found[":".join(names)] = terms
    return found


def p_of_term(
    terms: list[Term], trajectories: Trajectories, design: Design, posterior: CurvePosterior, seed: int
) -> float:
    """That all these effects are zero: by flipping signs where there are enough units, or else from their bands."""
    p = whole_curve_p(np.array([term.weights for term in terms]), trajectories, design, posterior, seed)
    return p_against(0, terms, posterior, seed) if p is None else p


def p_against(value: float, family: list[Term], posterior: CurvePosterior, seed: int) -> float:
    """The smallest risk at which a band leaves the value. Flipping signs would take a skewed mean for a departure."""

    def leaves_it(risk: float) -> bool:
        estimates = posterior.estimates(family, 1 - risk, seed)
        return any(((own.band_lower > value) | (own.band_upper < value)).any() for own in estimates)

    return smallest_risk(leaves_it)


def smallest_risk(rejects: Callable[[float], bool]) -> float:
    """The p-value of a test that can be made at any risk, by bisection of log p."""
    # The first split is at the usual risk, so that rounding never sets a p-value against the usual band.
    low, high = (SMALLEST_P, USUAL_RISK) if rejects(USUAL_RISK) else (USUAL_RISK, 1.0)
    if low == SMALLEST_P and rejects(SMALLEST_P):
        return SMALLEST_P
    for _ in range(N_HALVINGS):
        middle = np.sqrt(low * high)
        if rejects(middle):
            high = middle
        else:
            low = middle
    return float(high)


def sd_between_subjects(
    channel: np.ndarray, point: np.ndarray, trajectories: Trajectories, design: Design, posterior: CurvePosterior
) -> np.ndarray:
    """At each of these places: the pooled sd of the subjects' means in each condition, about their fitted values."""
    parts = residual_curves(trajectories, design.rows, posterior.mean)
    residuals = np.concatenate([part[:, channel, point] for part in parts])
    if not trajectories.is_sparse:
        residuals[np.isnan(trajectories.values[:, channel, point])] = np.nan
    cell = cells_of([design.subjects.unit, design.cell], len(residuals))
    n_coefficients = np.linalg.matrix_rank(means_by(cell, design.rows), rtol=RANK_TOLERANCE)
    # pandas leaves the gaps out.
    means = pd.DataFrame(residuals).groupby(cell).mean()
    return np.sqrt((means**2).sum() / (means.count() - n_coefficients).clip(lower=1)).to_numpy()
