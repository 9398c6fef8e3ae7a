"""Exact draws of a contrast's error, given each draw of the scales."""

import math

import numpy as np

from funcreg.models.curve.adaptive.shares import Share
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.linear import column_space, evenly, scatter_root

DRAWS_PER_KERNEL = 100  # those with nearly the same length scale share a root of the kernel


def error_draws(shares: list[Share], groupings: list[UnitErrors], seed: int, n_draws: int) -> np.ndarray:
    """Each group adds (sqrt(delta) L z + R' w) / sqrt(chisq(delta + nu)) for each dimension of its design."""
    draws = np.zeros((n_draws, *groupings[0].residuals.shape[2:]))
    for number, errors in enumerate(groupings):
        for share in shares:
            if share.errors is errors:
                _add_errors(draws, share, np.random.default_rng([seed, share.group.units[0], number]))
    return draws


def _add_errors(draws: np.ndarray, share: Share, rng: np.random.Generator) -> None:
    errors = share.errors
    group = share.group
    alpha, rho, sigma, delta = errors.scales[evenly(len(errors.scales), len(draws))].T
    # One group needs no copy.
    residuals = errors.residuals if len(errors.groups) == 1 else errors.residuals[group.units]
    scatter = scatter_root(residuals.reshape(len(residuals), -1)).reshape(-1, *residuals.shape[1:])
    divisor = np.sqrt(rng.chisquare(delta + group.nu) * (errors.delta + share.nu) / (errors.delta + group.nu))
    # Every contrast's weights lie in this span, so drawing in it makes their draws joint.
    span = column_space(errors.influence[group.units].reshape(len(group.units), -1))
    within = span.T @ share.spread_over @ share.within
    roots = np.tensordot(within, scatter, (1, 1))
    mixings = np.tensordot(within, errors.channel_root, 1)
    for batch in np.array_split(np.argsort(rho), math.ceil(len(rho) / DRAWS_PER_KERNEL)):
        kernel = kernel_root(errors.t, np.median(rho[batch]), errors.cyclic)
        rank, n_points = kernel.shape
        smooth_sd = (np.sqrt(delta) * alpha)[batch, None, None]
        white_sd = np.sqrt(delta * (sigma**2 + errors.variance_floor))[batch, None, None]
        total = np.zeros(draws[batch].shape)
        for root, mixing in zip(roots, mixings):
            normals = mixing @ rng.standard_normal((len(batch), mixing.shape[1], rank + n_points))
            total += smooth_sd * np.tensordot(normals[..., :rank], kernel, 1) + white_sd * normals[..., rank:]
            total += np.tensordot(rng.standard_normal((len(batch), len(root))), root, 1)
        draws[batch] += errors.smooth(total) * share.widening / divisor[batch, None, None]
