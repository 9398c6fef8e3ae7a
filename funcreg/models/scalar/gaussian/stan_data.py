"""What stan/regression.stan sees of a rotated regression, and where it starts."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.gaussian.rotation import Rotated
from funcreg.numerics.linear import column_space, split_columns

TAU_LOG_SD = 4.0
# Of the nearly flat prior on log(sigma / y_scale) that goes with a rough beta.
SIGMA_LOG_MEDIAN = -2.0
SIGMA_LOG_SD = 4.0
NOISE_FLOOR = 1e-6  # in units of y_scale: exact data would otherwise give a singular covariance

# A set costs Stan the cube of its size at every step, which sets these limits.
FEWEST_COUPLED = 10  # directions of each field in the first set
MOST_COUPLED = 32
MOST_COUPLED_IN_ALL = 48
FURTHER_SET_SIZE = 28
MOST_FURTHER_SETS = 8
FEWEST_FOR_A_FURTHER_SET = 5
# A direction's signal variance over the noise's, from which it joins the first set, or a further one.
AUDIBLE = 0.01
STRONG = 0.3
ALREADY_SPANNED = 1e-6  # what is left of a direction that the first set holds twice

LOG_TAU_GRID = np.arange(-6, 14, 0.5)
LOG_SIGMA_GRID = np.arange(-14, 1, 0.25)
RATIO_SPACING = 0.25
LOG_RATIOS = np.arange(-4, 16, RATIO_SPACING)  # of tau to sigma


@dataclass(frozen=True)
class Sets:
    """The composite likelihood keeps the whole covariance within each set of directions, and then only variances."""

    rotation: np.ndarray  # directions x directions: the sets' own first
    sizes: list[int]


def stan_data(
    rotated: Rotated,
    blocks: Blocks,
    known_sd: float | None,
    ratio_scores: np.ndarray | None = None,
    mode: np.ndarray | None = None,
) -> tuple[dict[str, object], dict[str, np.ndarray]]:
    """Stan's data and start. It sees nothing along the lines, so adding a line to beta changes no scale.

    `ratio_scores` are added to the log density at LOG_RATIOS. A `mode` of the log taus, the windows and log sigma
    takes the place of the best common step size, as the start and in saying which directions are strong.
    """
    columns = rotated.columns[rotated.n_lines :]
    y = rotated.y @ rotated.basis[:, rotated.n_lines :]
    if mode is None:
        log_tau, log_sigma = _scales_on_a_grid((columns**2).sum(1), y, rotated, known_sd, ratio_scores)
        mode = np.repeat([log_tau, 0, log_sigma], [blocks.n_tau, blocks.n_windows, 1])
    signal_to_noise = np.repeat(np.exp(blocks.loading @ mode[:-1]), blocks.sizes) / (known_sd or np.exp(mode[-1]))
    field_sizes = [field.walk.shape[1] for field in rotated.fields]
    n_sigma = 1 if known_sd is None else 0
    data: dict[str, object] = {
        **blocks.scales_data(),
        **_directions_data(columns, y, blocks, field_sizes, signal_to_noise),
        "n_unreached": rotated.n_unreached,
        "unreached_squares": rotated.unreached_squares,
        "n_sigma": n_sigma,
        "known_variance": (known_sd or NOISE_FLOOR) ** 2,
        "n_ratios": 0 if ratio_scores is None else len(LOG_RATIOS),
        "log_ratio": [] if ratio_scores is None else LOG_RATIOS,
        "ratio_score": [] if ratio_scores is None else ratio_scores,
        "ratio_spacing": RATIO_SPACING,
    }
    start = {
        "log_tau": mode[: blocks.n_tau],
        "window": mode[blocks.n_tau : -1],
        "log_sigma": np.full(n_sigma, mode[-1]),
    }
    return data, start


def _directions_data(
    columns: np.ndarray, y: np.ndarray, blocks: Blocks, field_sizes: list[int], signal_to_noise: np.ndarray
) -> dict[str, object]:
    """The coupled directions, and the separate ones. `signal_to_noise` is each column's prior sd over sigma."""
    sizes: list[int] = []
    # With one block, these directions are independent already.
    if blocks.is_coupled and len(y):
        sets = coupled_sets(columns * signal_to_noise, field_sizes)
        sizes = sets.sizes
        columns = sets.rotation.T @ columns
        y = y @ sets.rotation
    *coupled, separate = np.split(columns, np.cumsum(sizes, dtype=int))
    n_coupled = sum(sizes)
    return {
        "n_sets": len(sizes),
        "set_size": sizes,
        "n_pairs": sum(size**2 for size in sizes),
        "gram": np.vstack([np.empty((0, len(blocks.sizes))), *map(blocks.grams, coupled)]),
        "y_coupled": y[:n_coupled],
        "n_separate": len(separate),
        "power": blocks.powers(separate),
        "y_separate": y[n_coupled:],
    }


def log_nearly_flat_prior(log_tau: np.ndarray, log_sigma: np.ndarray) -> np.ndarray:
    """The default prior of a rough beta."""
    return -((log_tau / TAU_LOG_SD) ** 2 + ((log_sigma - SIGMA_LOG_MEDIAN) / SIGMA_LOG_SD) ** 2) / 2


def coupled_sets(columns: np.ndarray, field_sizes: list[int]) -> Sets:
    """The columns are at their prior sds, in units of the noise."""
    first = _first_set(columns, field_sizes)
    rest = np.linalg.qr(first, mode="complete")[0][:, first.shape[1] :]
    others = rest.T @ columns
    # Variances alone do not say where on the axis a signal lies, so strong directions that are left get further sets.
    directions = np.linalg.eigh(others @ others.T)[1]
    power = ((directions.T @ others) ** 2).sum(1)
    order = np.argsort(-power)
    n_strong = min(int((power > STRONG).sum()), MOST_FURTHER_SETS * FURTHER_SET_SIZE)
    sizes = [first.shape[1]]
    if n_strong >= FEWEST_FOR_A_FURTHER_SET:
        n_sets = int(np.ceil(n_strong / FURTHER_SET_SIZE))
        sizes += [len(part) for part in np.array_split(order[:n_strong], n_sets)]
    return Sets(np.c_[first, rest @ directions[:, order]], sizes)


def _first_set(columns: np.ndarray, field_sizes: list[int]) -> np.ndarray:
    """An orthonormal basis of every field's strongest directions."""
    fields = split_columns(columns, field_sizes)
    most = max(FEWEST_COUPLED, min(MOST_COUPLED, MOST_COUPLED_IN_ALL // len(fields)))
    leading = []
    for field in fields:
        power, directions = np.linalg.eigh(field @ field.T)
        n_audible = (power > AUDIBLE).sum()
        n_kept = int(np.clip(n_audible, FEWEST_COUPLED, most))
        leading.append(directions[:, -n_kept:])
    return column_space(np.hstack(leading), ALREADY_SPANNED)


def _scales_on_a_grid(
    power: np.ndarray, y: np.ndarray, rotated: Rotated, known_sd: float | None, ratio_scores: np.ndarray | None
) -> tuple[float, float]:
    """The best log tau and log sigma on a coarse grid, with one tau for everything."""
    log_sigma = np.log([known_sd]) if known_sd else LOG_SIGMA_GRID
    log_taus = LOG_TAU_GRID[:, None]
    if ratio_scores is None:
        log_prior = -0.5 * (log_taus / TAU_LOG_SD) ** 2 + log_sigma - np.exp(log_sigma)
    else:
        scores = np.interp(log_taus - log_sigma, LOG_RATIOS, ratio_scores)
        log_prior = log_nearly_flat_prior(log_taus, log_sigma) + scores
    unreached = rotated.n_unreached * log_sigma + rotated.unreached_squares / 2 * np.exp(-2 * log_sigma)
    density = log_prior - unreached  # taus x sigmas
    for row, log_tau in zip(density, LOG_TAU_GRID):
        variance = np.exp(2 * log_tau) * power + np.exp(2 * log_sigma)[:, None] + NOISE_FLOOR**2
        row -= 0.5 * (np.log(variance) + y**2 / variance).sum(1)
    best_tau, best_sigma = np.unravel_index(density.argmax(), density.shape)
    return float(LOG_TAU_GRID[best_tau]), float(log_sigma[best_sigma])
