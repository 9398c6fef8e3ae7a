"""The step sizes of the population's curves, sampled by Stan with the groupings counted as correlated noise."""

import numpy as np

from funcreg.engine.sampling import Run, Sample, sample
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.gaussian.rotation import Rotated, reached_beyond
from funcreg.models.scalar.gaussian.stan_data import stan_data
from funcreg.models.scalar.mixed.layout import Layout
from funcreg.models.scalar.mixed.scales import ScalePosterior
from funcreg.models.scalar.model import exponential
from funcreg.numerics.linear import TINY, column_space, split_columns

ROUNDING = 1e-7  # a root of products knows its columns to about this share


def sample_smoothness(layout: Layout, products: np.ndarray, blocks: Blocks, scales: ScalePosterior, run: Run) -> Sample:
    """`products` are those of the population's columns and the response."""
    data, start = stan_data(_whitened(layout, products), blocks, known_sd=1)
    data["tau_prior"] = [tau.for_stan() for tau in scales.scales[: blocks.n_tau]]
    data["sigma_prior"] = exponential(1).for_stan(1)
    data["prior_only"] = scales.prior_only
    return sample("regression", data, start, run, effort=2 if blocks.n_windows else 1)


def _whitened(layout: Layout, products: np.ndarray) -> Rotated:
    """A few rows with noise of unit variance, which hold all that the data say of the population."""
    size = np.sqrt(np.diag(products).clip(TINY))
    squares, vectors = np.linalg.eigh(products / np.outer(size, size))
    rows = np.sqrt(squares.clip(0))[:, None] * vectors.T * size
    fixed, *fields, y = split_columns(rows, [len(layout.fixed_sd), *map(len, layout.directions), 1])
    columns = np.hstack([field @ directions for field, directions in zip(fields, layout.directions)])
    line_basis = column_space(fixed / size[: fixed.shape[1]], ROUNDING)
    reached = reached_beyond(line_basis, columns, ROUNDING * np.linalg.norm(columns))
    basis = np.c_[line_basis, reached]
    return Rotated(
        fields=layout.columns.fields,
        fixed_basis=np.empty((len(rows), 0)),
        basis=basis,
        n_lines=line_basis.shape[1],
        y=y[:, 0],
        columns=basis.T @ columns,
        lines=basis.T @ fixed,
        y_scale=1,
    )
