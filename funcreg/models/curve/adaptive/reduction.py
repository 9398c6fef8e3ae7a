"""The curves of each unit, reduced to one curve with a channel for each of the unit's own effects.

With W_i unit i's rows of those effects, the working covariance is V_i = s^2 I + W_i G W_i', one G and s for all time
points. It weights across curves and never across time. With Lambda_i = W_i' V_i^-1 W_i, the unit's channels are

    z_i = Lambda_i^(-1/2) W_i' V_i^-1 Y_i

Least squares on all z_i is generalised least squares on the curves. In a balanced design it is the classical analysis
of each unit's own means and differences. Nested groupings are reduced in turn, from the inside out.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import is_nested
from funcreg.formula.strata import Stratum
from funcreg.models.curve.adaptive.working_covariance import working_covariance
from funcreg.numerics.linear import evenly, first_of_each, grams_by, inverse_root, moments_by, with_unit_channels

MOST_POINTS = 32  # that the working covariance is learned from
ROUNDING = 1e-12  # of the largest value


@dataclass(frozen=True, kw_only=True)
class _Stage:
    unit: np.ndarray  # rows
    W: np.ndarray  # rows x effects
    weighting: np.ndarray  # units x effects x effects: from W_i' Y_i to z_i


@dataclass(frozen=True, kw_only=True)
class Reduction:
    stratum: Stratum
    stages: list[_Stage]  # none where the units are the single curves
    influence: np.ndarray  # units x effects x design columns: the coefficients are its products with the z_i
    present: np.ndarray | None  # units x effects x effects: the projector on the effects that each unit's curves show
    to_effects: np.ndarray  # effects x effects: from a typical unit's z to its own effects

    def channels(self, values: np.ndarray) -> np.ndarray:
        """Units x effects x anything, from curves x anything."""
        if not self.stages:
            return values[:, None]
        reduced = _through(self.stages, values.reshape(len(values), values[0].size))
        return reduced.reshape(*self.influence.shape[:2], *values.shape[1:])

    def coefficients(self, channels: np.ndarray) -> np.ndarray:
        return np.tensordot(self.influence, channels, ((0, 1), (0, 1)))


def reductions_of(outer: Stratum, design: Design, values: np.ndarray) -> list[Reduction]:
    """One for each stratum from the innermost in `outer` to `outer` itself."""
    if outer.name is None:
        influence = design.rows[:, None] / len(design.rows)
        return [Reduction(stratum=outer, stages=[], influence=influence, present=None, to_effects=np.eye(1))]
    residuals = _standardised_residuals(values[:, :, evenly(values.shape[2], MOST_POINTS)], design.rows)
    reductions: list[Reduction] = []
    for stratum in nest_of(outer, design):
        reductions.append(_reduced(stratum, reductions[-1] if reductions else None, design.rows, residuals))
    return reductions


def nest_of(outer: Stratum, design: Design) -> list[Stratum]:
    """Strata that each lie within the next, ending with `outer`. The subjects are among them if they can be."""
    nest = [outer]
    for stratum in design.strata:
        is_in_line = all(is_nested(stratum.unit, own.unit) or is_nested(own.unit, stratum.unit) for own in nest)
        if stratum.n_units > outer.n_units and is_in_line:
            nest.append(stratum)
    return sorted(nest, key=lambda stratum: -stratum.n_units)


def _reduced(stratum: Stratum, inner: Reduction | None, design_rows: np.ndarray, residuals: np.ndarray) -> Reduction:
    stages = []
    unit = stratum.unit
    n_rows = len(unit)
    if inner is not None and inner.present is not None:
        stages = inner.stages
        unit = unit[first_of_each(inner.stratum.unit)].repeat(inner.influence.shape[1])
        n_rows = round(np.einsum("ujj->", inner.present))
    W = _through(stages, stratum.rows)
    X = _through(stages, design_rows)
    covariance = working_covariance(
        unit, W, X, _through(stages, residuals), terms=stratum.coding.owners(), n_rows=n_rows
    )
    grams = grams_by(unit, W)
    damping = covariance.damping(grams)
    information = damping @ grams
    root = inverse_root(information)
    stage = _Stage(unit=unit, W=W, weighting=root @ damping)
    reduced_design = _through([stage], X)
    influence = np.linalg.pinv(reduced_design).T
    return Reduction(
        stratum=stratum,
        stages=[*stages, stage],
        influence=influence.reshape(stratum.n_units, W.shape[1], -1),
        present=root @ information @ root,
        to_effects=inverse_root(information.mean(0)),
    )


def _through(stages: list[_Stage], columns: np.ndarray) -> np.ndarray:
    for stage in stages:
        columns = np.concatenate(stage.weighting @ moments_by(stage.unit, stage.W, columns))
    return columns


def _standardised_residuals(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Curves x values, about ordinary least squares. Each channel has unit size, or is zero if it is constant."""
    residuals = values - np.tensordot(rows, np.tensordot(rows.T / len(rows), values, 1), 1)
    return with_unit_channels(residuals, rounding=ROUNDING * np.abs(values).max((0, 2))).reshape(len(values), -1)
