"""Gaps in dense curves, filled from the curve's own points and the subject's other curves."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.components.dense import joint_directions
from funcreg.models.components.latent import Latents, Seen, first_guess, fitted, latents_of, times
from funcreg.models.components.layout import Layout
from funcreg.numerics.linear import TINY_SD, chunks

N_DIRECTIONS = 10  # of each level
N_REFILLS = 4  # the directions come from the curves as last filled, at first by straight lines
MOST_FITTED_CURVES = 1000  # enough to learn how to fill the others
TOLERANCE = 0.02  # of the log likelihood, for each curve
VAGUE = 1e-3  # a prior precision


@dataclass(frozen=True, kw_only=True)
class Filled:
    """Each is curves x (channels x points)."""

    likeliest: np.ndarray  # for the scores
    drawn: np.ndarray  # for the covariances, which the likeliest values would understate


def filled(values: np.ndarray, start: np.ndarray, layout: Layout, rng: np.random.Generator) -> Filled:
    """`values` are curves x channels x points, with gaps; `start` is the same, roughly filled."""
    n_curves, n_channels, n_points = values.shape
    is_seen = ~np.isnan(values).reshape(n_curves, -1)
    likeliest = start.reshape(n_curves, -1)
    is_fitted = layout.first_subjects(MOST_FITTED_CURVES)
    for _ in range(N_REFILLS):
        split = layout.split(likeliest)
        residuals = split.between[layout.unit] + split.within
        mean = likeliest - residuals
        sd = np.sqrt((residuals**2).reshape(values.shape).mean((0, 2))).clip(TINY_SD).repeat(n_points)
        parts = [split.between / sd, split.within / sd] if layout.has_repeats else [split.between / sd]
        functions = joint_directions(parts, N_DIRECTIONS, rng) * np.sqrt(n_channels * n_points)
        seen = _seen(functions, residuals / sd, is_seen, layout.unit)
        some = seen.take(is_fitted)
        n_units = len(some.unit_effects)
        ranks = (_rank(len(functions), dof=n_units - 1), _rank(len(functions), dof=len(some.unit) - n_units))
        factors = fitted(some, first_guess(some, ranks), TOLERANCE * len(some.unit))
        latents = latents_of(seen, factors)
        coefficients = factors.mean.T + latents.between[layout.unit] @ factors.between.T
        coefficients += latents.within @ factors.within.T
        likeliest = np.where(is_seen, likeliest, mean + sd * (coefficients @ functions))
    of_unit, of_curve = _errors(latents, layout.unit, rng)
    errors = sd * ((of_unit @ factors.between.T + of_curve @ factors.within.T) @ functions)
    return Filled(likeliest=likeliest, drawn=np.where(is_seen, likeliest, likeliest + errors))


def _rank(n_functions: int, dof: int) -> int:
    return int(min(N_DIRECTIONS, n_functions, dof))


def _seen(functions: np.ndarray, residuals: np.ndarray, is_seen: np.ndarray, unit: np.ndarray) -> Seen:
    residuals = np.where(is_seen, residuals, 0)
    grams = np.tile(functions @ functions.T, (len(residuals), 1, 1))
    with_gaps = np.flatnonzero(~is_seen.all(1))
    for part in chunks(len(with_gaps), functions.size):
        grams[with_gaps[part]] = (functions * is_seen[with_gaps[part], None]) @ functions.T
    return Seen(
        grams=grams,
        moments=residuals @ functions.T,
        squares=(residuals**2).sum(1, keepdims=True),
        counts=is_seen.sum(1, keepdims=True),
        in_set=np.ones((len(functions), 1)),
        penalty=VAGUE * np.eye(len(functions)),
        unit=unit,
        effects=np.ones((len(unit), 1)),
        unit_effects=np.ones((unit.max() + 1, 1)),
    )


def _errors(latents: Latents, unit: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each curve, a draw of how far its unit's latents and its own lie from their means."""
    of_unit = _draws(latents.between_covariance, rng)[unit]
    return of_unit, _draws(latents.within_covariance, rng) - times(latents.pull, of_unit)


def _draws(covariances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return times(np.linalg.cholesky(covariances), rng.standard_normal(covariances.shape[:2]))
