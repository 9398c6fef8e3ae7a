"""One grouping's part in a test: what flipping the sign of each unit's null residuals does.

The refitted effect and its residuals are both linear in the signs, so no flip needs a fit of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.curve.adaptive.reduction import Reduction
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, column_space, project_out, sums_by

MOST_BLOCKS = 40  # more units are pooled, which bounds the cost


@dataclass(frozen=True, kw_only=True)
class Blocks:
    effect: np.ndarray  # blocks x contrasts x values: the signs times this are the refitted effect
    errors: np.ndarray  # blocks x blocks x contrasts x values: and times this, each block's term in its sandwich
    n_effective: float  # Kish's effective number of units, or 1 if some block is fitted exactly

    def __len__(self) -> int:
        return len(self.effect)

    @property
    def variance(self) -> np.ndarray:
        """Values: the sandwich's as observed, summed over the contrasts."""
        return (self.errors.sum(0) ** 2).sum((0, 1))

    def without(self, variance: np.ndarray) -> "Blocks":
        """Scaled down, so that their variance is less by this much."""
        kept = np.sqrt((1 - variance / self.variance.clip(TINY)).clip(0))
        return replace(self, effect=kept * self.effect, errors=kept * self.errors)

    def along(self, directions: np.ndarray) -> "Blocks":
        return replace(self, effect=self.effect @ directions, errors=np.tensordot(self.errors, directions, 1))


def blocks_of(reduction: Reduction, values: np.ndarray, contrasts: np.ndarray) -> Blocks:
    """`values` are curves x anything. The null model has no part along the orthonormal rows of `contrasts`."""
    influence = reduction.influence
    n_units, n_effects, n_columns = influence.shape
    design = np.linalg.pinv(influence.reshape(-1, n_columns)).T
    null_design = design @ np.linalg.svd(contrasts)[2][len(contrasts) :].T
    channels = reduction.channels(values).reshape(len(design), -1)
    null_residuals = project_out(column_space(null_design), channels).reshape(n_units, n_effects, -1)

    weights = influence @ contrasts.T  # units x effects x contrasts
    squares = (weights**2).sum((1, 2))
    # Dealt out by weight, the units of a small group land in different blocks.
    by_weight = np.argsort(-squares.astype(np.float32), kind="stable")
    block = np.argsort(by_weight) % MOST_BLOCKS
    # Blocks x design columns x values: each block's term in the refitted coefficients.
    coefficients = np.array(
        [
            np.tensordot(influence[block == own], null_residuals[block == own], ((0, 1), (0, 1)))
            for own in range(block.max() + 1)
        ]
    )
    effect = contrasts @ coefficients

    # A block's residual is its own term less the refit's, over sqrt(1 - leverage) as in the HC2 sandwich.
    block_squares = sums_by(block, squares)
    absorbed = sums_by(block, weights.mT @ column_space(design).reshape(influence.shape))
    freedom = 1 - (absorbed**2).sum((1, 2)) / block_squares.clip(TINY)
    weighted_design = sums_by(block, weights.mT @ design.reshape(influence.shape))
    refitted = np.einsum("bcp,dpv->dbcv", weighted_design, coefficients, optimize=True)
    own_residuals = np.eye(len(effect))[:, :, None, None] * effect
    is_lone = (freedom < RANK_TOLERANCE) & (block_squares > RANK_TOLERANCE * squares.sum())
    n_effective = squares.sum() ** 2 / (squares @ squares)
    return Blocks(
        effect=effect,
        errors=(own_residuals - refitted) / np.sqrt(freedom.clip(RANK_TOLERANCE))[:, None, None],
        n_effective=1 if is_lone.any() else n_effective,
    )
