"""The sandwich covariance of the coefficients, which does not take values as independent.

With P the prior's precision and H the posterior's, smoothing takes S = H^-1 P of the coefficients, and the estimate
has that added back once. With J the covariance of the score,

    covariance = S^2 P^-1 S^2'  +  A J A',    A = (I + S) H^-1

The first part is the remaining bias of smoothing. For the second, J comes from the residuals' dependence along the
curve, pooled over all curves, so it is known even where nothing happened. Wherever the scatter of a grouping's
independent units shows more than that, the excess is added.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.counts.jumps import Mode
from funcreg.models.curve.counts.tallies import Tallies
from funcreg.models.curve.counts.walk import Likelihood
from funcreg.numerics.linear import (
    TINY,
    chunks,
    grams_by,
    inverse_root,
    means_by,
    moments_by,
    row_products,
    scatter_root,
)

FEW_PAIRS = 0.01  # of the pairs at no lag: the covariance at a lag that has so few is shrunk by half
ROUNDING = 1e-9  # of a variance


@dataclass(frozen=True, kw_only=True)
class Leverages:
    """How much of the design each independent unit of a grouping carries."""

    whitener: np.ndarray  # columns x columns
    grams: np.ndarray  # units x columns x columns, of the whitened rows: they sum to the identity

    @staticmethod
    def of(unit: np.ndarray, rows: np.ndarray, weight: np.ndarray) -> "Leverages":
        weighted = rows * np.sqrt(weight)[:, None]
        whitener = inverse_root(weighted.T @ weighted)
        return Leverages(whitener=whitener, grams=grams_by(unit, weighted @ whitener))

    @property
    def has_a_lone_unit(self) -> bool:
        """One that is fitted exactly, so that nothing shows its error."""
        return bool(np.linalg.eigvalsh(self.grams).max() > 1 - ROUNDING)

    def restored(self, scores: np.ndarray) -> np.ndarray:
        """Units x bins x columns, with the CR2 correction for leverage."""
        inflation = inverse_root(np.eye(len(self.whitener)) - self.grams)
        return scores @ (self.whitener @ inflation @ np.linalg.inv(self.whitener))

    def dof(self, contrast: np.ndarray) -> float:
        """The effective number of units behind a contrast, less the share that fitting absorbs."""
        whitened = self.whitener @ contrast
        absorbed = self.grams @ whitened
        shares = absorbed @ whitened
        return float(shares.sum() * (shares.sum() - (absorbed**2).sum()) / max(shares @ shares, TINY))


@dataclass(frozen=True, kw_only=True)
class Residuals:
    """Both are curves x bins."""

    raw: np.ndarray
    sd: np.ndarray  # that independent values would give them

    @staticmethod
    def of(likelihood: Likelihood, coefficients: np.ndarray) -> "Residuals":
        tallies = likelihood.tallies
        mean = likelihood.means(coefficients)
        variance = tallies.exposure * likelihood.link.variance(mean)
        return Residuals(raw=tallies.events - tallies.exposure * mean, sd=np.sqrt(variance))

    def by_lag(self, design: Design) -> np.ndarray:
        """Bins: a curve's covariance at each lag, as a multiple of the variance of independent values.

        What a subject's trials share is left out, since it cancels in a comparison within subjects.
        """
        unit = design.subjects.unit
        own = self.raw
        if _has_trials(design):
            variance = self.sd**2
            own = own - variance * (means_by(unit, own) / means_by(unit, variance).clip(TINY))[unit]
        expected = _sums_by_lag(self.sd)
        found = _sums_by_lag(own) * len(own) / _n_free(design)
        return found / (expected + FEW_PAIRS * expected[0]) * (1 + FEW_PAIRS)

    def dispersion(self, design: Design) -> float:
        """The part of the variance that neighbouring bins do not share, and at least 1."""
        at_no_lag, at_one = self.by_lag(design)[:2]
        return float(max(at_no_lag - max(at_one, 0), 1))


@dataclass(frozen=True, kw_only=True)
class Errors:
    root: np.ndarray  # rank x bins x columns: of the covariance
    scatter: np.ndarray  # the same, from the units' scatter alone
    known: np.ndarray  # bins x columns x columns: the covariance if values were independent, which needs no estimate
    pooled: np.ndarray  # the same with the pooled dependence, and without the units' excess
    pooled_dof: float  # of that dependence
    leverages: list[Leverages]  # of each independent grouping


def errors_of(likelihood: Likelihood, mode: Mode, design: Design) -> Errors:
    tallies = likelihood.tallies
    shape = mode.coefficients.shape
    residuals = Residuals.of(likelihood, mode.coefficients)
    weighted_rows = tallies.rows[tallies.row] * tallies.weight[:, None] / likelihood.dispersion
    dependence = _dependence(residuals, design)
    from_score = mode.posterior_covariance + mode.shrinkage @ mode.posterior_covariance

    of_sampling = from_score @ _score_covariance(residuals, weighted_rows, dependence) @ from_score
    missed = mode.shrinkage @ mode.shrinkage @ mode.posterior_covariance @ mode.shrinkage.T
    total = of_sampling + missed
    roots = [np.linalg.cholesky(total + ROUNDING * np.diag(total.diagonal())).T.reshape(-1, *shape)]
    leverages = [_leverages(stratum.unit, tallies) for stratum in design.independent_strata]
    scatters = []
    for stratum, own in zip(design.independent_strata, leverages):
        scores = own.restored(moments_by(stratum.unit, residuals.raw, weighted_rows))
        influences = scatter_root(scores.reshape(len(scores), -1)) @ from_score
        scatters.append(influences.reshape(-1, *shape))
        roots.append(_excess(scatters[-1], _diagonal_blocks(of_sampling, shape)))
    information = likelihood.score_and_information(mode.coefficients)[1]
    by_bin = from_score.reshape(*shape, *shape).transpose(0, 2, 1, 3)
    if_independent = (by_bin @ information @ by_bin.mT).sum(1)
    # Each curve holds about this many independent stretches.
    n_stretches = dependence.trace() ** 2 / (dependence**2).sum()
    return Errors(
        root=np.concatenate(roots),
        scatter=np.concatenate(scatters),
        known=if_independent + _diagonal_blocks(missed, shape),
        pooled=_diagonal_blocks(total, shape),
        pooled_dof=float(_n_free(design) * n_stretches),
        leverages=leverages,
    )


def _leverages(unit: np.ndarray, tallies: Tallies) -> Leverages:
    """A curve counts as far as it was seen."""
    return Leverages.of(unit, tallies.rows[tallies.row], tallies.weight * tallies.exposure.sum(1))


def _n_free_within_subjects(design: Design) -> int:
    n_curves, n_columns = design.rows.shape
    return n_curves - design.subjects.n_units - (n_columns - design.subjects.n_between)


def _has_trials(design: Design) -> bool:
    """Enough of them to learn the dependence along the curve from differences within subjects."""
    return _n_free_within_subjects(design) >= design.subjects.n_units / 2


def _n_free(design: Design) -> int:
    """The curves that the dependence is learned from, less what was fitted to them."""
    n_curves, n_columns = design.rows.shape
    return _n_free_within_subjects(design) if _has_trials(design) else max(n_curves - n_columns, 1)


def _dependence(residuals: Residuals, design: Design) -> np.ndarray:
    """Bins x bins: the covariance of a curve's standardised values. It is never less than for independent ones."""
    from scipy.linalg import toeplitz

    multiples, patterns = np.linalg.eigh(toeplitz(residuals.by_lag(design)))
    return patterns * multiples.clip(1) @ patterns.T


def _score_covariance(residuals: Residuals, weighted_rows: np.ndarray, dependence: np.ndarray) -> np.ndarray:
    """For independent curves that all have this dependence."""
    n_curves, n_columns = weighted_rows.shape
    size = len(dependence) * n_columns
    products = np.zeros((size, size))
    for curves in chunks(n_curves, size):
        terms = row_products(residuals.sd[curves], weighted_rows[curves])
        products += terms.T @ terms
    return products * np.kron(dependence, np.ones((n_columns, n_columns)))


def _excess(influences: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    """The units' influences, shrunk in each bin and direction until their scatter is what it has beyond `pooled`."""
    whitener = inverse_root(pooled)
    whitened = influences.transpose(1, 0, 2) @ whitener
    ratios, directions = np.linalg.eigh(whitened.mT @ whitened)
    kept = np.sqrt(1 - 1 / ratios.clip(1))
    return (whitened @ (directions * kept[:, None]) @ directions.mT @ whitener @ pooled).transpose(1, 0, 2)


def _diagonal_blocks(covariance: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.einsum("kikj->kij", covariance.reshape(*shape, *shape)).copy()


def _sums_by_lag(curves: np.ndarray) -> np.ndarray:
    products = curves.T @ curves
    return np.array([products.trace(lag) for lag in range(len(products))])
