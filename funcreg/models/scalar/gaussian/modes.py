"""The modes of a regression's scales, and the starts from which they are climbed.

Where one window of the axis holds all the signal, a common step size may see none, and "all is noise" is then a mode
that no climb leaves. So local step sizes are also climbed from the side of too much signal, and from the best window.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.blocks import WINDOW_LOG_SD, Blocks, block_grams
from funcreg.models.scalar.gaussian.likeliest_scales import Point, VarianceModel
from funcreg.models.scalar.gaussian.stan_data import LOG_RATIOS, NOISE_FLOOR, SIGMA_LOG_MEDIAN, SIGMA_LOG_SD, TAU_LOG_SD
from funcreg.numerics.linear import TINY, split_columns

MOST_SEARCHED_DIRECTIONS = 200  # a step of a climb costs their cube
CLEARLY_HIGHER = 2.0  # in log density
# A start at which even faint detail of the curves counts as signal.
LOUD_LOG_TAU = 6.0
LOUD_LOG_SIGMA = -3.0
LONE_WINDOW = 2.0  # prior sds above the others


@dataclass(frozen=True, kw_only=True)
class Landscape:
    """The marginal posterior of the scales.

    The parameters are the log taus, the windows, and then the log sd of each grouping and of the noise.
    The response is in units of its spread about the covariates and lines, which no direction here holds.
    """

    y: np.ndarray  # directions
    columns: np.ndarray  # directions x (the blocks' columns, and then the groupings')
    blocks: Blocks
    n_levels: list[int]  # of each grouping
    n_unreached: int
    unreached_squares: float
    noise_sd: float | None  # where it is known

    @cached_property
    def model(self) -> VarianceModel:
        n_blocks, n_steps = self.blocks.loading.shape
        n_sds = self._counts[-1]
        loading = np.block(
            [[self.blocks.loading, np.zeros((n_blocks, n_sds))], [np.zeros((n_sds, n_steps)), np.eye(n_sds)]]
        )
        return VarianceModel(
            y=self.y,
            grams=block_grams(self.columns, [*self.blocks.sizes, *self.n_levels]),
            n_unreached=self.n_unreached,
            unreached_squares=self.unreached_squares,
            known_variance=max(self.noise_sd or 0, NOISE_FLOOR) ** 2,
            noise_is_known=self.noise_sd is not None,
            loading=loading,
            prior_mean=np.repeat([0, 0, SIGMA_LOG_MEDIAN], self._counts),
            prior_sd=np.repeat([TAU_LOG_SD, 1, SIGMA_LOG_SD], self._counts),
        )

    @cached_property
    def nearest_mode(self) -> Point:
        """To the best common step size."""
        power = (self.columns[:, : sum(self.blocks.sizes)] ** 2).sum(1)
        _, log_tau, log_sigma = self._best_ratio(power, self.y)
        return self.model.mode(np.repeat([log_tau, 0, log_sigma], self._counts))

    def hidden_mode(self) -> Point | None:
        """A mode of local step sizes that is clearly higher than the nearest, if one is found."""
        if self.blocks.n_windows == 0 or not 0 < len(self.y) <= MOST_SEARCHED_DIRECTIONS:
            return None
        starts = [np.repeat([LOUD_LOG_TAU, 0, LOUD_LOG_SIGMA], self._counts), self._best_window_alone()]
        highest = max(map(self.model.mode, starts), key=lambda mode: mode.log_density)
        return highest if highest.log_density > self.nearest_mode.log_density + CLEARLY_HIGHER else None

    def profile(self, power: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood and the likeliest log sigma at each of LOG_RATIOS.

        `y` lies along independent directions with a signal of that `power`. The rest of the response is noise.
        """
        n_free = len(self.y) + self.n_unreached
        noise_alone = self.unreached_squares + max(self.y @ self.y - y @ y, 0)
        variances = 1 + np.outer(np.exp(2 * LOG_RATIOS), power)  # ratios x directions
        log_sigma = np.log((noise_alone + (y**2 / variances).sum(1)).clip(TINY) / n_free) / 2
        return -n_free * log_sigma - np.log(variances).sum(1) / 2, log_sigma

    @property
    def _counts(self) -> list[int]:
        return [self.blocks.n_tau, self.blocks.n_windows, len(self.n_levels) + 1]

    def _best_ratio(self, power: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
        """The log likelihood, log tau and log sigma."""
        likelihood, log_sigma = self.profile(power, y)
        best = likelihood.argmax()
        return likelihood[best], log_sigma[best] + LOG_RATIOS[best], log_sigma[best]

    def _best_window_alone(self) -> np.ndarray:
        alone = []
        for own in split_columns(self.columns[:, : sum(self.blocks.sizes)], self.blocks.sizes):
            directions, strength, _ = np.linalg.svd(own, full_matrices=False)
            alone.append(self._best_ratio(strength**2, self.y @ directions))
        window = int(np.argmax([likelihood for likelihood, _, _ in alone]))
        _, log_step, log_sigma = alone[window]
        start = np.repeat([log_step - LONE_WINDOW * WINDOW_LOG_SD, 0, log_sigma], self._counts)
        start[self.blocks.n_tau + window] = LONE_WINDOW
        return start
