"""Gaps in curves that are the response."""

import numpy as np

from funcreg.data.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.journal import Journal
from funcreg.matrices.design import Design
from funcreg.matrices.linear import members, sums_by


def fill_gaps(trajectories: Trajectories, design: Design, journal: Journal) -> tuple[np.ndarray, np.ndarray | None]:
    """Complete curves, and the share of each unit that was observed (units x channels x points), if any is missing.

    A gap gets the fit to the curves that were seen there, plus the curve's own interpolated residual.
    """
    values, t = trajectories.values, trajectories.t
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values, None
    gapped = np.flatnonzero(is_missing.any((1, 2)))
    journal.note(
        f"{counted(len(gapped), 'curve')} with gaps ({is_missing.mean():.1%} of all values): "
        "they are filled, and the band is widened there."
    )
    rows, filled = design.rows, np.nan_to_num(values)
    gram = rows.T @ rows
    for channel, name in enumerate(trajectories.channels):
        lacking = is_missing[:, channel]
        moments = rows.T @ filled[:, channel]
        coefficients = np.linalg.solve(gram, moments)
        for point in np.flatnonzero(lacking.any(0)):
            lost = rows[lacking[:, point]]
            seen = gram - lost.T @ lost
            if np.linalg.eigvalsh(seen)[0] < 1e-9 * len(rows):
                raise InputError(
                    f"At {t[point]:g}, '{name}' is missing from every curve of some condition, so that condition has "
                    "no mean there. Remove that stretch of the axis, or use --normalise if the curves differ in length."
                )
            coefficients[:, point] = np.linalg.solve(seen, moments[:, point])
        for row in np.flatnonzero(lacking.any(1)):
            gap, fit = lacking[row], rows[row] @ coefficients
            residual = (values[row, channel] - fit)[~gap]
            own = np.interp(t[gap], t[~gap], residual, period=trajectories.period) if len(residual) else 0
            filled[row, channel, gap] = fit[gap] + own
    return filled, _observed_share(is_missing, design)


def _observed_share(is_missing: np.ndarray, design: Design) -> np.ndarray:
    """A unit counts as observed as far as its least observed condition is."""
    if design.n_units == len(is_missing):
        return ~is_missing[np.argsort(design.unit)]
    share = np.empty((design.n_units, *is_missing.shape[1:]))
    for unit, curves in enumerate(members(design.unit)):
        cell = np.unique(design.cell[curves], return_inverse=True)[1]
        share[unit] = 1 - (sums_by(cell, is_missing[curves].astype(float)) / np.bincount(cell)[:, None, None]).max(0)
    return share
