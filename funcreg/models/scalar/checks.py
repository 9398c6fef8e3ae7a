"""How many directions of each coefficient curve the data determine, with a warning where they are few."""

import numpy as np

from funcreg.errors import counted
from funcreg.journal import Journal
from funcreg.models.scalar.model import Regression
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.numerics.linear import project_out

FEW_DIRECTIONS = 5
ROUNDING = 1e-12  # of the largest eigenvalue


def determined_directions(
    posterior: ScalarPosterior, regression: Regression, fitted: np.ndarray, journal: Journal
) -> dict[str, int]:
    """For each field, how many orthogonal shapes of beta are measured with an error below beta's own size."""
    rows = regression.rows
    precision_root = regression.family.precision_root(fitted, posterior.sigma.mean())[:, None]
    fixed = np.linalg.qr(rows.fixed * precision_root)[0]
    etas = posterior.etas if isinstance(posterior, OutcomePosterior) else [posterior.coefficients]
    counts = {}
    for field, observation in zip(regression.predictors.fields, rows.observations):
        shares = field.domain.shares
        A = project_out(fixed, observation * precision_root) / np.sqrt(shares)
        information = np.linalg.eigvalsh(A @ A.T if len(A) < A.shape[1] else A.T @ A)
        mean_square = np.mean([shares @ own.betas[field.name].mean(0) ** 2 for own in etas])
        is_determined = (information * mean_square > 1) & (information > ROUNDING * information.max())
        counts[field.name] = int(is_determined.sum())
        if counts[field.name] < FEW_DIRECTIONS:
            journal.warn(
                f"The data determine only {counted(counts[field.name], 'direction')} of the coefficient curve of "
                f"'{field.name}'. The rest of its shape comes from the smoothness prior."
            )
    return counts
