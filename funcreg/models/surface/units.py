"""The independent units of one grouping, with residuals that make up for their leverage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.strata import Stratum
from funcreg.models.curve.adaptive.crossing import others_effects
from funcreg.models.surface.estimator import Estimator
from funcreg.numerics.linear import first_of_each, members

MOST_UNITS = 200  # more would narrow a band by under 1%, so they are merged into as many batches
FEWEST_BATCHES_IN_A_GROUP = 30


@dataclass(frozen=True, kw_only=True)
class Units:
    unit: np.ndarray  # rows
    group: np.ndarray  # units: those of one group vary alike
    is_lone: np.ndarray  # units: those that are fitted exactly, and so show nothing of their error
    residuals: np.ndarray  # rows x points, without the effects of any crossed grouping

    @cached_property
    def groups(self) -> list[np.ndarray]:
        return members(self.group)

    @staticmethod
    def of(stratum: Stratum, design: Design, estimator: Estimator, values: np.ndarray) -> "Units":
        """A fit's own residuals are too small by sqrt(1 - leverage), and held-out ones too large by as much."""
        unit = batches_of(stratum)
        held_out, is_lone = estimator.held_out(values, unit)
        in_sample = values - estimator.fitted(values)
        # Their geometric mean is right. For a unit of several rows, the arithmetic one is near it, and a little larger.
        is_single = np.bincount(unit)[unit, None] == 1
        geometric = np.sign(in_sample) * np.sqrt(np.abs(in_sample * held_out))
        residuals = np.where(is_single, geometric, (in_sample + held_out) / 2)
        return Units(
            unit=unit,
            group=stratum.group[stratum.unit[first_of_each(unit)]],
            is_lone=is_lone,
            residuals=residuals - sum(others_effects(stratum, design, residuals)),
        )


def batches_of(stratum: Stratum) -> np.ndarray:
    """Each row's unit; or, where there are very many, its batch of units from one group."""
    if stratum.n_units <= MOST_UNITS:
        return stratum.unit
    n_batches = max(MOST_UNITS // (stratum.group.max() + 1), FEWEST_BATCHES_IN_A_GROUP)
    place_in_group = pd.Series(stratum.group).groupby(stratum.group).cumcount().to_numpy()
    return cells_of([stratum.group, place_in_group % n_batches], stratum.n_units)[stratum.unit]
