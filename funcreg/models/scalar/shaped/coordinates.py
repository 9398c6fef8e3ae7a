"""The coordinates that stan/shaped.stan moves in, where the settled approximation is spherical, and its data."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.glm.coordinates import FEWEST_DIRECTIONS, LEAST_STRENGTH, MOST_COUPLED, STRONG, WEAK
from funcreg.models.scalar.shaped.settling import Likelihood, Settled

UNMEASURED = 1e-7  # of the strongest direction: products know their root to about this share


@dataclass(frozen=True, kw_only=True)
class Coordinates:
    """The fixed coefficients are  centre + root raw - absorbed weights,  where the weights are the fields'."""

    centre: np.ndarray  # fixed
    root: np.ndarray  # fixed x fixed
    absorbed: np.ndarray  # fixed x weights
    to_weights: np.ndarray  # weights x directions
    directions: np.ndarray  # directions x steps, each step in every free linear predictor
    score: np.ndarray  # directions: the slope of the log likelihood at zero


def coordinates_of(settled: Settled, basis: np.ndarray, is_coupled: bool, is_exact: bool) -> Coordinates:
    """`basis` is the fields' weights x steps."""
    layout = settled.layout
    n_fixed = layout.n_fixed
    products = layout.population_products(settled.solution, settled.sds)
    covariance = np.linalg.inv(products[:n_fixed, :n_fixed] + np.eye(n_fixed))
    absorbed = covariance @ products[:n_fixed, n_fixed:]
    remaining = products[n_fixed:-1, n_fixed:] - products[n_fixed:-1, :n_fixed] @ absorbed

    taus = layout.prior_sds(settled.sds)[0][n_fixed : layout.n_population]
    squares, vectors = np.linalg.eigh(remaining[:, :-1] * np.outer(taus, taus))
    strength = np.sqrt(squares[::-1].clip(LEAST_STRENGTH))
    n_directions = _n_sampled(strength, is_coupled, is_exact)
    strength = strength[:n_directions]
    vectors = vectors[:, ::-1][:, :n_directions]
    to_weights = taus[:, None] * vectors / strength
    return Coordinates(
        centre=absorbed[:, -1],
        root=np.linalg.cholesky((covariance + covariance.T) / 2),
        absorbed=absorbed[:, :-1],
        to_weights=to_weights,
        directions=(vectors * strength / taus[:, None]).T @ basis,
        score=remaining[:, -1] @ to_weights,
    )


def approximate_data(coordinates: Coordinates, blocks: Blocks) -> dict[str, object]:
    """For the scales alone, under the settled approximation. All that describes the rows is empty."""
    counts = dict.fromkeys(["family", "n_rows", "n_columns", "n_shape", "n_tied", "n_fixed"], 0)
    arrays = ["y", "eta_offset", "design", "shape_centre", "shape_root", "centre", "mixing"]
    arrays += ["spans", "log_exposure", "n_events", "tied", "tied_spans"]
    return {
        **counts,
        **{name: [] for name in arrays},
        "n_free": 1,
        "n_etas": 1,
        "contrasts": [[1]],
        **blocks.field_data(coordinates.directions, coordinates.score),
    }


def exact_data(coordinates: Coordinates, settled: Settled, likelihood: Likelihood) -> dict[str, object]:
    """What the exact likelihood adds to that."""
    layout = settled.layout
    design = settled.equations.design.shared
    family = likelihood.family
    to_weights = coordinates.to_weights
    n_weights = len(to_weights)
    mixing = [
        [coordinates.root, -coordinates.absorbed @ to_weights],
        [np.zeros((n_weights, layout.n_fixed)), to_weights],
    ]
    return {
        "family": family.stan_code,
        "n_rows": len(likelihood.y),
        **family.outcome_data(likelihood.y),
        "eta_offset": likelihood.offset,
        "n_columns": design.shape[1],
        "design": design,
        "n_free": layout.n_free,
        "n_etas": family.contrasts.shape[1],
        "contrasts": family.contrasts,
        "n_shape": layout.n_shape,
        "shape_centre": likelihood.prior.centre,
        "shape_root": likelihood.prior.root,
        "n_fixed": layout.n_fixed,
        "centre": np.r_[coordinates.centre, np.zeros(n_weights)],
        "mixing": np.block(mixing),
    }


def _n_sampled(strength: np.ndarray, is_coupled: bool, is_exact: bool) -> int:
    """The scales can be told from some of the strong directions, but the exact likelihood needs them all."""
    n_wanted = max((strength > WEAK).sum(), FEWEST_DIRECTIONS)
    if is_coupled:
        n_wanted = max(min(n_wanted, MOST_COUPLED), (strength > STRONG).sum() if is_exact else 0)
    return max(1, min(n_wanted, (strength > UNMEASURED * strength[0]).sum()))
