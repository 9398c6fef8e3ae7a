"""Exact draws of every coefficient of a mixed model, for each of some draws of its scales."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.models.scalar.blocks import Blocks, block_grams, draw_steps, whitening
from funcreg.models.scalar.effects import Effects
from funcreg.models.scalar.mixed.equations import JITTER, Products, Solution
from funcreg.models.scalar.mixed.layout import Layout
from funcreg.models.scalar.posterior import Coefficients

N_SCALE_DRAWS = 100  # each costs a factorisation, and serves as many neighbouring draws as that leaves
STRIDE = N_DRAWS // N_SCALE_DRAWS
EXACTLY = 1e-7  # of the largest step size: the error with which the steps give the directions that were drawn


@dataclass(frozen=True, kw_only=True)
class ScaleDraws:
    steps: np.ndarray  # draws x blocks of the fields
    sds: np.ndarray  # draws x the layout's scales
    precision: np.ndarray  # draws: of the rows, as a multiple of that in the products

    def field_covariances(self, directions: np.ndarray, blocks: Blocks) -> Iterator[np.ndarray]:
        """For each draw, the prior covariance of the weights on the fields' directions."""
        grams = block_grams(directions, blocks.sizes)
        return (np.tensordot(steps**2, grams, 1) for steps in self.steps)


def draw_coefficients(
    layout: Layout, products: Products, blocks: Blocks, scales: ScaleDraws, unit: float, rng: np.random.Generator
) -> Coefficients:
    directions = layout.all_directions
    precisions = map(_inverse, scales.field_covariances(directions, blocks))
    shared, own = (unit * draws for draws in draw_solutions(layout, products, precisions, scales, rng))
    weights = shared[:, layout.n_fixed : layout.n_population]
    steps = steps_given_weights(directions, blocks, unit * scales.steps, weights, rng)
    betas, fixed = layout.columns.in_user_units(steps, shared[:, : layout.n_fixed])
    effects = []
    for number, (terms, sd) in enumerate(zip(layout.groupings, layout.column_sds(scales.sds))):
        draws = own if number == layout.largest else shared[:, layout.lesser_places[number][..., 0]]
        labelled = draws[:, : len(terms.levels.labels)]
        effects.append(Effects(columns=terms.columns, draws=labelled, sd=unit * sd.repeat(STRIDE, axis=0)))
    return Coefficients(betas=betas, fixed=fixed, effects=effects)


def draw_solutions(
    layout: Layout,
    products: Products,
    field_precisions: Iterable[np.ndarray],
    scales: ScaleDraws,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Draws x shared coefficients, and draws x levels x own ones: STRIDE for each draw of the scales."""
    fields = slice(layout.n_fixed, layout.n_population)
    drawn = []
    for of_fields, sds, precision in zip(field_precisions, scales.sds, scales.precision):
        shared_sd, own_sd = layout.prior_sds(sds)
        prior_precision = np.diag(shared_sd**-2.0)
        prior_precision[fields, fields] = np.kron(of_fields, np.eye(layout.n_free))
        drawn.append(Solution(products.times(precision), prior_precision, own_sd).draws(STRIDE, rng))
    shared, own = zip(*drawn)
    return np.concatenate(shared), np.concatenate(own)


def steps_given_weights(
    directions: np.ndarray, blocks: Blocks, step_sizes: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draws x steps that have these weights, draws x directions. Each row of `step_sizes` serves STRIDE draws."""
    step_sizes = step_sizes.repeat(STRIDE, axis=0)
    return draw_steps(directions, blocks.sizes, step_sizes, weights, EXACTLY * step_sizes.max(1), rng)


def _inverse(covariance: np.ndarray) -> np.ndarray:
    variances = np.diag(covariance)
    if np.count_nonzero(covariance) == len(variances):  # as for an image's many patterns
        return np.diag(1 / variances)
    root = whitening(covariance, JITTER)
    return root.T @ root
