"""Priors rougher than a domain's own, with the same free lines:  a first-order walk, white noise, and uneven steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.domains.interval import blind_to_lines, reverse_cumsum, without_lines
from funcreg.numerics.linear import TINY
from funcreg.numerics.stored import State


@dataclass(frozen=True)
class _Rougher(Domain):
    """It serves a fit and is never saved: the draws of beta are, on the base."""

    base: Domain

    @property
    def weights(self) -> np.ndarray:
        return self.base.weights

    @property
    def shares(self) -> np.ndarray:
        return self.base.shares

    @property
    def lines(self) -> np.ndarray:
        return self.base.lines

    def state(self) -> State:
        raise TypeError("Save the base of this domain.")

    @classmethod
    def restored(cls, state: State) -> Self:
        raise TypeError("Restore the base of this domain.")


@dataclass(frozen=True)
class FirstOrder(_Rougher):
    """A Brownian bridge, less its lines. It closes on a cycle, and on an open axis it is a free walk less its lines."""

    gaps: np.ndarray  # points: from the point before, scaled to sum to 1

    def curves(self, steps: np.ndarray) -> np.ndarray:
        v = steps * np.sqrt(self.gaps)
        v -= v.sum(1, keepdims=True) * self.gaps
        return without_lines(self, v.cumsum(1)) / self._size

    def observe(self, rows: np.ndarray) -> np.ndarray:
        return self._observe_bridge(blind_to_lines(self, rows)) / self._size

    def _observe_bridge(self, rows: np.ndarray) -> np.ndarray:
        product = reverse_cumsum(rows)
        return (product - (product @ self.gaps)[:, None]) * np.sqrt(self.gaps)

    @cached_property
    def _size(self) -> float:
        """The bridge has the variance t (1 - t), of which the lines take their part."""
        t = self.gaps.cumsum()
        along_lines = self._observe_bridge(self.lines.T * self.shares)
        return float(np.sqrt(max(self.shares @ (t * (1 - t)) - (along_lines**2).sum(), TINY)))


@dataclass(frozen=True)
class WhiteNoise(_Rougher):
    """Independent values, less their lines. A point that stands for more of the axis averages more noise."""

    def curves(self, steps: np.ndarray) -> np.ndarray:
        return without_lines(self, steps * self._sds)

    def observe(self, rows: np.ndarray) -> np.ndarray:
        return blind_to_lines(self, rows) * self._sds

    @cached_property
    def _sds(self) -> np.ndarray:
        n_free = max(self.n_steps - self.lines.shape[1], 1)
        return (n_free * self.shares) ** -0.5


@dataclass(frozen=True)
class UnevenSteps(_Rougher):
    """The base's own walk, rougher in some windows than in others."""

    sizes: np.ndarray  # steps, with a root mean square of 1

    @property
    def n_steps(self) -> int:
        return self.base.n_steps

    def window_sizes(self, n_windows: int) -> list[int]:
        return self.base.window_sizes(n_windows)

    def curves(self, steps: np.ndarray) -> np.ndarray:
        return self.base.curves(steps * self.sizes)

    def observe(self, rows: np.ndarray) -> np.ndarray:
        return self.base.observe(rows) * self.sizes


def of_order(domain: Domain, order: int) -> Domain:
    """The domain with a random walk of order 2, 1 or 0. One that lies along no axis keeps its own prior."""
    gaps = domain.gaps_before
    if order == 2 or gaps is None:
        return domain
    if order == 1:
        return FirstOrder(points=domain.points, base=domain, gaps=gaps / gaps.sum())
    return WhiteNoise(points=domain.points, base=domain)
