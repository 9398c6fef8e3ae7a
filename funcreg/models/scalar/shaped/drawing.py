"""Draws of every coefficient: from Stan's own under the exact likelihood, or else given its draws of the step sizes."""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.models.scalar.blocks import Blocks, balanced, block_grams, draw_steps
from funcreg.models.scalar.effects import Effects
from funcreg.models.scalar.mixed.drawing import EXACTLY, STRIDE, ScaleDraws
from funcreg.models.scalar.mixed.equations import Solution
from funcreg.models.scalar.posterior import Coefficients
from funcreg.models.scalar.shaped.coordinates import Coordinates
from funcreg.models.scalar.shaped.equations import Equations
from funcreg.models.scalar.shaped.settling import Settled


@dataclass(frozen=True, kw_only=True)
class Drawn:
    """In the order of `Equations`."""

    fixed: np.ndarray  # draws x the shape and the fixed columns
    steps: np.ndarray  # draws x steps x free
    effects: list[np.ndarray]  # for each grouping, draws x levels x columns x free

    def coefficients(self, equations: Equations, contrast: np.ndarray, sds: np.ndarray) -> Coefficients:
        """Of one eta, which has these weights on the free ones. `sds` are the scale draws x the layout's scales."""
        layout = equations.layout
        by_column = self.fixed[:, equations.n_shape :].reshape(N_DRAWS, -1, equations.n_free)
        betas, fixed = layout.columns.in_user_units(self.steps @ contrast, by_column @ contrast)
        effects = [
            Effects(columns=terms.columns, draws=own[:, : len(terms.levels.labels)] @ contrast, sd=sd.repeat(STRIDE, 0))
            for terms, own, sd in zip(layout.groupings, self.effects, layout.column_sds(sds))
        ]
        return Coefficients(betas=betas, fixed=fixed, effects=effects)


def from_stan(
    draws: dict[str, np.ndarray],
    coordinates: Coordinates,
    basis: np.ndarray,
    blocks: Blocks,
    n_free: int,
    rng: np.random.Generator,
) -> Drawn:
    """`basis` and `blocks` count each step in every free linear predictor."""
    steps = blocks.steps_given_field(coordinates.directions, draws, rng)
    fixed = coordinates.centre + draws["fixed_raw"] @ coordinates.root.T - steps @ (coordinates.absorbed @ basis).T
    return Drawn(fixed=fixed, steps=steps.reshape(N_DRAWS, -1, n_free), effects=[])


def given_scales(
    settled: Settled, directions: np.ndarray, blocks: Blocks, scales: ScaleDraws, rng: np.random.Generator
) -> Drawn:
    """`directions` and `blocks` are those of one linear predictor."""
    equations = settled.equations
    n_free = equations.n_free
    fields = slice(equations.n_fixed, equations.n_population)
    grams = block_grams(directions, blocks.sizes)
    drawn = []
    for step_sizes, sds, precision in zip(scales.steps, scales.sds, scales.precision):
        shared_sd, own_sd = equations.prior_sds(sds)
        prior_precision = np.diag(shared_sd**-2.0)
        (covariance,), (balance,) = balanced(np.tensordot(step_sizes**2, grams, 1)[None])
        root = np.linalg.inv(np.linalg.cholesky(covariance)) * balance
        prior_precision[fields, fields] = np.kron(root.T @ root, np.eye(n_free))
        drawn.append(Solution(settled.products.times(precision), prior_precision, own_sd).draws(STRIDE, rng))
    shared, own = (np.concatenate(parts) for parts in zip(*drawn))

    step_sizes = scales.steps.repeat(STRIDE, axis=0)
    steps = [
        draw_steps(directions, blocks.sizes, step_sizes, weights, EXACTLY * step_sizes.max(1), rng)
        for weights in shared[:, fields].reshape(N_DRAWS, -1, n_free).transpose(2, 0, 1)
    ]
    layout = equations.layout
    effects = [
        own.reshape(N_DRAWS, terms.n_levels, terms.n_columns, n_free)
        if number == layout.largest
        else shared[:, equations.shared_places(layout.places[1][number])]
        for number, terms in enumerate(layout.groupings)
    ]
    return Drawn(fixed=shared[:, : equations.n_fixed], steps=np.dstack(steps), effects=effects)
