"""Rows that lie far from what the others predict, also where several would hide each other."""

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import counted
from funcreg.journal import Journal
from funcreg.models.scalar.model import Regression
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.models.scalar.quick_fit import held_out_errors, lines_and_walks
from funcreg.numerics.linear import chunks

ALARM_RATE = 0.01  # of fits with no outlier
# Of the median absolute deviation (MAD) of normal values.
SD_PER_MAD = 1.4826
MAD_EFFICIENCY = 0.37
FITTED_DIRECTIONS = 8  # about as many as a fit takes from the rows
GROSS = 5  # robust sds, at least
# The sd of the model's errors over the robust sd. With less, it may follow a sharp signal that the quick fit cannot.
LEAST_WIDENING = 1.5
LEAST_SD = 0.01  # of the sd of all errors, so that rounding makes no outlier
# Outliers bend a fit to few rows, so that is repeated on the rows that agree best.
FEW_ROWS = 500
N_REFITS = 4
KEPT_SHARE = 0.75
FEWEST_FREE_ROWS = 10


def warn_of_outliers(
    posterior: ScalarPosterior, regression: Regression, fitted: np.ndarray, dataset: Dataset, journal: Journal
) -> None:
    from scipy.special import ndtri

    surprise = np.abs(posterior.held_out.surprise)
    tail = ALARM_RATE / 2 / len(surprise)
    is_hidden = _are_gross(posterior, regression, fitted, tail)
    outliers = np.flatnonzero((surprise > -ndtri(tail)) | is_hidden)
    if len(outliers):
        worst_first = outliers[np.argsort(-surprise[outliers])]
        journal.warn(
            f"{counted(len(outliers), 'outlying row')}, far from what the others predict: "
            f"{dataset.labels(worst_first)}."
        )


def _are_gross(posterior: ScalarPosterior, regression: Regression, fitted: np.ndarray, tail: float) -> np.ndarray:
    """By the spread of most rows, which outliers do not widen as they do the fitted noise."""
    from scipy.special import stdtrit

    straight = regression.family.straightened(regression.y, fitted)
    if straight is None:
        return np.zeros(len(fitted), bool)
    errors = straight.values - straight.fitted
    n_rows = len(errors)
    fitted_sd = errors.std()
    if n_rows <= FEW_ROWS:
        errors = _refitted(regression, straight.values - _offset_and_effects(posterior, regression), errors)
    distances = errors - np.median(errors)
    # Of ratings, over half may be equal, and the next rating is no outlier.
    step = np.median(np.diff(np.unique(straight.values))) if np.ptp(straight.values) else 0
    sd = max(_robust_sd(errors), LEAST_SD * errors.std(), step / 2)
    if fitted_sd < LEAST_WIDENING * sd:
        return np.zeros(n_rows, bool)
    n_free = MAD_EFFICIENCY * max(n_rows - FITTED_DIRECTIONS, FEWEST_FREE_ROWS)
    limit = max(GROSS, -stdtrit(n_free, tail)) * np.maximum(sd, straight.least_sd)
    return (distances if straight.only_high else np.abs(distances)) > limit


def _refitted(regression: Regression, values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    lines, walks = lines_and_walks(regression.predictors.fields, regression.rows.observations)
    free = np.c_[regression.rows.fixed, lines]
    n_kept = int(KEPT_SHARE * len(values))
    if n_kept - free.shape[1] < FEWEST_FREE_ROWS:
        return errors
    for _ in range(N_REFITS):
        is_kept = np.abs(errors - np.median(errors)).argsort().argsort() < n_kept
        errors = held_out_errors(values, free, walks, is_kept)
    # Rows that were chosen for agreeing agree too well, so all but the suspects come back.
    for _ in range(N_REFITS):
        is_kept |= np.abs(errors - np.median(errors)) < GROSS * _robust_sd(errors)
        errors = held_out_errors(values, free, walks, is_kept)
    return errors


def _robust_sd(errors: np.ndarray) -> float:
    return float(SD_PER_MAD * np.median(np.abs(errors - np.median(errors))))


def _offset_and_effects(posterior: ScalarPosterior, regression: Regression) -> np.ndarray:
    rows = regression.rows
    total = rows.offset.copy()
    for effects, level in zip(posterior.coefficients.effects, rows.levels):
        for part in chunks(len(total), len(effects.draws)):
            total[part] += effects.of_known_levels(rows, level, part).mean(1)
    return total
