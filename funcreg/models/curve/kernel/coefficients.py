"""The kernel model's coefficients given its scales:  a ~ Normal(P^-1 b, P^-1), with P and b as in stan/kernel.stan."""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.kernel.series import Batch
from funcreg.models.estimate import stride_for
from funcreg.numerics.linear import RANK_TOLERANCE, chunks, members
from funcreg.numerics.splines import SplineBasis

SCALES = ("alpha", "rho", "sigma")  # the first columns of draws x scales, before any taus
FACTORISING_BUDGET = 3e7  # operations, for all draws together


@dataclass(frozen=True, kw_only=True)
class CoefficientPrior:
    """Independent normal weights for each column of the design. A penalty splits them into smooth and rough ones."""

    rotation: np.ndarray  # splines x weights of one column
    sd: np.ndarray  # weights of all columns
    tau_of: np.ndarray  # weights of all columns: the tau that multiplies its sd, counted from 1, or 0 for none
    n_tau: int

    @staticmethod
    def of(basis: SplineBasis, n_columns: int, smooth_sd: float, is_penalised: bool) -> "CoefficientPrior":
        rotation = np.eye(basis.size)
        is_rough = np.zeros(basis.size, bool)
        if is_penalised:
            smooth, rough = basis.smooth_and_rough()
            rotation = np.c_[smooth, rough]
            is_rough[smooth.shape[1] :] = True
        column = np.arange(1, n_columns + 1)[:, None]
        return CoefficientPrior(
            rotation=rotation,
            sd=np.tile(np.where(is_rough, 1, smooth_sd), n_columns),
            tau_of=np.where(is_rough, column, 0).ravel(),
            n_tau=n_columns if is_penalised else 0,
        )

    @property
    def tau_names(self) -> list[str]:
        return ["tau"] if self.n_tau == 1 else [f"tau[{number + 1}]" for number in range(self.n_tau)]

    def sd_given(self, scales: np.ndarray) -> np.ndarray:
        """Draws x weights, from draws x scales."""
        taus = scales[:, len(SCALES) :]
        return self.sd * np.c_[np.ones(len(scales)), taus][:, self.tau_of]

    def as_splines(self, weights: np.ndarray) -> np.ndarray:
        """Rows x design columns x splines, from rows x weights."""
        return weights.reshape(len(weights), -1, len(self.rotation)) @ self.rotation.T


def draw_coefficients(
    batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draws x weights. Where factorising P is costly, neighbouring draws share one draw of the scales."""
    size = prior_sd.shape[1]
    cost = sum(batch.n_rows * (batch.n_points + size) ** 2 for batch in batches) + size**3
    memory = sum(batch.table.size + batch.place.size * batch.n_points for batch in batches) + size**2
    stride = stride_for(cost, FACTORISING_BUDGET)
    scales = scales[::stride]
    prior_sd = prior_sd[::stride]
    draws = rng.standard_normal((len(scales), size, stride))
    for held in chunks(len(scales), memory):
        precision, moment = _normal_equations(batches, scales[held], prior_sd[held])
        root = np.linalg.cholesky(precision)
        draws[held] = np.linalg.solve(root.mT, draws[held] + np.linalg.solve(root, moment))
    return draws.mT.reshape(-1, size)


def influences_of(batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray, design: Design) -> list[np.ndarray]:
    """Units x coefficients, for each independent stratum and last for the single curves.

    It is how far they move when a unit is left out, at the median scales. Its scatter is a sandwich variance.
    """
    scales = np.median(scales, axis=0, keepdims=True)
    (precision,), (moment,) = _normal_equations(batches, scales, np.median(prior_sd, axis=0, keepdims=True))
    covariance = np.linalg.inv(precision)
    of_curves = np.zeros((len(design.rows), len(precision)))
    tables: dict[int, np.ndarray] = {}  # each curve's whitened design, beside its residuals
    for batch in batches:
        (white,) = batch.whitened(scales)
        X = white[..., :-1]
        white[..., -1:] -= X @ (covariance @ moment)
        # Leave-one-curve-out residuals: (I - H_i)^-1 r_i.
        freed = np.linalg.solve(np.eye(batch.n_points) * (1 + RANK_TOLERANCE) - X @ covariance @ X.mT, white[..., -1:])
        of_curves[batch.curves] = (X.mT @ freed)[..., 0] @ covariance
        tables.update(zip(batch.curves, white))
    if not design.groupings:
        return [of_curves, of_curves]
    of_strata = [_jackknife(stratum.unit, tables, precision) for stratum in design.independent_strata]
    return [*of_strata, of_curves]


def _jackknife(unit: np.ndarray, tables: dict[int, np.ndarray], precision: np.ndarray) -> np.ndarray:
    """(P - X_u' X_u)^-1 X_u' r_u for each unit u."""
    n_units = unit.max() + 1
    moves = np.zeros((n_units, len(precision)))
    for number, curves in enumerate(members(unit)):
        table = np.vstack([np.empty((0, len(precision) + 1)), *(tables[curve] for curve in curves if curve in tables)])
        products = table[:, :-1].T @ table
        moves[number] = np.linalg.solve(precision * (1 + RANK_TOLERANCE) - products[:, :-1], products[:, -1])
    return moves * np.sqrt((n_units - 1) / n_units)


def _normal_equations(batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P and b, for each draw of the scales."""
    size = prior_sd.shape[1]
    products = np.zeros((len(scales), size + 1, size + 1))
    for batch in batches:
        white = batch.whitened(scales).reshape(len(scales), -1, size + 1)
        products += white.mT @ white
    return products[:, :-1, :-1] + np.eye(size) / prior_sd[:, None] ** 2, products[:, :-1, -1:]
