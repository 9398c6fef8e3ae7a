"""A quick penalised fit of a binary or count regression, whose weights shape the coordinates that Stan moves in."""

from dataclasses import dataclass

import numpy as np

from funcreg.families.response import inverse_link
from funcreg.numerics.linear import sums_by

MOST_STEPS = 40
MOST_DIRECTIONS = 80


@dataclass(frozen=True)
class WorkingFit:
    """Near the mode, `response` is about normal around eta less its offset, with precision `weights`."""

    eta: np.ndarray  # rows
    response: np.ndarray  # rows
    weights: np.ndarray  # rows
    taus: np.ndarray  # fields
    subject: np.ndarray | None  # rows
    subject_sd: float

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Rows x columns made independent with unit variance, the subjects' effects counted as noise."""
        root = np.sqrt(self.weights)[:, None]
        if self.subject is None:
            return root * columns
        total = sums_by(self.subject, self.weights)[:, None]
        shrunk = (1 - (1 + self.subject_sd**2 * total) ** -0.5) * sums_by(self.subject, root**2 * columns) / total
        return root * (columns - shrunk[self.subject])


def working_fit(
    family: str,
    y: np.ndarray,
    offset: np.ndarray,
    fixed: np.ndarray,
    walks: list[np.ndarray],
    subject: np.ndarray | None,
    tau_log_sd: float,
) -> WorkingFit:
    """Reweighted least squares with MacKay's update of the scales. The columns of `fixed` have unit prior sd."""
    leading = [_leading(walk) for walk in walks]
    design = np.hstack([fixed, *leading])
    owner = np.repeat(np.arange(-1, len(walks)), [part.shape[1] for part in (fixed, *leading)])
    eta = np.log(y + 0.5) if family == "poisson" else y - 0.5
    taus, subject_sd = np.ones(len(walks)), 0.5
    for _ in range(MOST_STEPS):
        mean = inverse_link(family, eta)
        weights = (mean * (1 - mean) if family == "bernoulli" else mean).clip(1e-6)
        fit = WorkingFit(eta, eta - offset + (y - mean) / weights, weights, taus, subject, subject_sd)
        white, penalty = fit.whiten(np.c_[design, fit.response]), np.r_[taus, 1][owner] ** -2.0
        products = white.T @ white
        covariance = np.linalg.inv(products[:-1, :-1] + np.diag(penalty))
        coefficients = covariance @ products[:-1, -1]
        proposal = design @ coefficients
        if subject is not None:
            variance = 1 / (sums_by(subject, weights) + subject_sd**-2)
            effects = variance * sums_by(subject, weights * (fit.response - proposal))
            proposal, subject_sd = proposal + effects[subject], max(np.sqrt(np.mean(effects**2 + variance)), 0.05)
        squares, dof = (
            np.bincount(owner + 1, terms)[1:] for terms in (coefficients**2, 1 - np.diag(covariance) * penalty)
        )
        pull = np.log(taus) / tau_log_sd**2
        updated = np.sqrt((squares + (-pull).clip(0) * taus**2 + 1e-12) / (dof + pull.clip(0) + 1e-12))
        step = proposal + offset - eta
        if np.abs(step).max() < 0.01 and np.abs(np.log(updated / taus)).max() < 0.02:
            break
        eta, taus = eta + step.clip(-2, 2), updated.clip(taus / 3, taus * 3)
    return fit


def _leading(walk: np.ndarray) -> np.ndarray:
    """The columns rotated onto their strongest directions, which leaves their standard normal prior as it is."""
    if walk.shape[1] > len(walk):
        squares, left = np.linalg.eigh(walk @ walk.T)
        return (left * np.sqrt(squares.clip(0)))[:, -MOST_DIRECTIONS:]
    return walk @ np.linalg.eigh(walk.T @ walk)[1][:, -MOST_DIRECTIONS:]
