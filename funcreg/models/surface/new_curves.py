"""Prediction intervals and bands: as wide as the held-out residuals, or wider where a row is extrapolated."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.curve.bands.multipliers import band_multipliers
from funcreg.models.curve.bands.sample import Sample
from funcreg.models.curve.bands.steadying import Steadying
from funcreg.models.surface.errors import Sources, kernel_like
from funcreg.models.surface.predictors import CurveRows
from funcreg.models.surface.problem import SurfaceProblem
from funcreg.models.surface.ridge import Ridge
from funcreg.models.surface.sharing import Sharing
from funcreg.numerics.linear import evenly, scatter_root

MOST_SIMULATED_CURVES = 300
HIGHEST_LEVERAGE = 0.99


@dataclass(frozen=True, kw_only=True)
class NewCurves:
    t: np.ndarray  # points, on the unit axis
    held_out: np.ndarray  # rows x points: residuals
    variance: np.ndarray  # points: theirs, where they were observed
    dof: float
    # A row's leverage is the variance of its estimated mean, over that of its own error.
    leverage_root: np.ndarray  # anything x columns of the design and points of the predictors
    slope_leverage: np.ndarray  # slopes x points
    usual_leverage: float  # of the held-out rows

    def spread(self, rows: CurveRows) -> np.ndarray:
        """Rows x points: the scale of Student's t."""
        leverage = _leverage_of(rows, self.leverage_root, self.slope_leverage)
        growth = ((1 + leverage) / (1 + self.usual_leverage)).clip(1)
        return np.sqrt(np.outer(growth, Steadying(self.t, cyclic=False)(self.variance, self.dof)))

    def multiplier(self, level: float, seed: int) -> float:
        """Of the band that holds a whole new curve."""
        some = self.held_out[evenly(len(self.held_out), MOST_SIMULATED_CURVES)]
        sample = Sample(
            group=self,
            residuals=some[:, None],
            weights=np.zeros(len(some)),
            is_lone=np.zeros(len(some), bool),
            dof=self.dof,
            sandwich_dof=self.dof,
            kernel=kernel_like(some, self.t),
            steadying=Steadying(self.t, cyclic=False),
        )
        return float(band_multipliers([[sample.with_a_new_unit()]], level, np.random.default_rng(seed))[0])


def learn_new_curves(problem: SurfaceProblem, ridge: Ridge, sources: Sources, values: np.ndarray) -> NewCurves:
    estimator = sources.estimator
    units = sources.units[0]
    is_shown = ~units.is_lone[units.unit]
    held_out = estimator.held_out(values, units.unit)[0][is_shown]
    is_seen = problem.is_seen[is_shown]

    missed = sources.misses.on_columns
    of_errors = ridge.coefficients(scatter_root(estimator.weights.T).T).T
    root = scatter_root(np.vstack([of_errors, missed / np.sqrt(max(len(missed), 1))]))
    root = root / np.sqrt(1 + ridge.sharing.ratios.sum())
    of_slopes = (estimator.slope_weights**2).sum(1)
    leverage = _leverage_of(problem.rows, root, of_slopes)[is_shown].clip(max=HIGHEST_LEVERAGE)
    return NewCurves(
        t=sources.t,
        held_out=held_out,
        variance=(held_out**2 * is_seen).sum(0) / is_seen.sum(0).clip(1),
        dof=_dof_of_a_curve(ridge.sharing, len(held_out)),
        leverage_root=root,
        slope_leverage=of_slopes,
        # A row with the leverage h has h / (1 - h) in a fit without it.
        usual_leverage=float(np.mean(leverage / (1 - leverage))),
    )


def _dof_of_a_curve(sharing: Sharing, n_rows: int) -> float:
    """Satterthwaite's, for the variance of a curve from a new level of every grouping."""
    shares = np.r_[sharing.ratios, 1] / (1 + sharing.ratios.sum())
    dofs = np.array([*(level.max() for level in sharing.levels), n_rows - 1]).clip(1)
    return float(min(1 / (shares**2 / dofs).sum(), dofs[-1]))


def _leverage_of(rows: CurveRows, root: np.ndarray, of_slopes: np.ndarray) -> np.ndarray:
    """For each row, averaged over the points."""
    return ((rows.columns @ root.T) ** 2).sum(1) + (rows.same**2 * of_slopes[:, None]).sum(0).mean(1)
