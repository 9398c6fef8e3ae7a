"""A functional predictor: from a table to rows of the observation matrix A."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.holes import Continuity, Hole, continuity_of
from funcreg.io.cells import Table
from funcreg.journal import Journal
from funcreg.numerics.domains import Cycle, Domain, Interval, Windows

OBSERVED = ("curves", "lags", "images")  # the measures whose rows are a sample, and whose model has an intercept
SPARE_MEASUREMENTS = 3  # beyond the unknowns, that it takes to tell the noise
UNMEASURED = 1e-3  # the strength of a direction of A, as a share of the strongest


@dataclass(frozen=True, kw_only=True)
class Group:
    """The rows that a coefficient curve is for, where each level of a factor has its own."""

    of: str  # the name that the levels' curves share
    factor: str
    level: str
    centre: np.ndarray  # points: taken from each of the level's rows of A. All other rows are zero


@dataclass(frozen=True, kw_only=True)
class Field(ABC):
    name: str  # of its coefficient curve
    function: str  # the curves that it takes
    measure: str  # what a row records, as in --measure
    domain: Domain
    axis_label: str
    value_label: str = ""  # in figures, in place of its name
    unit: str = ""  # of the values, as they were recorded
    group: Group | None = None

    @property
    def shared_name(self) -> str:
        """Without its group."""
        return self.group.of if self.group else self.name

    @property
    def t(self) -> np.ndarray:
        return self.domain.points

    @property
    def continuity(self) -> Continuity:
        period = self.domain.period if isinstance(self.domain, Cycle) else None
        return continuity_of(self.t, period).omitting(self.omitted)

    @property
    def omitted(self) -> tuple[Hole, ...]:
        """The holes between the windows that were asked for."""
        if not isinstance(self.domain, Windows):
            return ()
        return tuple((float(self.t[start - 1]), float(self.t[start])) for start in self.domain.starts)

    @property
    def lines(self) -> np.ndarray:
        """The unpenalised curves: points x lines."""
        return self.domain.lines

    @abstractmethod
    def rows(self, dataset: Dataset) -> np.ndarray:
        """A, rows x points."""

    def warn_of_limits(self, dataset: Dataset, A: np.ndarray, noise_is_known: bool, journal: Journal) -> None:
        """Say what these rows cannot tell."""
        return

    def received(self, dataset: Dataset, recorded_axis: np.ndarray | None, journal: Journal) -> Dataset:
        """New rows before any step, held to the units and the points that the training rows were recorded in."""
        return dataset

    def gap_variance(self, dataset: Dataset, beta: np.ndarray) -> np.ndarray:
        """For each row, the variance that its gaps leave in the integral, given the draws of beta."""
        return np.zeros(len(dataset))

    def is_unfamiliar(self, A: np.ndarray) -> np.ndarray:
        return np.zeros(len(A), bool)


def table_of(dataset: Dataset) -> Table:
    """The covariates, for reading their cells with messages that name the row."""
    rows = pd.Index([place.removeprefix("row ") for place in dataset.places])
    return Table(dataset.source, dataset.covariates.set_axis(rows))


def domain_on(points: np.ndarray, period: float | None, omitted: tuple[Hole, ...] = ()) -> Domain:
    if omitted:
        return Windows(points, np.searchsorted(points, [high for _, high in omitted]))
    return Cycle(points, period) if period else Interval(points)


def warn_if_noise_is_untold(A: np.ndarray, journal: Journal) -> None:
    strength = np.linalg.svd(A, compute_uv=False)
    n_unknowns = (strength > UNMEASURED * strength[0]).sum()
    if len(A) - n_unknowns < SPARE_MEASUREMENTS:
        journal.warn(
            "There are no more measurements than unknowns, so noise cannot be told from signal and the intervals "
            "may be too narrow. Give the noise level with --noise-sd, or repeat some measurements."
        )
