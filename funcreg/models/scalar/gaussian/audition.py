"""Comparing priors on beta for a Gaussian regression, by marginal likelihood and leave-one-out error at their modes.

Each grouping has a random intercept here, or a rough beta would win by recognising the levels from their curves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.gaussian.likeliest_scales import Point
from funcreg.models.scalar.gaussian.modes import CLEARLY_HIGHER, MOST_SEARCHED_DIRECTIONS, Landscape
from funcreg.models.scalar.gaussian.rotation import FAINT, reached_beyond
from funcreg.models.scalar.gaussian.stan_data import LOG_RATIOS, NOISE_FLOOR, log_nearly_flat_prior
from funcreg.models.scalar.model import Regression
from funcreg.numerics.domains import Domain
from funcreg.numerics.linear import (
    RANK_TOLERANCE,
    TINY,
    column_space,
    evenly,
    members,
    of_unit_size,
    project_out,
    root_mean_square,
    row_length,
    split_columns,
)

MOST_ROWS = 1000  # a step costs their cube; more are thinned evenly
FEWEST_FREE_ROWS = 8
# Where local step sizes leave under this share of the noise's sd, a common one has taken signal for noise.
NOISE_LEFT = 0.7


@dataclass(frozen=True, kw_only=True)
class Performance:
    """The two figures are comparable between the priors of one audition."""

    log_density: float  # of the response and the scales, at their mode
    held_out_error: float  # a root mean square
    ratio_scores: np.ndarray | None = None  # for each of LOG_RATIOS: the log likelihood of the leave-one-out errors


@dataclass(frozen=True, kw_only=True)
class LocalSteps:
    sizes: np.ndarray  # steps, with a root mean square of 1
    tau: float  # how far they move a typical row, in units of the response's spread


class Audition:
    """Tries priors on the rows, with covariates and lines projected out, since every prior leaves those free."""

    def __init__(self, regression: Regression) -> None:
        rows = regression.rows
        some = evenly(len(regression.y), MOST_ROWS)
        fixed = column_space(of_unit_size(rows.fixed[some]))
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

    def of(self, domains: list[Domain], is_local: bool) -> Iterator[Performance]:
        """At the nearest mode, and then at a higher one if a longer search finds it."""
        basis, landscape = self._landscape(domains, is_local)
        yield self._at(basis, landscape.nearest_mode)
        if hidden := landscape.hidden_mode():
            yield self._at(basis, hidden)

    def of_rough(self, domains: list[Domain]) -> Performance:
        """With tau / sigma set by the likelihood and the leave-one-out errors together, where no other scale is.

        In real spectra a few strong directions with little signal can drag the likeliest tau far below the best.
        """
        basis, landscape = self._landscape(domains, is_local=False)
        mode = landscape.nearest_mode
        if self.levels or self.noise_sd is not None:
            return self._at(basis, mode)
        power, directions = _independent_directions(landscape, mode)
        errors = self._held_out_errors_by_ratio(basis @ directions, power)
        scores = -self.n_free * np.log(errors)
        likelihood, log_sigma = landscape.profile(power, landscape.y @ directions)
        best = np.argmax(likelihood + log_nearly_flat_prior(log_sigma + LOG_RATIOS, log_sigma) + scores)
        return Performance(
            log_density=mode.log_density, held_out_error=errors[best], ratio_scores=scores - scores[best]
        )

    def needed_step_sizes(self, domains: list[Domain]) -> list[LocalSteps] | None:
        """Each domain's likeliest local step sizes, if a common one misses much of the signal."""
        n_columns = sum(domain.n_steps for domain in domains) + sum(own.shape[1] for own in self._indicators)
        if min(self.n_free, n_columns) > MOST_SEARCHED_DIRECTIONS:
            return None
        common = self._landscape(domains, is_local=False)[1].nearest_mode
        _, landscape = self._landscape(domains, is_local=True)
        local = landscape.hidden_mode() or landscape.nearest_mode
        is_quieter = local.noise_variance < NOISE_LEFT**2 * common.noise_variance
        if not (is_quieter and local.log_density > common.log_density + CLEARLY_HIGHER):
            return None
        sizes = landscape.blocks.sizes
        steps = np.repeat(np.sqrt(local.variances[: len(sizes)]), sizes)
        by_domain = split_columns(steps[None], [domain.n_steps for domain in domains])
        return [
            LocalSteps(sizes=own / root_mean_square(own), tau=row_length(walk * own))
            for (own,), walk in zip(by_domain, self._walks(domains))
        ]

    def _walks(self, domains: list[Domain]) -> list[np.ndarray]:
        """Rows x steps, with rows of unit length on average."""
        walks = [domain.observe(A) for domain, A in zip(domains, self.observations)]
        return [walk / max(row_length(walk), TINY) for walk in walks]

    def _landscape(self, domains: list[Domain], is_local: bool) -> tuple[np.ndarray, Landscape]:
        """It lies in a basis of rows x directions."""
        columns = np.hstack([*self._walks(domains), *self._indicators])
        basis = reached_beyond(self.free, columns, RANK_TOLERANCE * np.sqrt(len(self.y)))[:, : self.n_free]
        return basis, Landscape(
            y=self.y @ basis,
            columns=basis.T @ columns,
            blocks=Blocks.of(domains, is_local),
            n_levels=[own.shape[1] for own in self._indicators],
            n_unreached=self.n_free - basis.shape[1],
            unreached_squares=float((project_out(basis, self.y) ** 2).sum()),
            noise_sd=self.noise_sd,
        )

    @cached_property
    def _indicators(self) -> list[np.ndarray]:
        return [np.eye(level.max() + 1)[level] for level in self.levels]

    def _at(self, basis: np.ndarray, mode: Point) -> Performance:
        return Performance(log_density=mode.log_density, held_out_error=self._held_out_error(basis, mode))

    def _held_out_errors_by_ratio(self, basis: np.ndarray, power: np.ndarray) -> np.ndarray:
        """Row i is off by (P y)_i / P_ii. P has the eigenvalues 1 / (1 + ratio^2 power), and 1 beyond the basis."""
        eigenvalues = 1 / (1 + np.outer(np.exp(2 * LOG_RATIOS), power))  # ratios x directions
        pull = (eigenvalues * (self.y @ basis)) @ basis.T
        diagonal = eigenvalues @ (basis**2).T
        if basis.shape[1] < self.n_free:
            pull += project_out(basis, self.y)
            diagonal += (1 - (self.free**2).sum(1) - (basis**2).sum(1)).clip(0)
        # What the covariates fit exactly, no other row can predict.
        diagonal += RANK_TOLERANCE * diagonal.mean(1, keepdims=True)
        return np.sqrt(((pull / diagonal) ** 2).mean(1)).clip(NOISE_FLOOR)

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


def _independent_directions(landscape: Landscape, mode: Point) -> tuple[np.ndarray, np.ndarray]:
    """The power and directions of the signal, with the taus in the mode's proportions and of geometric mean 1."""
    grams = landscape.model.grams
    if len(grams) == 1:
        return np.diag(grams[0]), np.eye(len(landscape.y))
    log_taus = mode.parameters[: len(grams)]
    power, directions = np.linalg.eigh(np.tensordot(np.exp(2 * (log_taus - log_taus.mean())), grams, 1))
    return power.clip(0), directions
