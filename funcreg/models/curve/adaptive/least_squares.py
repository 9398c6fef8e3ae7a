"""The coefficients, and the residuals of each grouping's units."""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.adaptive.crossing import aliased_columns, noise_of, others_effects
from funcreg.models.curve.adaptive.groups import Group, groups_of
from funcreg.models.curve.adaptive.reduction import Reduction, reductions_of
from funcreg.numerics.linear import chunks


@dataclass(frozen=True, kw_only=True)
class UnitResiduals:
    reduction: Reduction
    aliased: np.ndarray  # units x effects x columns, fitted beside the design: see aliased_columns
    groups: list[Group]
    residuals: np.ndarray  # units x effects x channels x points, about each group's own least squares


@dataclass(frozen=True, kw_only=True)
class LeastSquares:
    coefficients: np.ndarray  # design columns x channels x points
    independent: list[UnitResiduals]  # of each independent stratum
    subjects: UnitResiduals
    noise: np.ndarray  # rows x channels x points, for crossed groupings: see noise_of


def least_squares(values: np.ndarray, design: Design, may_overwrite: bool) -> LeastSquares:
    """Generalised least squares at each point of `values`, which are curves x channels x points."""
    # The coefficients that add 1 to every curve, or zeros if none do.
    constant = design.rows.mean(0)
    if not np.allclose(design.rows @ constant, 1):
        constant = np.zeros(len(constant))
    level = np.zeros(values.shape[1:])
    if design.groupings and constant.any():
        # The level comes off first, so that a large one costs no precision.
        level = values.mean(0)
        values = values - level
    elif not may_overwrite:
        values = values.copy()

    strata = design.independent_strata
    effects = [others_effects(stratum, design, values) for stratum in strata]
    own_values = [values - sum(taken) if taken else values for taken in effects]
    nests = [reductions_of(stratum, design, own) for stratum, own in zip(strata, own_values)]
    outer = [nest[-1] for nest in nests]
    # Each grouping's effects are averaged with its own weights.
    parts = zip(outer, [own_values[0], *effects[0]])
    coefficients = sum(reduction.coefficients(reduction.channels(part)) for reduction, part in parts)
    noise = noise_of(design, values) if len(strata) > 1 else np.empty((0, *level.shape))

    found = {
        reduction.stratum.name: _residuals(reduction, own, aliased_columns(nest[-1].stratum, design))
        for nest, own in zip(nests, own_values)
        for reduction in nest
        if reduction is nest[-1] or reduction.stratum is design.subjects
    }
    return LeastSquares(
        coefficients=coefficients + constant[:, None, None] * level,
        independent=[found[stratum.name] for stratum in strata],
        subjects=found[design.subjects.name],
        noise=noise,
    )


def _residuals(reduction: Reduction, values: np.ndarray, aliased: np.ndarray) -> UnitResiduals:
    """Where the units are the single curves, the residuals take the place of `values`."""
    channels = reduction.channels(values)
    aliased = reduction.channels(aliased)
    groups = groups_of(reduction.influence, aliased, reduction.present, reduction.stratum.group)
    for group in groups:
        pieces = list(chunks(len(group.units), channels[0].size))
        fit = sum(np.tensordot(group.basis[rows], channels[group.units[rows]], ((0, 1), (0, 1))) for rows in pieces)
        for rows in pieces:
            channels[group.units[rows]] -= np.tensordot(group.basis[rows], fit, 1)
    return UnitResiduals(reduction=reduction, aliased=aliased, groups=groups, residuals=channels)
