"""A Gaussian response on curves:  y = X gamma + sum of A (N line + tau Z u) + effect[subject] + sigma e."""

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.response import leave_one_out, log_density
from funcreg.journal import Journal
from funcreg.models.outcome import Outcome
from funcreg.models.scalar.blocks import (
    Blocks,
    balanced,
    draw_steps,
    scalar_priors,
    tau_names,
)
from funcreg.models.scalar.gaussian.rotation import NOISE_FLOOR, TAU_LOG_SD, Rotated, rotate, stan_data
from funcreg.models.scalar.posterior import HeldOut, ScalarPosterior
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.numerics.linear import chunks, evenly, project_out
from funcreg.options.scalars import ScalarModelOptions


def fit_gaussian(
    y: np.ndarray,
    rows: Rows,
    predictors: Predictors,
    is_local: bool,
    noise_sd: float | None,
    options: ScalarModelOptions,
    run: Run,
    journal: Journal,
) -> tuple[ScalarPosterior, Outcome, HeldOut]:
    fields, n_subjects, rng = predictors.fields, len(predictors.subjects), np.random.default_rng(run.seed)
    rotated = rotate(y - rows.offset, rows, predictors, noise_sd or 0)
    blocks = Blocks.of(fields, is_local, n_subjects)
    units = dict(zip(tau_names(fields), rotated.walk_scales))
    if n_subjects:
        units["subject_sd"] = rotated.y_scale
    defaults = {name: Prior.around(unit, TAU_LOG_SD) for name, unit in units.items()}
    of_the_response = ["subject_sd"] * bool(n_subjects) + ["sigma"] * (noise_sd is None)
    priors = scalar_priors(
        options.prior, defaults | dict.fromkeys(of_the_response, Prior("gamma", 1, 1 / rotated.y_scale))
    )
    known_sd = _known_noise(rotated, noise_sd, journal)

    data, start = stan_data(rotated, blocks, [len(field.t) for field in fields], known_sd)
    data["tau_prior"] = [priors[name].for_stan(unit) for name, unit in units.items()]
    data["sigma_prior"] = priors.get("sigma", Prior("gamma", 1, 1)).for_stan(rotated.y_scale)
    drawn = sample("regression", data | {"prior_only": options.prior_only}, start, run, effort=1 + is_local)
    scales = np.c_[blocks.scales(drawn.draws), np.ones(N_DRAWS)]
    sigma = np.sqrt(data["known_variance"] + np.exp(2 * drawn.draws["log_sigma"]).sum(1))

    # Directions in which even a large draw of the signal is lost in the noise are treated as noise alone.
    signal = blocks.powers(rotated.columns) @ np.quantile((scales[:, :-1] / sigma[:, None]) ** 2, 0.99, axis=0)
    kept = ((signal > 1e-5) | (np.arange(len(signal)) < rotated.n_lines)) & (not options.prior_only)
    design, sizes = np.c_[rotated.columns, rotated.lines][kept], [*blocks.sizes, rotated.lines.shape[1]]
    observed = np.tile(rotated.y @ rotated.basis[:, kept], (N_DRAWS, 1))
    betas, effects = _betas(draw_steps(design, sizes, scales, observed, sigma, rng), rotated, predictors)
    coefficients = _coefficients(y, rows, betas, effects, rotated.y_scale * sigma, rng)

    parameters = {name: unit * draws for (name, unit), draws in zip(units.items(), np.exp(drawn.draws["log_tau"]).T)}
    parameters["sigma"] = rotated.y_scale * sigma
    subject_sd = parameters.get("subject_sd", np.zeros(N_DRAWS))
    posterior = ScalarPosterior("gaussian", betas, coefficients, effects, subject_sd, parameters["sigma"])
    held_out = _held_out(rotated, kept, np.split(design, np.cumsum(sizes)[:-1], axis=1), scales, sigma)
    return posterior, Outcome("gaussian", parameters, priors, drawn.verdict), held_out


def _known_noise(rotated: Rotated, noise_sd: float | None, journal: Journal) -> float | None:
    if noise_sd is None:
        return None
    stated = max(noise_sd / rotated.y_scale, NOISE_FLOOR)
    misfit = np.sqrt(rotated.unreached_squares / max(rotated.n_unreached, 1))
    if misfit > max(3 * stated, 1e-3):
        journal.warn(
            f"The measurements contradict each other by about {misfit * rotated.y_scale:.3g}, which is more than "
            f"--noise-sd {noise_sd:g} allows. Leave the option out to have the noise estimated."
        )
    # Exact data still differ a little from any beta that is straight between the points of the grid.
    return max(stated, misfit) if noise_sd == 0 else stated


def _betas(steps: np.ndarray, rotated: Rotated, predictors: Predictors) -> tuple[list[np.ndarray], np.ndarray]:
    """Each field's beta and the subjects' effects, in the user's units. The betas take the place of their steps."""
    fields = predictors.fields
    sizes = [len(field.t) for field in fields] + [len(predictors.subjects)] + [field.lines.shape[1] for field in fields]
    parts = np.split(steps, np.cumsum(sizes)[:-1], axis=1)
    for field, beta, line, walk_scale, line_sd in zip(
        fields, parts, parts[len(fields) + 1 :], rotated.walk_scales, rotated.line_sds
    ):
        for draws in chunks(len(beta), 4 * len(field.t)):
            beta[draws] = walk_scale * field.walk.curves(beta[draws]) + line_sd * line[draws] @ field.lines.T
    return parts[: len(fields)], rotated.y_scale * parts[len(fields)]


def _coefficients(
    y: np.ndarray, rows: Rows, betas: list[np.ndarray], effects: np.ndarray, sigma: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """gamma | the rest ~ Normal(pinv(X) (y - the rest), sigma^2 (X'X)^-1)."""
    basis, triangle = np.linalg.qr(rows.fixed)
    along = (y - rows.offset) @ basis - sum(beta @ (A.T @ basis) for beta, A in zip(betas, rows.observations))
    along -= effects @ ((np.arange(effects.shape[1])[:, None] == rows.subject) @ basis)
    return np.linalg.solve(triangle, (along + sigma[:, None] * rng.standard_normal(along.shape)).T).T


def _held_out(
    rotated: Rotated, kept: np.ndarray, parts: list[np.ndarray], scales: np.ndarray, sigma: np.ndarray
) -> HeldOut:
    """Exact given the scales:  with P the precision of y, row i is off by (P y)_i / P_ii, of variance 1 / P_ii."""
    from scipy.special import ndtr, ndtri

    basis, y = rotated.basis[:, kept], rotated.y
    some = evenly(N_DRAWS, int(np.clip(2e9 / max(basis.size * basis.shape[1], 1), 20, 100)))
    grams = np.array([part @ part.T for part in parts])
    outside = project_out(basis, y)
    freedom = (1 - (rotated.fixed_basis**2).sum(1) - (basis**2).sum(1)).clip(0)
    errors, sds = np.empty((2, len(y), len(some)))
    for number, (scale, noise) in enumerate(zip(scales[some], sigma[some])):
        covariance, balance = balanced((np.tensordot(scale**2, grams, 1) + noise**2 * np.eye(basis.shape[1]))[None])
        white = basis @ (np.linalg.inv(np.linalg.cholesky(covariance[0])) * balance).T
        precision = (freedom / noise**2 + (white**2).sum(1)).clip(1e-12)
        errors[:, number], sds[:, number] = (outside / noise**2 + white @ (y @ white)) / precision, precision**-0.5
    density, weights = leave_one_out(log_density("gaussian", errors, 0 * errors, sds))
    tail = (weights * ndtr(errors / sds)).sum(1)
    return HeldOut(density - np.log(rotated.y_scale), ndtri(tail.clip(1e-15, 1 - 1e-15)))
