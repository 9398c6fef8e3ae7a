"""Aligned curves and their timing, with no model fitted to them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.aligned import Aligned, HoldsAligned
from funcreg.curves.dataset import Dataset
from funcreg.curves.steps.align import Align
from funcreg.curves.trajectories import Trajectories
from funcreg.journal import Journal
from funcreg.results.result import FORMAT, NamedTables, Result
from funcreg.results.tables import MOST_FITTED_ROWS, beside_labels


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Alignment(Result, HoldsAligned):
    """What `funcreg.align` gives. Any fit takes it as data."""

    folder_kind = "set of aligned curves"
    aligned: Aligned
    rows: Dataset  # where each curve stood, and its covariates; without series
    notes: list[str]
    warnings: list[str]

    @property
    def t(self) -> np.ndarray:
        return self.trajectories.t

    @property
    def channels(self) -> list[str]:
        return self.trajectories.channels[: self.trajectories.n_measured]

    @property
    def values(self) -> np.ndarray:
        """The aligned curves, as `Curves` takes them: curves x time, or curves x time x channels."""
        measured = self.trajectories.values[:, : self.trajectories.n_measured]
        return (measured[:, 0] if len(self.channels) == 1 else measured.swapaxes(1, 2)).copy()

    @property
    def timing(self) -> np.ndarray:
        """Curves x time: how much later than on average each point comes, in the axis' units."""
        curves = self.trajectories
        return curves.values[:, -1].copy() if curves.has_timing else np.zeros(curves.values[:, 0].shape)

    @property
    def covariates(self) -> pd.DataFrame:
        return self.rows.covariates.copy()

    @property
    def trajectories(self) -> Trajectories:
        return self.aligned.curves

    @property
    def step(self) -> Align | None:
        """None if the curves had no shape to align."""
        return next((step for step in self.aligned.steps if isinstance(step, Align)), None)

    @property
    def variance_left(self) -> float:
        """The share of the variance between curves that aligning left, in those that the template was learned from."""
        step = self.step
        return step.aligner.variance_left if step and step.aligner else 1.0

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": "alignment",
            "source": self.rows.source,
            "align": self.step.by if self.step else "none",
            "n_curves": len(self.rows),
            "n_points": len(self.t),
            "channels": self.channels,
            "variance_left": self.variance_left,
            "converged": True,  # nothing is sampled
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def curves(self) -> pd.DataFrame:
        """A row for each curve and time: the covariates, `t`, each aligned channel, and `timing`."""
        curves = self.trajectories
        curve = np.arange(len(self.rows)).repeat(len(self.t))
        columns = {"curve": curve + 1, "t": np.tile(self.t, len(self.rows))}
        channels = {name: curves.values[:, channel].ravel() for channel, name in enumerate(curves.channels)}
        return beside_labels(self.rows.covariates.iloc[curve], columns | channels)

    def each_table(self) -> NamedTables:
        if self.trajectories.values.size <= MOST_FITTED_ROWS:
            yield "aligned", self.curves()

    def as_dataset(self, journal: Journal) -> Dataset:
        """What was warned of holds for any analysis of these curves."""
        for warning in self.warnings:
            journal.warn(warning)
        return replace(self.rows, series=self.aligned.series(), aligned=self.aligned)
