"""A Gaussian response on curves:  y = X gamma + sum of A (N line + tau Z u) + sigma e."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run, Sample, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.gaussian import normal_log_density
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks, block_grams, draw_steps, whitening
from funcreg.models.scalar.columns import columns_of
from funcreg.models.scalar.field_columns import tau_units
from funcreg.models.scalar.gaussian.modes import Landscape
from funcreg.models.scalar.gaussian.rotation import Rotated, rotate
from funcreg.models.scalar.gaussian.stan_data import NOISE_FLOOR, SIGMA_LOG_MEDIAN, SIGMA_LOG_SD, TAU_LOG_SD, stan_data
from funcreg.models.scalar.leave_one_out import HeldOut, leave_one_out
from funcreg.models.scalar.model import Regression, ScalarModel, exponential, scalar_priors
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior
from funcreg.numerics.linear import evenly, project_out, root_mean_square, split_columns
from funcreg.options.fitting import PriorOptions

# A direction is noise alone if even a large draw of its signal has under this share of the noise's variance.
INAUDIBLE = 1e-5
LARGE_DRAW = 0.99  # a quantile
# Measurements contradict a stated noise if they miss by this many times as much, and by this share of y_scale.
CONTRADICTING_RATIO = 3
NOTICEABLE_MISFIT = 1e-3
LOOSE_LOG_SIGMA = 0.5  # a posterior sd, beyond which it is far from normal
PRIOR_ONLY_WIDTH = 2  # times the priors of `Columns`, and the spread of the response
HELD_OUT_BUDGET = 2e9  # operations
FEWEST_HELD_OUT_DRAWS = 20
MOST_HELD_OUT_DRAWS = 100
LEAST_PRECISION = 1e-12  # of a row that the others say nothing about
SMALLEST_TAIL = 1e-15  # that can be told from 1


@dataclass(frozen=True, kw_only=True)
class _Signal:
    """The directions that hold any signal, given draws of the scales. The lines are the last block."""

    basis: np.ndarray  # rows x directions
    columns: np.ndarray  # directions x random columns
    sizes: list[int]  # the columns of each block
    scales: np.ndarray  # draws x blocks
    sigma: np.ndarray  # draws


def fit_gaussian(regression: Regression, options: PriorOptions, run: Run, journal: Journal) -> ScalarPosterior:
    rotated = rotate(regression)
    blocks = Blocks.of(regression.predictors.domains, regression.is_local)
    units = tau_units(rotated.fields, rotated.y_scale)
    defaults = {name: Prior.around(unit, TAU_LOG_SD) for name, unit in units.items()}
    if regression.noise_sd is None:
        defaults["sigma"] = _noise_prior(regression.order, rotated.y_scale)
    priors = scalar_priors(options.prior, defaults)

    known_sd = _known_noise(rotated, regression.noise_sd, journal)
    mode = None if options.prior_only else _hidden_mode(rotated, blocks, known_sd)
    data, start = stan_data(rotated, blocks, known_sd, regression.ratio_scores, mode)
    data["tau_prior"] = [priors[name].for_stan(unit) for name, unit in units.items()]
    data["sigma_prior"] = priors.get("sigma", exponential(1)).for_stan(rotated.y_scale)
    data["prior_only"] = options.prior_only
    drawn = sample("regression", data, start, run, effort=2 if regression.is_local else 1)
    if regression.order < 2 and _has_misjudged_the_noise(drawn):
        drawn = sample("regression", data, start, replace(run, method="nuts"))
    sigma = np.sqrt((known_sd or NOISE_FLOOR) ** 2 + np.exp(2 * drawn.draws["log_sigma"]).sum(1))

    signal = _signal(rotated, blocks, blocks.scales(drawn.draws), sigma, options.prior_only)
    coefficients = _draw_coefficients(regression, rotated, signal, options.prior_only, np.random.default_rng(run.seed))
    taus = np.exp(drawn.draws["log_tau"]).T
    scales = {name: unit * draws for (name, unit), draws in zip(units.items(), taus)}
    scales["sigma"] = rotated.y_scale * sigma
    return ScalarPosterior(
        account=regression.account(coefficients.fixed, scales, priors, drawn.verdict),
        family=regression.family,
        coefficients=coefficients,
        sigma=scales["sigma"],
        held_out=_held_out(rotated, signal),
    )


def _hidden_mode(rotated: Rotated, blocks: Blocks, known_sd: float | None) -> np.ndarray | None:
    """A mode of the scales that is clearly higher than the one that Stan would start beside."""
    landscape = Landscape(
        y=rotated.y @ rotated.basis[:, rotated.n_lines :],
        columns=rotated.columns[rotated.n_lines :],
        blocks=blocks,
        n_levels=[],
        n_unreached=rotated.n_unreached,
        unreached_squares=rotated.unreached_squares,
        noise_sd=known_sd,
    )
    mode = landscape.hidden_mode()
    return None if mode is None else mode.parameters


def _noise_prior(order: int, y_scale: float) -> Prior:
    """A rough beta may fit precise spectra almost exactly, which an exponential prior on sigma would resist."""
    if order == 2:
        return exponential(y_scale)
    return Prior.around(y_scale * np.exp(SIGMA_LOG_MEDIAN), SIGMA_LOG_SD)


def _has_misjudged_the_noise(drawn: Sample) -> bool:
    """Where the data only bound sigma from above, a normal approximation puts many draws beyond that bound."""
    return drawn.verdict.method == "laplace" and bool((drawn.draws["log_sigma"].std(0) > LOOSE_LOG_SIGMA).any())


def _known_noise(rotated: Rotated, noise_sd: float | None, journal: Journal) -> float | None:
    """Its sd in units of y_scale, if the user stated it."""
    if noise_sd is None:
        return None
    stated = max(noise_sd / rotated.y_scale, NOISE_FLOOR)
    misfit = np.sqrt(rotated.unreached_squares / max(rotated.n_unreached, 1))
    if misfit > max(CONTRADICTING_RATIO * stated, NOTICEABLE_MISFIT):
        journal.warn(
            f"The measurements contradict each other by about {misfit * rotated.y_scale:.3g}, which is more than "
            f"--noise-sd {noise_sd:g} allows. Leave the option out to have the noise estimated."
        )
    # Exact data still differ a little from any beta that is straight between the points of the grid.
    return max(stated, misfit) if noise_sd == 0 else stated


def _signal(rotated: Rotated, blocks: Blocks, scales: np.ndarray, sigma: np.ndarray, prior_only: bool) -> _Signal:
    large_ratios = np.quantile((scales / sigma[:, None]) ** 2, LARGE_DRAW, axis=0)
    kept = blocks.powers(rotated.columns) @ large_ratios > INAUDIBLE
    kept[: rotated.n_lines] = True
    if prior_only:
        kept[:] = False
    return _Signal(
        basis=rotated.basis[:, kept],
        columns=np.c_[rotated.columns, rotated.lines][kept],
        sizes=[*blocks.sizes, rotated.lines.shape[1]],
        scales=np.c_[scales, np.ones(N_DRAWS)],
        sigma=sigma,
    )


def _draw_coefficients(
    regression: Regression, rotated: Rotated, signal: _Signal, prior_only: bool, rng: np.random.Generator
) -> Coefficients:
    observed = np.tile(rotated.y @ signal.basis, (N_DRAWS, 1))
    steps = draw_steps(signal.columns, signal.sizes, signal.scales, observed, signal.sigma, rng)
    walk_sizes = [own.walk.shape[1] for own in rotated.fields]
    line_sizes = [own.lines.shape[1] for own in rotated.fields]
    walks, lines = split_columns(steps, [sum(walk_sizes), sum(line_sizes)])
    betas = {
        own.field.name: own.beta(walk, line, rotated.y_scale)
        for own, walk, line in zip(rotated.fields, split_columns(walks, walk_sizes), split_columns(lines, line_sizes))
    }
    if prior_only:
        fixed = _fixed_from_prior(regression, list(betas.values()), rng)
    else:
        fixed = _draw_fixed(regression, list(betas.values()), rotated.y_scale * signal.sigma, rng)
    return Coefficients(betas=betas, fixed=fixed, effects=[])


def _fixed_from_prior(regression: Regression, betas: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A flat prior has no draws, so a wide one about zero stands in for it, scaled by the response's spread."""
    columns = columns_of(regression)
    spread = root_mean_square(regression.y - regression.rows.offset - columns.level)
    scaled = PRIOR_ONLY_WIDTH * spread * rng.standard_normal((N_DRAWS, len(columns.constant)))
    return columns.coefficients(betas, scaled)


def _draw_fixed(
    regression: Regression, betas: list[np.ndarray], sigma: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """gamma | the rest ~ Normal(pinv(X) (y - the rest), sigma^2 (X'X)^-1)."""
    rows = regression.rows
    basis, triangle = np.linalg.qr(rows.fixed)
    of_fields = sum(beta @ (A.T @ basis) for beta, A in zip(betas, rows.observations))
    along = (regression.y - rows.offset) @ basis - of_fields
    return np.linalg.solve(triangle, (along + sigma[:, None] * rng.standard_normal(along.shape)).T).T


def _held_out(rotated: Rotated, signal: _Signal) -> HeldOut:
    """Exact given the scales:  with P the precision of y, row i is off by (P y)_i / P_ii, of variance 1 / P_ii."""
    from scipy.special import ndtr, ndtri

    basis = signal.basis
    y = rotated.y
    affordable = HELD_OUT_BUDGET / max(basis.size * basis.shape[1], 1)
    some = evenly(N_DRAWS, int(np.clip(affordable, FEWEST_HELD_OUT_DRAWS, MOST_HELD_OUT_DRAWS)))
    grams = block_grams(signal.columns, signal.sizes)
    outside = project_out(basis, y)
    freedom = (1 - (rotated.fixed_basis**2).sum(1) - (basis**2).sum(1)).clip(0)
    errors, sds = np.empty((2, len(y), len(some)))
    for number, (scales, noise) in enumerate(zip(signal.scales[some], signal.sigma[some])):
        covariance = np.tensordot(scales**2, grams, 1) + noise**2 * np.eye(basis.shape[1])
        white = basis @ whitening(covariance).T
        precision = (freedom / noise**2 + (white**2).sum(1)).clip(LEAST_PRECISION)
        errors[:, number] = (outside / noise**2 + white @ (y @ white)) / precision
        sds[:, number] = precision**-0.5
    density, weights = leave_one_out(normal_log_density(errors, sds))
    tail = (weights * ndtr(errors / sds)).sum(1).clip(SMALLEST_TAIL, 1 - SMALLEST_TAIL)
    return HeldOut(log_density=density - np.log(rotated.y_scale), surprise=ndtri(tail))


MODEL: ScalarModel = fit_gaussian
