"""Separate windows of an axis, each with a line and a second-order random walk of its own, and all as rough."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.domains.interval import Interval
from funcreg.numerics.stored import State, entry


@dataclass(frozen=True)
class Windows(Domain):
    name = "windows"
    starts: np.ndarray  # the position of the first point of each window after the first

    @cached_property
    def intervals(self) -> list[Interval]:
        return [Interval(points) for points in np.split(self.points, self.starts)]

    @property
    def weights(self) -> np.ndarray:
        return np.concatenate([interval.weights for interval in self.intervals])

    @property
    def shares(self) -> np.ndarray:
        return self.weights / self.weights.sum()

    @cached_property
    def lines(self) -> np.ndarray:
        from scipy.linalg import block_diag

        own_lines = block_diag(*(interval.lines for interval in self.intervals))
        own_lines[:, 0] = 1
        root = np.sqrt(self.shares)[:, None]
        orthonormal, triangle = np.linalg.qr(root * own_lines)
        return orthonormal * np.sign(np.diag(triangle)) / root

    @property
    def gaps_before(self) -> np.ndarray:
        return np.concatenate([interval.gaps_before for interval in self.intervals])

    @cached_property
    def _sizes(self) -> np.ndarray:
        """Of each window's walk, whose variance grows with the cube of its length."""
        lengths = np.array([np.ptp(interval.points) for interval in self.intervals])
        lengths = lengths / lengths.sum()
        return np.sqrt(lengths**3 / (lengths**4).sum())

    def curves(self, steps: np.ndarray) -> np.ndarray:
        parts = zip(self.intervals, self._sizes, np.split(steps, self.starts, axis=1))
        return np.hstack([size * interval.curves(own) for interval, size, own in parts])

    def observe(self, rows: np.ndarray) -> np.ndarray:
        parts = zip(self.intervals, self._sizes, np.split(rows, self.starts, axis=1))
        return np.hstack([size * interval.observe(own) for interval, size, own in parts])

    def state(self) -> State:
        return {"points": self.points, "starts": self.starts}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "points", np.ndarray), entry(state, "starts", np.ndarray))
