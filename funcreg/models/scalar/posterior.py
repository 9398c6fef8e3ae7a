"""The posterior of a scalar regression, and its predictions."""

from dataclasses import dataclass

import numpy as np

from funcreg.families.response import inverse_link, log_density
from funcreg.models.scalar.predictors import Rows
from funcreg.numerics.linear import chunks


@dataclass(frozen=True)
class HeldOut:
    """How each training row fares when it is left out."""

    log_density: np.ndarray  # rows
    surprise: np.ndarray  # rows: the normal score of its tail probability


@dataclass(frozen=True)
class ScalarPosterior:
    family: str
    betas: list[np.ndarray]  # for each field, draws x points
    coefficients: np.ndarray  # draws x fixed columns
    effects: np.ndarray  # draws x subjects
    subject_sd: np.ndarray  # draws; zero without subjects
    sigma: np.ndarray  # draws; zero unless Gaussian

    def linear(self, rows: Rows, part: slice) -> np.ndarray:
        """eta for some rows: rows x draws. An unknown subject adds nothing here."""
        eta = rows.offset[part, None] + rows.fixed[part] @ self.coefficients.T
        for observation, beta in zip(rows.observations, self.betas):
            eta += observation[part] @ beta.T
        is_known = rows.subject[part] >= 0
        eta[is_known] += self.effects.T[rows.subject[part][is_known]]
        return eta

    def predict(
        self, rows: Rows, gap_variance: np.ndarray, level: float, y: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """The mean and interval of a new observation (of its probability, if binary); with `y`, its log density too."""
        from scipy.special import ndtri

        n_draws, rng = len(self.sigma), np.random.default_rng(0)
        # One set of normal scores for every row, so that a prediction does not depend on the rows beside it.
        scores = rng.permutation(ndtri((np.arange(n_draws) + 0.5) / n_draws))
        columns = {
            name: np.empty(len(gap_variance)) for name in ("mean", "lower", "upper", *["log_density"] * (y is not None))
        }
        for part in chunks(len(gap_variance), n_draws):
            eta = self.linear(rows, part)
            sd = np.sqrt(gap_variance[part, None] + (rows.subject[part, None] < 0) * self.subject_sd**2 + self.sigma**2)
            drawn = eta + sd * scores
            is_gaussian = self.family == "gaussian"
            outcomes = inverse_link(self.family, drawn)
            columns["mean"][part] = (eta if is_gaussian else outcomes).mean(1)
            if self.family == "poisson":
                outcomes = np.array([np.random.default_rng(0).poisson(rates) for rates in outcomes])
            method = "inverted_cdf" if self.family == "poisson" else "linear"
            columns["lower"][part], columns["upper"][part] = np.quantile(
                outcomes, [(1 - level) / 2, (1 + level) / 2], 1, method=method
            )  # type: ignore[call-overload]
            if y is not None:
                densities = log_density(self.family, y[part, None], eta if is_gaussian else drawn, sd.clip(1e-150))
                columns["log_density"][part] = np.logaddexp.reduce(densities, axis=1) - np.log(n_draws)
        return columns
