"""Binary outcomes and counts:  link(mean) = offset + X gamma + sum of A (N line + tau Z u) + effect[subject]."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.response import inverse_link, leave_one_out, log_density, separates
from funcreg.models.outcome import Outcome
from funcreg.models.scalar.blocks import Blocks, draw_steps, refuse_uninformative, row_length, scalar_priors, tau_names
from funcreg.models.scalar.glm.working_fit import WorkingFit, working_fit
from funcreg.models.scalar.posterior import HeldOut, ScalarPosterior
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.numerics.linear import chunks, evenly, project_out, root_mean_square, sums_by
from funcreg.options.scalars import ScalarModelOptions

TAU_LOG_SD = 2.0
INTERCEPT_SD, COVARIATE_SD, LINE_SD = 5.0, 2.5, 5.0  # on the scale of the link, for a typical row
FEWEST_DIRECTIONS, MOST_DIRECTIONS, MOST_COUPLED = 12, 200, 64


@dataclass(frozen=True)
class _Columns:
    """The regression with curves and covariates centred, and each column scaled to its prior."""

    fixed: np.ndarray  # rows x (covariates + lines), of unit prior sd
    walks: list[np.ndarray]  # rows x points, of unit row length
    to_coefficients: np.ndarray  # covariates x covariates: from the scaled coefficients to the user's
    constant: np.ndarray  # covariates: the coefficients that add 1 to every row, or zeros if none do
    level: float  # the prior mean of the linear predictor
    walk_scales: list[float]
    line_sds: list[float]


def fit_glm(
    family: str,
    y: np.ndarray,
    rows: Rows,
    predictors: Predictors,
    is_local: bool,
    options: ScalarModelOptions,
    run: Run,
) -> tuple[ScalarPosterior, Outcome, HeldOut]:
    fields, rng = predictors.fields, np.random.default_rng(run.seed)
    columns = _columns(family, y, rows, predictors)
    subject, offset = rows.subject if predictors.subjects else None, rows.offset + columns.level
    working = working_fit(family, y, offset, columns.fixed, columns.walks, subject, TAU_LOG_SD)
    blocks = Blocks.of(fields, is_local)
    units = dict(zip(tau_names(fields), columns.walk_scales))
    defaults = {name: Prior.around(unit, TAU_LOG_SD) for name, unit in units.items()}
    if family == "bernoulli" and separates(working.eta, y):
        # The likelihood then sets no upper limit on tau, so the prior holds it near the working fit's.
        defaults = {name: Prior.around(unit * tau, 0.25) for (name, unit), tau in zip(units.items(), working.taus)}
    if subject is not None:
        units["subject_sd"], defaults["subject_sd"] = 1.0, Prior("gamma", 1, 1)
    priors = scalar_priors(options.prior, defaults)

    data, start, absorbed, directions = _stan_data(columns, working, blocks)
    data |= {"counts": family == "poisson", "y": y.astype(int), "eta_offset": offset, "prior_only": options.prior_only}
    data["tau_prior"] = [priors[name].for_stan(unit) for name, unit in units.items()]
    drawn = sample("glm", data, start, run, derived=("field", "effect"))
    draws = drawn.draws
    steps = draw_steps(directions, blocks.sizes, blocks.scales(draws), draws["field"], np.full(N_DRAWS, 1e-9**0.5), rng)
    betas, coefficients = _in_user_units(steps, draws["fixed"] - steps @ absorbed.T, columns, rows, predictors)

    parameters = {name: unit * own for (name, unit), own in zip(units.items(), np.exp(draws["log_tau"]).T)}
    subject_sd = parameters.get("subject_sd", np.zeros(N_DRAWS))
    posterior = ScalarPosterior(family, betas, coefficients, draws["effect"], subject_sd, np.zeros(N_DRAWS))
    return posterior, Outcome(family, parameters, priors, drawn.verdict), _held_out(posterior, y, rows)


def _columns(family: str, y: np.ndarray, rows: Rows, predictors: Predictors) -> _Columns:
    X = rows.fixed
    constant = np.linalg.lstsq(X / np.abs(X).max(0), np.ones(len(y)))[0] / np.abs(X).max(0)
    has_constant = np.allclose(X @ constant, 1)
    constant *= has_constant
    to_coefficients = np.eye(X.shape[1])
    if "intercept" in predictors.coding.names:
        to_coefficients[0, 1:] = -X[:, 1:].mean(0)
    for column, centred in enumerate((X @ to_coefficients).T):
        to_coefficients[:, column] *= (COVARIATE_SD if np.ptp(centred) else INTERCEPT_SD) / root_mean_square(centred)
    walks, lines, walk_scales, line_sds = [], [], [], []
    for field, observation in zip(predictors.fields, rows.observations):
        refuse_uninformative(field, project_out(np.linalg.qr(X)[0], observation), observation)
        A = observation - has_constant * observation.mean(0)
        walk, line = field.walk.observe(A), A @ field.lines
        walk_scales.append(1 / max(row_length(walk), 1e-9 * row_length(A)))
        line_sds.append(LINE_SD / max(row_length(walk, line), 1e-9 * row_length(A)))
        walks.append(walk * walk_scales[-1])
        lines.append(line * line_sds[-1])
    if family == "poisson":
        level = np.log(y.sum()) - np.logaddexp.reduce(rows.offset)
    else:
        level = np.log(y.mean() / (1 - y.mean())) - rows.offset.mean()
    fixed = np.hstack([X @ to_coefficients, *lines])
    return _Columns(fixed, walks, to_coefficients, constant, float(level * has_constant), walk_scales, line_sds)


def _stan_data(
    columns: _Columns, working: WorkingFit, blocks: Blocks
) -> tuple[dict[str, Any], dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """Stan's data and start; what the fixed columns absorb of the walks; and the field as directions x steps."""
    X, walks, subject = columns.fixed, np.hstack(columns.walks), working.subject
    white = working.whiten(X)
    ridge = np.linalg.solve(white.T @ white + np.eye(X.shape[1]), white.T)
    absorbed = ridge @ working.whiten(walks)
    remaining = walks - X @ absorbed
    response = working.whiten(working.response[:, None])[:, 0]
    fixed = ridge @ response

    taus = np.repeat(working.taus, [walk.shape[1] for walk in columns.walks])
    left, strength, right = np.linalg.svd(working.whiten(remaining) * taus, full_matrices=False)
    is_coupled = len(blocks.sizes) > 1
    # A direction is left to the prior if even a tenfold step size would move the likelihood little.
    n_strong = np.clip((strength > 0.02).sum(), FEWEST_DIRECTIONS, MOST_COUPLED if is_coupled else MOST_DIRECTIONS)
    n_strong = max(n_strong, min((strength > 0.3).sum(), MOST_DIRECTIONS))
    size = max(1, min(n_strong, (strength > 1e-4 * min(strength[0], 1)).sum()))
    strength = strength[:size].clip(1e-12)
    directions = strength[:, None] * right[:size] / taus
    design = np.c_[X, (remaining * taus) @ right[:size].T / strength]

    by_subject = np.empty((0, design.shape[1] + 2))
    if subject is not None:
        by_subject = sums_by(subject, working.weights[:, None] * np.c_[np.ones(len(X)), working.response, design])
    data = {
        "n_rows": len(X),
        "n_fixed": X.shape[1],
        "n_directions": size,
        "design": design,
        "fixed_sd": np.ones(X.shape[1]),
        "n_blocks": len(blocks.sizes),
        "n_tau": blocks.n_tau + (subject is not None),
        "n_windows": blocks.n_windows,
        "loading": blocks.loading if subject is None else np.insert(blocks.loading, blocks.n_tau, 0, axis=1),
        "coupled": is_coupled,
        "gram": blocks.grams(directions) if is_coupled else blocks.powers(directions),
        "score": (response - white @ fixed) @ left[:, :size],
        "n_subjects": len(by_subject),
        "subject": [] if subject is None else subject + 1,
        "subject_weight": by_subject[:, 0],
        "subject_score": by_subject[:, 1],
        "subject_shift": by_subject[:, 2:],
    }
    start = {
        "log_tau": np.log(np.r_[working.taus, [working.subject_sd] * (subject is not None)]),
        "window": np.zeros(blocks.n_windows),
        "fixed": fixed,
        "field_raw": np.zeros(size),
        "effect_raw": np.zeros(len(by_subject)),
    }
    return data, start, absorbed, directions


def _in_user_units(
    steps: np.ndarray, fixed: np.ndarray, columns: _Columns, rows: Rows, predictors: Predictors
) -> tuple[list[np.ndarray], np.ndarray]:
    fields = predictors.fields
    scaled, *lines = np.split(fixed, np.cumsum([rows.fixed.shape[1], *(f.lines.shape[1] for f in fields)])[:-1], axis=1)
    walks = np.split(steps, np.cumsum([len(field.t) for field in fields])[:-1], axis=1)
    betas = [
        walk_scale * field.walk.curves(walk) + line_sd * line @ field.lines.T
        for field, walk, line, walk_scale, line_sd in zip(fields, walks, lines, columns.walk_scales, columns.line_sds)
    ]
    shift = columns.level - sum(beta @ A.mean(0) for beta, A in zip(betas, rows.observations))
    return betas, scaled @ columns.to_coefficients.T + np.outer(shift, columns.constant)


def _held_out(posterior: ScalarPosterior, y: np.ndarray, rows: Rows) -> HeldOut:
    from scipy.special import ndtri, pdtr, pdtrc

    density, surprise = np.empty((2, len(y)))
    some = evenly(N_DRAWS, 1000 if len(y) < 2000 else 200)
    for part in chunks(len(y), N_DRAWS):
        eta, own = posterior.linear(rows, part)[:, some], y[part, None]
        densities = log_density(posterior.family, own, eta)
        density[part], weights = leave_one_out(densities)
        tail = np.exp(density[part])
        if posterior.family == "poisson":
            rate = (weights * inverse_link("poisson", eta)).sum(1)
            tail = np.minimum(pdtr(y[part], rate), np.where(y[part] > 0, pdtrc((y[part] - 1).clip(0), rate), 1))
            tail = np.maximum(tail, np.exp(density[part]))
        surprise[part] = -ndtri(tail.clip(1e-300, 0.5))
    return HeldOut(density, surprise)
