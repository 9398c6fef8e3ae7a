"""Penalised iteratively reweighted least squares, whose weights shape the coordinates that Stan moves in."""

from dataclasses import dataclass

import numpy as np

from funcreg.families.family import LinkFamily
from funcreg.models.scalar.quick_fit import leading_columns

TAU_LOG_SD = 2.0  # of the default log-normal prior of a step size
MOST_STEPS = 40
MOST_DIRECTIONS = 80
LEAST_WEIGHT = 1e-6
# One step moves eta and tau no further than this, or it could overshoot for good.
LONGEST_ETA_STEP = 2
LARGEST_TAU_FACTOR = 3
# The fit has settled when no step is longer than this.
SETTLED_ETA = 0.01
SETTLED_LOG_TAU = 0.02
EMPTY = 1e-12  # keeps the update of a field that the data do not reach at 1


@dataclass(frozen=True, kw_only=True)
class WorkingFit:
    """Near the mode, `response` is about normal around eta less its offset, with precision `weights`."""

    eta: np.ndarray  # rows
    response: np.ndarray  # rows
    weights: np.ndarray  # rows
    taus: np.ndarray  # fields
    leverage: np.ndarray  # rows

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Rows x columns, scaled to unit variance."""
        return np.sqrt(self.weights)[:, None] * columns


def working_fit(
    family: LinkFamily,
    y: np.ndarray,
    offset: np.ndarray,
    fixed: np.ndarray,
    walks: list[np.ndarray],
) -> WorkingFit:
    """Reweighted least squares with MacKay's update of the scales. The columns of `fixed` have unit prior sd."""
    blocks = [fixed, *(leading_columns(walk, MOST_DIRECTIONS) for walk in walks)]
    design = np.hstack(blocks)
    block = np.repeat(np.arange(len(blocks)), [part.shape[1] for part in blocks])
    eta = family.starting_eta(y)
    taus = np.ones(len(walks))
    for _ in range(MOST_STEPS):
        mean = family.mean(eta)
        weights = family.weights(mean).clip(LEAST_WEIGHT)
        response = eta - offset + (y - mean) / weights
        white = np.sqrt(weights)[:, None] * np.c_[design, response]
        products = white.T @ white
        penalty = np.r_[1, taus][block] ** -2.0
        covariance = np.linalg.inv(products[:-1, :-1] + np.diag(penalty))
        coefficients = covariance @ products[:-1, -1]
        proposal = design @ coefficients
        last_eta = eta
        last_taus = taus

        squares = np.bincount(block, coefficients**2)[1:]
        n_determined = np.bincount(block, 1 - np.diag(covariance) * penalty)[1:]
        updated = _updated_taus(taus, squares, n_determined)
        step = proposal + offset - eta
        if np.abs(step).max() < SETTLED_ETA and np.abs(np.log(updated / taus)).max() < SETTLED_LOG_TAU:
            break
        eta = eta + step.clip(-LONGEST_ETA_STEP, LONGEST_ETA_STEP)
        taus = updated.clip(taus / LARGEST_TAU_FACTOR, taus * LARGEST_TAU_FACTOR)
    leverage = weights * ((design @ covariance) * design).sum(1)
    return WorkingFit(eta=last_eta, response=response, weights=weights, taus=last_taus, leverage=leverage)


def _updated_taus(taus: np.ndarray, squares: np.ndarray, n_determined: np.ndarray) -> np.ndarray:
    """tau^2 = squares / determined directions, with the prior's pull added on the side that keeps both positive."""
    pull = np.log(taus) / TAU_LOG_SD**2
    return np.sqrt((squares + (-pull).clip(0) * taus**2 + EMPTY) / (n_determined + pull.clip(0) + EMPTY))
