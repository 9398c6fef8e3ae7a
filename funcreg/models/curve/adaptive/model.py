"""The default model for curves: y_i ~ Normal(mu, Sigma), with Sigma inverse-Wishart about a kernel."""

from dataclasses import replace
from typing import Any

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run, sample
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.curve.adaptive.posterior import AdaptivePosterior
from funcreg.models.curve.adaptive.unit_errors import VARIANCE_FLOOR, Group, UnitErrors, channel_covariance, groups_of
from funcreg.models.curve.adaptive.units import unit_channels
from funcreg.models.curve.gaps import fill_gaps
from funcreg.models.curve.smoothing import choose_basis, orthonormal, stated_basis
from funcreg.models.outcome import Outcome
from funcreg.numerics.kernels import kernel_scales, places, rho_floor
from funcreg.numerics.linear import chunks, evenly, project_out
from funcreg.numerics.splines import SplineBasis
from funcreg.options.curves import CurveModelOptions

SCALES = ("alpha", "rho", "sigma", "delta")
MOST_SEEN_POINTS, MOST_SEEN_CHANNELS, MOST_SEEN_VALUES = 32, 8, 96
MOST_JUDGED_TERMS = 40
ROUNDING = 1e-13


def fit_adaptive(
    trajectories: Trajectories,
    design: Design,
    terms: list[Term],
    options: CurveModelOptions,
    run: Run,
    journal: Journal,
) -> tuple[AdaptivePosterior, Outcome]:
    t, cyclic = trajectories.on_unit_axis(trajectories.t), bool(trajectories.period)
    values, observed = fill_gaps(trajectories, design, journal)
    rounding = ROUNDING * np.maximum(values.max((0, 2)), -values.min((0, 2))) + 1e-150
    groups = groups_of(design.between_rows, design.group)
    channels = unit_channels(values, design)
    coefficients = np.tensordot(design.between_rows.T / design.n_units, channels, 1)
    # Filled curves are a copy, which the residuals may overwrite.
    residuals = _residuals(channels if observed is not None else channels.copy(), groups)
    omega = channel_covariance(residuals, sum(group.nu for group in groups))
    channel_root, whitener = _roots(omega, np.tile(rounding, residuals.shape[1]))

    size = float(np.sqrt(np.diag(omega)[: len(rounding)].mean())) or float(np.sqrt(np.diag(omega).mean()))
    units = {"alpha": size, "rho": trajectories.span, "sigma": size, "delta": 1.0}
    defaults = {"alpha": (0, 1), "rho": (-2, 1), "sigma": (-3, 2), "delta": (1.5, 2)}
    priors = {name: Prior.around(units[name] * np.exp(mean), sd) for name, (mean, sd) in defaults.items()}
    chosen = parse_priors(options.prior)
    priors = with_defaults(chosen, priors)
    data = stan_data(residuals, whitener, groups, t, cyclic, np.random.default_rng(run.seed))
    data["rho_floor"] = rho_floor(np.linalg.norm(np.diff(data["place"], axis=0), axis=1), "rho" in chosen)
    data["prior"] = [priors[name].for_stan(units[name]) for name in SCALES]
    drawn = sample("adaptive", data, {"log_total": 0.0, "log_excess": -2.5, "log_ratio": -1.0, "log_delta": 1.5}, run)
    scales = kernel_scales(drawn.draws, data["rho_floor"])

    channel_root = channel_root.reshape(*residuals.shape[1:3], -1)
    errors = UnitErrors(t, cyclic, None, design.between_rows, design.group, residuals, channel_root, scales, observed)
    raw = AdaptivePosterior(coefficients, errors, rounding)
    basis = _basis(raw, trajectories, terms, options, journal)
    parameters = {name: draws * units[name] for name, draws in zip(SCALES, scales.T)}
    return replace(raw, errors=replace(errors, basis=basis)), Outcome("adaptive", parameters, priors, drawn.verdict)


def stan_data(
    residuals: np.ndarray,
    whitener: np.ndarray,
    groups: list[Group],
    t: np.ndarray,
    cyclic: bool,
    rng: np.random.Generator,
) -> dict[str, Any]:
    """A few channels at a few points: any subset follows the same model, so the cost need not grow with the data."""
    whitener = whitener[evenly(len(whitener), MOST_SEEN_CHANNELS)]
    points = evenly(len(t), MOST_SEEN_POINTS)
    if (n_runs := max(MOST_SEEN_VALUES // len(whitener) // 4, 3)) < len(points) // 4:
        # Runs of four neighbours tell a short length scale from noise, which as few points spread evenly would not.
        points = points[np.unique(evenly(len(points) - 3, n_runs)[:, None] + np.arange(4))]
    roots = []
    for group in groups:
        thinned = residuals[..., points][group.units].reshape(len(group.units), -1, len(points))
        white = (whitener @ thinned).reshape(len(thinned), -1)
        # Noise as large as the floor: filtered or duplicated curves would otherwise drive delta to zero.
        noisy = project_out(group.basis, white + np.sqrt(VARIANCE_FLOOR) * rng.standard_normal(white.shape))
        _, size, directions = np.linalg.svd(noisy, full_matrices=False)
        roots.append((size[:, None] * directions)[: group.nu])
    return {
        "n_points": len(points),
        "n_channels": len(whitener),
        "n_groups": len(groups),
        "place": places(t[points], cyclic),
        "n_rows": [len(root) for root in roots],
        "nu": [group.nu for group in groups],
        "residuals": np.vstack(roots).reshape(-1, len(points)).T,
        "variance_floor": VARIANCE_FLOOR,
    }


def _residuals(channels: np.ndarray, groups: list[Group]) -> np.ndarray:
    """Take each group's own least squares off its units, in place."""
    for group in groups:
        pieces = list(chunks(len(group.units), channels[0].size))
        fit = sum(np.tensordot(group.basis[rows].T, channels[group.units[rows]], 1) for rows in pieces)
        for rows in pieces:
            channels[group.units[rows]] -= np.tensordot(group.basis[rows], fit, 1)
    return channels


def _roots(omega: np.ndarray, rounding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A root of Omega, and the rows that whiten it. Constant channels, and sums of others, drop out."""
    sd = np.sqrt(np.diag(omega))
    varies = sd > 10 * rounding
    if not varies.any():
        raise InputError(
            "The curves are identical, or constant, within every condition, so there is no variation to learn their "
            "uncertainty from. Check that the file holds the single curves, and not copies of their mean."
        )
    inverse = np.where(varies, 1 / sd.clip(1e-300), 0)
    variances, directions = np.linalg.eigh(omega * np.outer(inverse, inverse))
    kept, is_clear = variances > 1e-12, variances > 1e-5
    root = (sd * varies)[:, None] * directions[:, kept] * np.sqrt(variances[kept])
    return root, (inverse[:, None] * directions[:, is_clear] / np.sqrt(variances[is_clear])).T


def _basis(
    raw: AdaptivePosterior, trajectories: Trajectories, terms: list[Term], options: CurveModelOptions, journal: Journal
) -> SplineBasis | None:
    t, cyclic = raw.errors.t, raw.errors.cyclic
    # Rotation vectors average zero, so any basis would fit them, and narrow the band of a mean that is not smoothed.
    is_rotation = trajectories.rotation_centre is not None
    if is_rotation and options.knots not in (None, "none"):
        raise InputError("Rotations are not smoothed, so --knots does not apply to them.")
    if options.knots == "none" or is_rotation:
        return None
    curves = [raw.raw_curve(np.asarray(terms[number].weights)) for number in evenly(len(terms), MOST_JUDGED_TERMS)]
    if options.knots is None:
        # A spline would carry the error of a mostly empty stretch to points whose band is not widened.
        observed = raw.errors.observed
        if observed is not None and any(observed[group.units].mean(0).min() < 0.5 for group in raw.errors.groups):
            return None
        return choose_basis(curves, t, cyclic)
    basis = stated_basis(int(options.knots), t, cyclic)
    projector = orthonormal(basis, t)
    misfits = [np.abs(c.mean - c.mean @ projector @ projector.T) / c.error for c in curves if not c.fits(projector)]
    if misfits and (worst := max(misfit.max() for misfit in misfits)) > 1:
        journal.warn(
            f"With --knots {options.knots} the spline misses the data by up to {worst:.1f} standard errors, which the "
            "band does not allow for. Leave out --knots to have the size chosen."
        )
    return basis
