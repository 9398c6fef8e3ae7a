"""How well a prior on beta suits a Gaussian regression, judged quickly at its likeliest scales.

Each grouping has a random intercept here, or a rough beta would win by recognising the levels from their curves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.blocks import Blocks, block_grams
from funcreg.models.scalar.gaussian.likeliest_scales import Point, VarianceModel
from funcreg.models.scalar.gaussian.rotation import FAINT, reached_beyond
from funcreg.models.scalar.gaussian.stan_data import (
    LOG_TAU_GRID,
    NOISE_FLOOR,
    SIGMA_LOG_MEDIAN,
    SIGMA_LOG_SD,
    TAU_LOG_SD,
)
from funcreg.models.scalar.model import Regression
from funcreg.numerics.domains import Domain
from funcreg.numerics.linear import (
    RANK_TOLERANCE,
    TINY,
    column_space,
    evenly,
    members,
    project_out,
    root_mean_square,
    row_length,
)

MOST_ROWS = 1000  # a step costs their cube; more are thinned evenly
FEWEST_FREE_ROWS = 8
LOG_RATIOS = LOG_TAU_GRID + 2  # of tau to sigma, among which the search starts


@dataclass(frozen=True, kw_only=True)
class Performance:
    """Both are comparable between the priors of one audition."""

    log_density: float  # of the response and the scales, at their mode
    held_out_error: float  # a root mean square


class Audition:
    """The rows with covariates and lines projected out, since every prior leaves those free."""

    def __init__(self, regression: Regression) -> None:
        rows = regression.rows
        some = evenly(len(regression.y), MOST_ROWS)
        fixed = _span(rows.fixed[some])
        self.observations = [project_out(fixed, A[some]) for A in rows.observations]
        lines = [
            A @ field.lines / max(row_length(A), TINY)
            for A, field in zip(self.observations, regression.predictors.fields)
        ]
        self.free = column_space(np.hstack([fixed, *lines]))
        self.levels = [np.unique(level[some], return_inverse=True)[1] for level in rows.levels]

        y = project_out(fixed, (regression.y - rows.offset)[some])
        remaining = project_out(self.free, y)
        self.n_free = len(y) - self.free.shape[1]
        self.can_tell = self.n_free >= FEWEST_FREE_ROWS and root_mean_square(remaining) > FAINT * root_mean_square(y)
        y_scale = max(root_mean_square(remaining), TINY)
        self.y = remaining / y_scale
        self.noise_sd = None if regression.noise_sd is None else regression.noise_sd / y_scale

    def of(self, domains: list[Domain], is_local: bool) -> Performance:
        walks = [domain.observe(A) for domain, A in zip(domains, self.observations)]
        columns = np.hstack([*(walk / max(row_length(walk), TINY) for walk in walks), *self._indicators])
        basis = reached_beyond(self.free, columns, RANK_TOLERANCE * np.sqrt(len(self.y)))[:, : self.n_free]
        blocks = Blocks.of(domains, is_local)
        model = self._model(basis, basis.T @ columns, blocks)
        mode = model.mode(self._start(model, blocks))
        return Performance(log_density=mode.log_density, held_out_error=self._held_out_error(basis, mode))

    @cached_property
    def _indicators(self) -> list[np.ndarray]:
        return [np.eye(level.max() + 1)[level] for level in self.levels]

    def _model(self, basis: np.ndarray, columns: np.ndarray, blocks: Blocks) -> VarianceModel:
        """Its parameters are the taus, the windows, and then the sd of each grouping and of the noise."""
        n_blocks, n_steps = blocks.loading.shape
        n_sds = len(self.levels) + 1
        loading = np.block([[blocks.loading, np.zeros((n_blocks, n_sds))], [np.zeros((n_sds, n_steps)), np.eye(n_sds)]])
        counts = [blocks.n_tau, blocks.n_windows, n_sds]
        return VarianceModel(
            y=self.y @ basis,
            grams=block_grams(columns, [*blocks.sizes, *(own.shape[1] for own in self._indicators)]),
            n_unreached=self.n_free - basis.shape[1],
            unreached_squares=float((project_out(basis, self.y) ** 2).sum()),
            known_variance=max(self.noise_sd or 0, NOISE_FLOOR) ** 2,
            noise_is_known=self.noise_sd is not None,
            loading=loading,
            prior_mean=np.repeat([0, 0, SIGMA_LOG_MEDIAN], counts),
            prior_sd=np.repeat([TAU_LOG_SD, 1, SIGMA_LOG_SD], counts),
        )

    def _start(self, model: VarianceModel, blocks: Blocks) -> np.ndarray:
        """The best ratio of tau to sigma on a grid, with one tau for all, since a high ratio may be a second mode."""
        power = np.einsum("bii->i", model.grams[: len(blocks.sizes)])
        variances = 1 + np.outer(np.exp(2 * LOG_RATIOS), power)  # ratios x directions
        noises = (model.unreached_squares + (model.y**2 / variances).sum(1)) / self.n_free
        best = np.argmin(self.n_free * np.log(noises) + np.log(variances).sum(1))
        log_sigma = np.log(noises[best]) / 2
        counts = [blocks.n_tau, blocks.n_windows, len(self.levels) + 1]
        return np.repeat([log_sigma + LOG_RATIOS[best], 0, log_sigma], counts)

    def _held_out_error(self, basis: np.ndarray, mode: Point) -> float:
        """With P the precision of y, the rows g are off by  inverse(P_gg) (P y)_g  when they are left out together.

        Rows are left out singly, and then by the levels of each grouping. The result is the geometric mean.
        """
        P = basis @ mode.precision @ basis.T
        if basis.shape[1] < self.n_free:
            P += (np.eye(len(P)) - self.free @ self.free.T - basis @ basis.T) / mode.noise_variance
        pull = P @ self.y
        # What the covariates fit exactly, no other row can predict.
        ridge = RANK_TOLERANCE * np.diag(P).mean()
        P += ridge * np.eye(len(P))
        errors = [pull / np.diag(P)]
        for level in self.levels:
            errors.append(np.concatenate([np.linalg.solve(P[np.ix_(g, g)], pull[g]) for g in members(level)]))
        return float(np.exp(np.mean(np.log([root_mean_square(own) for own in errors]))))


def _span(columns: np.ndarray) -> np.ndarray:
    return column_space(columns / np.abs(columns).max(0).clip(TINY))
