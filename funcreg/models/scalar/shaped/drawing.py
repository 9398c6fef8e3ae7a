"""Draws of every coefficient: from Stan's own under the exact likelihood, or else given its draws of the step sizes."""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.models.scalar.blocks import Blocks, whitening
from funcreg.models.scalar.effects import Effects
from funcreg.models.scalar.mixed.drawing import STRIDE, ScaleDraws, draw_solutions, steps_given_weights
from funcreg.models.scalar.mixed.layout import Layout
from funcreg.models.scalar.posterior import Coefficients
from funcreg.models.scalar.shaped.coordinates import Coordinates
from funcreg.models.scalar.shaped.settling import Settled


@dataclass(frozen=True, kw_only=True)
class Drawn:
    """In the order of `Layout`."""

    fixed: np.ndarray  # draws x the shape and the fixed columns
    steps: np.ndarray  # draws x steps x free
    effects: list[np.ndarray]  # for each grouping, draws x levels x columns x free

    def coefficients(self, layout: Layout, contrast: np.ndarray, sds: np.ndarray) -> Coefficients:
        """Of one eta, which has these weights on the free ones. `sds` are the scale draws x the layout's scales."""
        by_column = self.fixed[:, layout.n_shape :].reshape(N_DRAWS, -1, layout.n_free)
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


def given_scales(settled: Settled, blocks: Blocks, scales: ScaleDraws, rng: np.random.Generator) -> Drawn:
    """`blocks` are those of one linear predictor."""
    layout = settled.layout
    directions = layout.all_directions
    precisions = (root.T @ root for root in map(whitening, scales.field_covariances(directions, blocks)))
    shared, own = draw_solutions(layout, settled.products, precisions, scales, rng)
    weights = shared[:, layout.n_fixed : layout.n_population].reshape(N_DRAWS, -1, layout.n_free)
    steps = [
        steps_given_weights(directions, blocks, scales.steps, weights[..., predictor], rng)
        for predictor in range(layout.n_free)
    ]
    effects = [
        own.reshape(N_DRAWS, terms.n_levels, terms.n_columns, layout.n_free)
        if number == layout.largest
        else shared[:, layout.lesser_places[number]]
        for number, terms in enumerate(layout.groupings)
    ]
    return Drawn(fixed=shared[:, : layout.n_fixed], steps=np.dstack(steps), effects=effects)
