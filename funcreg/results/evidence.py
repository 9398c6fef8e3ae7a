"""What a paper asks of a fit of curves beside its bands: a p-value for each term, and the size of an effect."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.terms import Term
from funcreg.models.curve.model import CurvePosterior
from funcreg.models.curve.residual_curves import residual_curves
from funcreg.numerics.linear import RANK_TOLERANCE, means_by

SMALLEST_P = 0.001
N_HALVINGS = 8  # of the range of log p, which leaves it known to 3%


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


def hypotheses(design: Design, reported: list[Term]) -> dict[str, np.ndarray]:
    """The weights of those effects."""
    return {name: np.array([term.weights for term in terms]) for name, terms in tested_terms(design, reported).items()}


def p_against(value: float, mean: Term, posterior: CurvePosterior, seed: int) -> float:
    """The smallest risk at which the mean's band leaves the value. Flipping signs would take skew for a departure."""

    def leaves_it(risk: float) -> bool:
        (estimate,) = posterior.estimates([mean], 1 - risk, seed)
        return bool(((estimate.band_lower > value) | (estimate.band_upper < value)).any())

    return smallest_risk(leaves_it)


def smallest_risk(rejects: Callable[[float], bool]) -> float:
    low, high = SMALLEST_P, 1.0
    if rejects(SMALLEST_P):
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
