"""What a scalar regression's data cannot tell, and the rows that it cannot explain."""

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import counted
from funcreg.journal import Journal
from funcreg.models.scalar.leave_one_out import HeldOut
from funcreg.models.scalar.model import Regression
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.numerics.linear import project_out

FEW_DIRECTIONS = 5
ROUNDING = 1e-12  # of the largest eigenvalue
OUTLIER_ALARM_RATE = 0.01  # of fits with no outlier


def determined_directions(
    posterior: ScalarPosterior, regression: Regression, fitted: np.ndarray, journal: Journal
) -> dict[str, int]:
    """For each field, how many orthogonal shapes of beta are measured with an error below beta's own size."""
    rows = regression.rows
    precision_root = regression.family.precision_root(fitted, posterior.sigma.mean())[:, None]
    fixed = np.linalg.qr(rows.fixed * precision_root)[0]
    counts = {}
    for field, observation in zip(regression.predictors.fields, rows.observations):
        shares = field.domain.shares
        A = project_out(fixed, observation * precision_root) / np.sqrt(shares)
        information = np.linalg.eigvalsh(A @ A.T if len(A) < A.shape[1] else A.T @ A)
        mean_square = shares @ posterior.coefficients.betas[field.name].mean(0) ** 2
        is_determined = (information * mean_square > 1) & (information > ROUNDING * information.max())
        counts[field.name] = int(is_determined.sum())
        if counts[field.name] < FEW_DIRECTIONS:
            journal.warn(
                f"The data determine only {counted(counts[field.name], 'direction')} of the coefficient curve of "
                f"'{field.name}'. The rest of its shape comes from the smoothness prior."
            )
    return counts


def warn_of_outliers(held_out: HeldOut, dataset: Dataset, journal: Journal) -> None:
    from scipy.special import ndtri

    surprise = np.abs(held_out.surprise)
    outliers = np.flatnonzero(surprise > -ndtri(OUTLIER_ALARM_RATE / 2 / len(surprise)))
    if len(outliers):
        worst_first = outliers[np.argsort(-surprise[outliers])]
        journal.warn(
            f"{counted(len(outliers), 'outlying row')}, far from what the others predict: "
            f"{dataset.labels(worst_first)}."
        )
