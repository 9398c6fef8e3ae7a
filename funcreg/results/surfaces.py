"""A coefficient surface or image: its table, and the patches where its band excludes zero."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.models.estimate import Estimate
from funcreg.results.tables import columns_of_estimate

# The neighbours that a cell is joined to in a patch.
AT_SIDES = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]])
AT_SIDES_OR_CORNERS = np.ones((3, 3))


@dataclass(frozen=True, kw_only=True)
class Patch:
    """Cells that touch, where the band lies on one side of zero."""

    kind: str  # above or below
    rows: np.ndarray  # cells: positions along s
    columns: np.ndarray  # cells: positions along t
    peak: tuple[int, int]  # the cell where the mean is furthest from zero


def surface_table(term: str, s: np.ndarray, t: np.ndarray, estimate: Estimate, channel: str) -> pd.DataFrame:
    """One term's rows of surfaces.csv, from an estimate whose arrays are s x t."""
    places = {"s": np.repeat(s, len(t)), "t": np.tile(t, len(s))}
    return pd.DataFrame({"term": term, "channel": channel, **places, **columns_of_estimate(estimate)})


def patches_of(estimate: Estimate, touching: np.ndarray) -> Iterator[Patch]:
    """The estimate's arrays are s x t."""
    from scipy.ndimage import label, value_indices

    for kind, holds in {"above": estimate.band_lower > 0, "below": estimate.band_upper < 0}.items():
        patch_of_cell, n_patches = label(holds, structure=touching)
        cells = value_indices(patch_of_cell)
        for number in range(1, n_patches + 1):
            rows, columns = cells[number]
            peak = np.abs(estimate.mean[rows, columns]).argmax()
            yield Patch(kind=kind, rows=rows, columns=columns, peak=(rows[peak], columns[peak]))
