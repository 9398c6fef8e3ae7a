"""The error stratum of a grouping: its units, and the design of their random intercepts and slopes."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.formula.centring import Centred
from funcreg.formula.coding import Coding
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.units import row_codes
from funcreg.numerics.linear import RANK_TOLERANCE, first_of_each

FEWEST_FREE_UNITS_IN_A_GROUP = 3  # beyond its coefficients, to estimate a covariance of its own
UNBALANCED = 2  # times the units of another cell


@dataclass(frozen=True, kw_only=True)
class Stratum:
    name: str | None  # of the grouping; None where the units are the single curves
    unit: np.ndarray  # curves: the unit that each belongs to
    group: np.ndarray  # units: those of one group share a covariance
    n_between: int  # coefficients that only differences between the units can tell
    slopes: list[str]  # the variables that vary within the units
    coding: Coding  # of a unit's own effects: a constant, and then its slopes
    rows: np.ndarray  # curves x those effects

    @property
    def n_units(self) -> int:
        return len(self.group)

    def standardised(self, centred: Centred) -> "Stratum":
        coding = self.coding.standardised(centred.values, len(self.unit))
        return replace(self, coding=coding, rows=centred.rows(coding))


def stratum_of(name: str | None, unit: np.ndarray, centred: Centred) -> Stratum:
    slopes = centred.varying_within(unit)
    first = first_of_each(unit)
    between_rows = centred.rows(centred.between_coding(unit))[first]
    between_values = [values[first] for variable, values in centred.values.items() if variable not in slopes]
    coding = centred.within_coding(unit)
    return Stratum(
        name=name,
        unit=unit,
        group=_groups(between_values, between_rows / np.abs(between_rows).max(0)),
        n_between=between_rows.shape[1],
        slopes=slopes,
        coding=coding,
        rows=centred.rows(coding),
    )


def _groups(between_values: list[np.ndarray], between_rows: np.ndarray) -> np.ndarray:
    """Cells of the between-unit factors and two-valued numbers, split for as long as each keeps enough units."""
    group = np.zeros(len(between_rows), int)
    for values in between_values:
        codes = row_codes(values)
        is_two_valued = codes.max() == 1
        is_factor = np.isin(values, (0, 1)).all()
        if is_two_valued or is_factor:
            finer = cells_of([group, codes], len(group))
            if _can_stand_apart([between_rows[finer == cell] for cell in np.unique(finer)]):
                group = finer
    return group


def _can_stand_apart(cells: list[np.ndarray]) -> bool:
    """Tiny cells of about one size are better pooled. Beside a large one, a tiny one would just borrow its spread."""
    n_free = min(len(rows) - np.linalg.matrix_rank(rows, rtol=RANK_TOLERANCE) for rows in cells)
    sizes = [len(rows) for rows in cells]
    is_unbalanced = max(sizes) >= UNBALANCED * min(sizes)
    return n_free >= (1 if is_unbalanced else FEWEST_FREE_UNITS_IN_A_GROUP)
