"""Sampling a model's scales from a Chebyshev series that stands for its curves.

The curves enter the likelihood only through some sums, which are smooth in two or three parameters. So a few dozen
exact evaluations serve for the many thousand that the sampler needs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from funcreg.engine.sampling import Run, Sample
from funcreg.numerics.chebyshev import Box, ChebyshevSeries

MOST_BOXES = 2
LARGEST_ERROR = 0.02  # of the series' log likelihood at the farthest draws: 2% of the density there


class SeriesSampler(ABC):
    # For each parameter of the series: its number of terms, and how many times as far as the draws its box reaches.
    n_terms: ClassVar[tuple[int, ...]]
    margin: ClassVar[tuple[float, ...]]

    @property
    @abstractmethod
    def is_costly(self) -> bool:
        """Whether a series is worth making."""

    @abstractmethod
    def places(self, drawn: Sample) -> np.ndarray:
        """Draws x the parameters of the series."""

    @abstractmethod
    def sums(self, grid: Sequence[np.ndarray]) -> np.ndarray:
        """The exact ones, for every combination of the parameters' values."""

    @abstractmethod
    def log_likelihood(self, sums: np.ndarray, drawn: Sample, draw: int) -> float:
        """The terms that the sums enter, at one draw. Errors in single sums may cancel in it, or be magnified."""

    @abstractmethod
    def from_curves(self, run: Run) -> Sample: ...

    @abstractmethod
    def from_series(self, series: ChebyshevSeries, run: Run, near: Sample) -> Sample: ...

    def sample(self, run: Run) -> Sample:
        """Laplace's draws place the series. NUTS's draws from it are kept if it is accurate where they lie."""
        if run.method == "laplace" or not self.is_costly:
            return self.from_curves(run)
        drawn = self.from_curves(replace(run, method="laplace"))
        if drawn.verdict.method == "nuts":  # there was no proper mode
            return drawn
        for _ in range(MOST_BOXES):
            series = ChebyshevSeries.of(self.sums, Box.around(self.places(drawn), np.array(self.margin)), self.n_terms)
            if not self._is_accurate(series, drawn):
                break
            drawn = self.from_series(series, replace(run, quiet=True), near=drawn)
            if drawn.verdict.converged and series.box.holds(self.places(drawn)) and self._is_accurate(series, drawn):
                return drawn
        return self.from_curves(run)

    def _is_accurate(self, series: ChebyshevSeries, drawn: Sample) -> bool:
        """At the draws that lie farthest out in each direction."""
        places = self.places(drawn)
        errors = []
        for draw in np.r_[places.argmin(0), places.argmax(0)]:
            exact = self.sums(list(places[draw, :, None])).ravel()
            approximate = series.at(places[draw])
            errors.append(self.log_likelihood(approximate, drawn, draw) - self.log_likelihood(exact, drawn, draw))
        return bool(np.abs(errors).max() < LARGEST_ERROR)
