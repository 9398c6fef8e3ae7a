"""The kernel model: y_i ~ Normal(B_i a, S_i), with a squared-exponential S. Channels are fitted one by one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run, StanStart, sample
from funcreg.engine.verdict import N_DRAWS, Verdict
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.models.curve.kernel.checks import check_lack_of_fit, kernel_basis
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.kernel.series import Batch, batches_of, stan_data
from funcreg.models.estimate import stride_for
from funcreg.models.outcome import Outcome
from funcreg.numerics.kernels import kernel_scales, rho_floor
from funcreg.numerics.linear import chunks, evenly
from funcreg.numerics.splines import SplineBasis
from funcreg.options.curves import CurveModelOptions

SCALES = ("alpha", "rho", "sigma")
MOST_KEPT_UNITS = 5000


@dataclass(frozen=True)
class _Channel:
    coefficients: np.ndarray  # draws x design columns x splines
    influence: np.ndarray | None  # units x design columns x splines
    parameters: dict[str, np.ndarray]
    priors: dict[str, Prior]
    verdict: Verdict


def fit_kernel(
    trajectories: Trajectories, design: Design, options: CurveModelOptions, run: Run, journal: Journal
) -> tuple[KernelPosterior, Outcome]:
    remedy = "Use --residual adaptive, or thin the curves."
    check_limit("points a curve in the kernel model", trajectories.values.shape[2], remedy)
    if trajectories.rotation_centre is not None:
        raise InputError("Rotations need --residual adaptive, because they must not be smoothed.")
    basis = kernel_basis(trajectories, design, options.knots)
    check_limit("coefficients in the kernel model", basis.size * design.rows.shape[1], "Use fewer --knots or terms.")
    channels = [_fit_channel(trajectories, c, design, basis, options, run) for c in range(len(trajectories.channels))]

    influence = None
    if channels[0].influence is not None:
        stacked = np.stack([np.asarray(channel.influence) for channel in channels], axis=2)
        kept = evenly(len(stacked), MOST_KEPT_UNITS)
        influence = stacked[kept] * np.sqrt(len(stacked) / len(kept))
    scales = np.array([[channel.parameters[name] for name in SCALES] for channel in channels]).transpose(2, 0, 1)
    posterior = KernelPosterior(
        trajectories.on_unit_axis(trajectories.t),
        basis,
        np.stack([channel.coefficients for channel in channels], axis=2),
        scales / [1, trajectories.span, 1],
        influence,
        design.n_units - design.between_rows.shape[1],
        trajectories.own_t is not None,
    )
    if trajectories.own_t is None and not options.prior_only:
        check_lack_of_fit(posterior, trajectories, design, journal)
    suffixes = [f"[{name}]" if len(channels) > 1 else "" for name in trajectories.channels]
    parameters = {name + suffix: draws for c, suffix in zip(channels, suffixes) for name, draws in c.parameters.items()}
    priors = {name + suffix: prior for c, suffix in zip(channels, suffixes) for name, prior in c.priors.items()}
    worst = min((channel.verdict for channel in channels), key=lambda verdict: (verdict.converged, verdict.ess or 0))
    return posterior, Outcome("kernel", parameters, priors, worst)


def _fit_channel(
    trajectories: Trajectories, channel: int, design: Design, basis: SplineBasis, options: CurveModelOptions, run: Run
) -> _Channel:
    values, rows, rng = trajectories.values[:, channel], design.rows, np.random.default_rng([run.seed, channel])
    is_sparse, n_columns = trajectories.own_t is not None, rows.shape[1]
    priors, unit = _priors(trajectories, channel, options)
    is_penalised = "tau" in priors
    smooth, rough = basis.smooth_and_rough() if is_penalised else (np.eye(basis.size), np.empty((basis.size, 0)))
    rotation = np.c_[smooth, rough]
    is_rough = np.arange(basis.size) >= smooth.shape[1]
    coefficient_sd = np.tile(np.where(is_rough, 1, priors["a"].second / unit), n_columns)
    tau_of = np.outer(1 + np.arange(n_columns), is_rough).ravel()
    # The prior's mean is a level, which the design's constant carries.
    prior_mean = np.linalg.lstsq(rows, np.full(len(rows), priors["a"].first))[0]

    times = trajectories.on_unit_axis(trajectories.times)
    grid, steps = np.unique(times[~np.isnan(times)]), np.abs(np.diff(times))
    scaled = (values - (rows @ prior_mean)[:, None]) / unit
    arguments = (times, scaled, rows, basis.at(grid) @ rotation, grid, basis.cyclic)
    batches = batches_of(*arguments, merge=True)
    units = {"alpha": unit, "rho": trajectories.span, "sigma": unit, "tau": unit}
    data: dict[str, Any] = stan_data(batches, rng) | {
        "rho_floor": rho_floor(steps[~np.isnan(steps)], "rho" in parse_priors(options.prior)),
        "n_tau": n_columns * is_penalised,
        "coefficient_sd": coefficient_sd,
        "tau_of": tau_of,
        "prior": [priors.get(name, priors["alpha"]).for_stan(size) for name, size in units.items()],
        "prior_only": options.prior_only,
    }
    start: StanStart = {"log_total": 0.0, "log_excess": -2.0, "log_ratio": -1.0, "log_tau": np.zeros(data["n_tau"])}
    drawn = sample("kernel", data, start, run, effort=0.5 if data["table"].size > 10_000 else 1, acceptance=0.7)
    scales = kernel_scales(drawn.draws, data["rho_floor"])
    prior_sd = coefficient_sd * np.c_[np.ones(N_DRAWS), scales[:, 3:]][:, tau_of]

    def as_splines(weights: np.ndarray) -> np.ndarray:
        return unit * weights.reshape(-1, n_columns, basis.size) @ rotation.T

    weights = draw_coefficients([] if options.prior_only else batches, scales, prior_sd, rng)
    influence = None
    if (is_sparse or design.n_units < len(values)) and not options.prior_only:
        single = batches_of(*arguments, merge=False)
        influence = as_splines(_influence(single, np.median(scales, axis=0), np.median(prior_sd, axis=0), design))
    names = [*SCALES, *(f"tau[{column + 1}]" if n_columns > 1 else "tau" for column in range(data["n_tau"]))]
    parameters = {name: draws * units[name.partition("[")[0]] for name, draws in zip(names, scales.T)}
    return _Channel(as_splines(weights) + prior_mean[:, None], influence, parameters, priors, drawn.verdict)


def _priors(trajectories: Trajectories, channel: int, options: CurveModelOptions) -> tuple[dict[str, Prior], float]:
    """The priors, and the spread of the curves about their mean, which is the unit inside Stan."""
    values, is_sparse = trajectories.values[:, channel], trajectories.own_t is not None
    total = float(np.nanstd(values))
    unit = total if is_sparse else float(np.sqrt(np.nanmean(np.nanvar(values, axis=0))))
    if not unit > 1e-12 * np.nanmax(np.abs(values)):
        raise InputError(
            f"The curves of '{trajectories.channels[channel]}' are identical or constant, so nothing can be fitted."
        )
    chosen = parse_priors(options.prior)
    defaults = {
        "a": Prior("normal", float(np.nanmean(values)), 10 * total),
        "alpha": Prior.around(unit, 1),
        "rho": Prior.around(trajectories.span * np.exp(-2), 1),
        "sigma": Prior.around(unit * np.exp(-3), 2),
    }
    if is_sparse and "a" not in chosen:
        defaults["tau"] = Prior.around(total, 2)
    priors = with_defaults(chosen, defaults)
    if priors["a"].family != "normal":
        raise InputError('The prior of a must be normal, such as "a=normal(0,0.1)": a is integrated out.')
    return priors, unit


def draw_coefficients(
    batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """a | scales ~ Normal(P^-1 b, P^-1), with P and b as in stan/kernel.stan."""
    size = prior_sd.shape[1]
    cost = sum(batch.table[..., 0].size * (batch.table.shape[1] + size) ** 2 for batch in batches) + size**3
    stride = stride_for(cost, budget=3e7)
    scales, prior_sd = scales[::stride], prior_sd[::stride]
    draws = rng.standard_normal((len(scales), size, stride))
    for held in chunks(len(scales), sum(b.table.size + b.place.size * b.place.shape[1] for b in batches) + size**2):
        precision, moment = _normal_equations(batches, scales[held], prior_sd[held])
        root = np.linalg.cholesky(precision)
        draws[held] = np.linalg.solve(root.mT, draws[held] + np.linalg.solve(root, moment))
    return draws.mT.reshape(-1, size)


def _normal_equations(batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = prior_sd.shape[1]
    products = np.zeros((len(scales), size + 1, size + 1))
    for batch in batches:
        white = batch.whitened(scales).reshape(len(scales), -1, size + 1)
        products += white.mT @ white
    return products[:, :-1, :-1] + np.eye(size) / prior_sd[:, None] ** 2, products[:, :-1, -1:]


def _influence(batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray, design: Design) -> np.ndarray:
    """Each unit's pull on the coefficients, enlarged for what the fit has absorbed of its residuals."""
    precision, moment = (array[0] for array in _normal_equations(batches, scales[None], prior_sd[None]))
    covariance = np.linalg.inv(precision)
    scores = np.zeros((design.n_units, len(precision)))
    for batch in batches:
        white = batch.whitened(scales[None])[0]
        X, residuals = white[..., :-1], white[..., -1:] - white[..., :-1] @ (covariance @ moment)
        # Leave-one-curve-out residuals: (I - H_i)^-1 r_i.
        freed = np.linalg.solve(np.eye(X.shape[1]) * (1 + 1e-9) - X @ covariance @ X.mT, residuals)
        np.add.at(scores, design.unit[batch.curves], (X.mT @ freed)[..., 0])
    has_trials = design.n_units < len(design.unit)
    return scores @ covariance * np.sqrt(design.n_units / (design.n_units - has_trials * design.between_rows.shape[1]))
