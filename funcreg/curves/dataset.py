"""Curves as users pass them, and as the readers hand them on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from funcreg.curves.names import plain
from funcreg.errors import InputError, counted, listing

if TYPE_CHECKING:
    from funcreg.curves.aligned import Aligned

MOST_WORDS_IN_A_LABEL = 4
_LEVELS_IN_A_FORMULA = re.compile(r"(Treatment|Sum)\([^()]*\)|levels\s*=\s*\[[^\]]*\]")


@dataclass(frozen=True)
class Curves:
    """Curves made from arrays.

    `values` is curves x time, or curves x time x channels, with NaN in the gaps. `t` is the axis
    (0, 1, ... if left out), or curves x time with NaN after the end of each, where each curve has its own.
    `covariates` is a DataFrame or a dict of columns, with a row for each curve.
    `channels` names the channels. `units` is the unit of all channels, or a list with that of each. Figures show them,
    and `axis_name` and `axis_unit`.
    """

    values: Any
    t: Any = None
    covariates: Any = None
    channels: Sequence[str] | None = None
    units: str | Sequence[str] = ""
    axis_name: str = "t"
    axis_unit: str = ""


@dataclass(frozen=True)
class Series:
    """One recorded quantity, for every curve."""

    t: np.ndarray  # points, ascending; or curves x points padded with NaN, where each curve has its own
    values: np.ndarray  # curves x points, NaN where missing
    axis_name: str = "t"
    axis_unit: str = ""
    unit: str = ""
    spans: np.ndarray | None = None  # curves x 2: in a long table, the first and last stamp, with or without a value
    headers: tuple[str, ...] = ()  # in a wide table, the columns that it was made of, if they have a prefix
    baseline: str = ""  # in a wide table, a column such as Baseline that was taken as the first point
    image_shape: tuple[int, int] | None = None  # where the points are the pixels of an image, row after row
    recorded_rate: float = np.inf  # in Hz, where it was interpolated at the times of a faster series

    @property
    def axis_label(self) -> str:
        return with_unit(self.axis_name, self.axis_unit)

    def axis_in_words(self) -> str:
        if self.image_shape:
            return f"{self.image_shape[0]} x {self.image_shape[1]} pixels"
        if self.t.ndim == 2:
            return f"up to {self.t.shape[1]:,} points each"
        return f"{len(self.t):,} points, {self.t[0]:g} to {self.t[-1]:g} {self.axis_unit}".strip()

    def take(self, rows: np.ndarray) -> "Series":
        spans = None if self.spans is None else self.spans[rows]
        return replace(self, t=self.t if self.t.ndim == 1 else self.t[rows], values=self.values[rows], spans=spans)


@dataclass(frozen=True)
class Dataset:
    """What a source holds: for each curve, its series and its covariates."""

    source: str
    series: dict[str, Series]
    covariates: pd.DataFrame  # a row for each curve; numbers, or text with NaN where missing
    places: np.ndarray  # curves: where each stands in the source, such as "row 7"
    naming: tuple[str, ...] = ()  # the covariates that tell curves apart, where the layout says so
    units: dict[str, str] = field(default_factory=dict)  # of covariates, from a row of units
    rotations: tuple[str, ...] = ()  # the sensors or bodies whose four series the source calls a quaternion
    has_chosen_series: bool = False  # whether --value was applied in reading
    triggers: tuple[str, ...] = ()  # if so, the series that were read only for the cut
    starts_anywhere: bool = False  # the times count from the start of a capture, and not from an event
    aligned: "Aligned | None" = None  # where the series are the result of `align`

    def __len__(self) -> int:
        return len(self.covariates)

    def take(self, rows: np.ndarray) -> "Dataset":
        return replace(
            self,
            series={name: series.take(rows) for name, series in self.series.items()},
            covariates=self.covariates.iloc[rows].reset_index(drop=True),
            places=self.places[rows],
            aligned=self.aligned and self.aligned.take(rows),
        )

    def with_covariates_named_in(self, formula: str) -> "Dataset":
        """Columns such as q1 to q5 look like a curve, until a formula names one of them."""
        words = set(re.findall(r"\w+", _LEVELS_IN_A_FORMULA.sub("", formula)))
        columns = []
        others = {}
        for name, series in self.series.items():
            is_named = bool(words & set(series.headers))
            if series.baseline and (is_named or plain(series.baseline) in map(plain, words)):
                columns.append(pd.DataFrame({series.baseline: series.values[:, 0]}))
                series = replace(series, t=series.t[..., 1:], values=series.values[:, 1:], baseline="")
            if is_named:
                columns.append(pd.DataFrame(series.values, columns=list(series.headers)))
            else:
                others[name] = series
        return replace(self, series=others, covariates=pd.concat([self.covariates, *columns], axis=1))

    def error(self, message: str, row: int | np.integer | None = None) -> InputError:
        """An error that names the source, and the curve at fault if there is one."""
        place = self.source if row is None else f"{self.source}, {self.label(int(row))}"
        return InputError(f"{place}: {message}")

    @cached_property
    def _text(self) -> pd.DataFrame:
        return self.covariates.select_dtypes(exclude="number").drop(columns=list(self.naming), errors="ignore")

    def label(self, row: int) -> str:
        """A curve as a message names it: its place, and its text columns."""
        words = [str(cell) for cell in self._text.iloc[row] if not pd.isna(cell)][:MOST_WORDS_IN_A_LABEL]
        return f"{self.places[row]} ({', '.join(words)})" if words else str(self.places[row])

    def labels(self, rows: np.ndarray, most: int = 6) -> str:
        more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
        return "; ".join(self.label(row) for row in rows[:most]) + more

    def in_words(self) -> str:
        """Its size, axes and columns."""
        names_by_axis: dict[str, list[str]] = {}
        for name, series in self.series.items():
            names_by_axis.setdefault(series.axis_in_words(), []).append(name)
        axes = "; ".join(f"{listing(names)}: {axis}" for axis, names in names_by_axis.items())
        noun = "image" if any(series.image_shape for series in self.series.values()) else "curve"
        size = f"{counted(len(self), noun)} ({axes})" if axes else counted(len(self), "row")
        if self.covariates.shape[1] == 0:
            return size
        return f"{size}, with the columns {listing(self.covariates.columns, 10)}"


def covariates_alone(covariates: pd.DataFrame) -> Dataset:
    """Rows that were checked when they were read, and need no place in a message."""
    return Dataset(source="", series={}, covariates=covariates, places=np.full(len(covariates), ""))


def holds_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O"


def column_values(column: pd.Series) -> np.ndarray:
    """As formulas and conditions compute with them: text as objects, and all else as floats."""
    return column.to_numpy(object if holds_text(column) else float)


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
