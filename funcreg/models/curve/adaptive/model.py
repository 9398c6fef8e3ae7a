"""The default model for curves: y_i ~ Normal(mu, Sigma), with Sigma inverse-Wishart about a kernel."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import Verdict
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.models.curve.adaptive.channel_covariance import ChannelCovariance, channel_covariance
from funcreg.models.curve.adaptive.contrasts import Contrasts
from funcreg.models.curve.adaptive.least_squares import UnitResiduals, least_squares
from funcreg.models.curve.adaptive.posterior import AdaptivePosterior
from funcreg.models.curve.adaptive.scales import ScaleSampler
from funcreg.models.curve.adaptive.stan_data import Seen
from funcreg.models.curve.adaptive.unit_errors import UnitErrors, unit_errors
from funcreg.models.curve.gaps import fill_gaps, observed_share
from funcreg.models.curve.kernel_scales import default_priors, kernel_scales, rho_floor
from funcreg.models.curve.model import CurveModel, CurveProblem
from funcreg.models.curve.smoothing import choose_basis, orthonormal, outside, stated_basis
from funcreg.models.curve.wording import design_sentences, kernel_in_words, smoothing_sentence
from funcreg.models.posterior import Account, meanings_of
from funcreg.numerics.linear import TINY_SD, evenly
from funcreg.numerics.splines import SplineBasis
from funcreg.options.curves import CurveModelOptions

DELTA_PRIOR = Prior.around(np.exp(1.5), log_sd=2)
MOST_JUDGED_TERMS = 40
ROUNDING = 1e-13  # of the largest value
LEAST_OBSERVED_FOR_SMOOTHING = 0.5  # of a group, at any time
BANDS = (
    "bands hold the whole curve at once; their width is a standard error that is steadied along the axis, times the "
    "larger of two multipliers, from simulated normal studies and from a bootstrap-t"
)


@dataclass(frozen=True, kw_only=True)
class _Scales:
    """alpha, rho, sigma and delta."""

    draws: np.ndarray  # draws x 4, for residuals whitened by Omega on the unit axis
    parameters: dict[str, np.ndarray]  # the same draws in the user's units
    priors: dict[str, Prior]
    verdict: Verdict


def fit_adaptive(problem: CurveProblem, options: CurveModelOptions, run: Run, journal: Journal) -> AdaptivePosterior:
    trajectories = problem.trajectories
    design = problem.design
    values, is_missing = fill_gaps(trajectories, design, journal)
    rounding = ROUNDING * np.maximum(values.max((0, 2)), -values.min((0, 2))) + TINY_SD
    # Filled curves are a copy already.
    fit = least_squares(values, design, may_overwrite=is_missing is not None)
    first = fit.independent[0]
    omega = channel_covariance(first, rounding)
    scales = _sample_scales(first, omega, trajectories, parse_priors(options.prior), run)

    def errors_of(own: UnitResiduals, is_missing: np.ndarray | None) -> UnitErrors:
        """All groupings share the scales, which are relative to each one's own Omega."""
        unit = own.reduction.stratum.unit
        return unit_errors(
            own,
            t=trajectories.on_unit_axis(trajectories.t),
            cyclic=trajectories.is_cyclic,
            channel_root=(omega if own is first else channel_covariance(own, rounding)).root,
            scales=scales.draws,
            observed=None if is_missing is None else observed_share(is_missing, unit, design.cell),
        )

    errors = [errors_of(own, is_missing) for own in fit.independent]
    raw = Contrasts(coefficients=fit.coefficients, errors=errors, noise=fit.noise, rounding=rounding)
    basis = _basis(raw, problem, options.knots, journal)
    return AdaptivePosterior(
        account=_account(problem, scales, basis, has_gaps=is_missing is not None),
        basis=basis,
        contrasts=raw.smoothed_by(basis),
        subjects=errors_of(fit.subjects, None),
    )


def _sample_scales(
    units: UnitResiduals, omega: ChannelCovariance, trajectories: Trajectories, chosen: dict[str, Prior], run: Run
) -> _Scales:
    t = trajectories.on_unit_axis(trajectories.t)
    stan_units = {"alpha": omega.size, "rho": trajectories.span, "sigma": omega.size, "delta": 1.0}
    priors = with_defaults(chosen, default_priors(omega.size, trajectories.span) | {"delta": DELTA_PRIOR})
    seen = Seen.of(units, omega.whitener, t, trajectories.is_cyclic, run.seed)
    floor = rho_floor(seen.steps, is_stated="rho" in chosen)
    for_stan = [priors[name].for_stan(size) for name, size in stan_units.items()]
    drawn = ScaleSampler(seen=seen, priors=for_stan, rho_floor=floor).sample(run)
    draws = kernel_scales(drawn.draws, floor)
    parameters = {name: own * size for (name, size), own in zip(stan_units.items(), draws.T)}
    return _Scales(draws=draws, parameters=parameters, priors=priors, verdict=drawn.verdict)


def _obstacle(trajectories: Trajectories, options: CurveModelOptions) -> str | None:
    if trajectories.is_sparse:
        return "sparse curves"
    if options.prior_only:
        return "--prior-only"
    if "a" in parse_priors(options.prior):
        return "a prior on a"
    return None


def _basis(raw: Contrasts, problem: CurveProblem, knots: int | str | None, journal: Journal) -> SplineBasis | None:
    if knots == "none":
        return None
    # Rotation vectors average zero, so any basis would fit them, and narrow the band of a mean that is not smoothed.
    if problem.trajectories.n_rotation_channels:
        if knots is not None:
            raise InputError("Rotations are not smoothed, so --knots does not apply to them.")
        return None
    errors = raw.errors[0]
    judged = [problem.terms[number] for number in evenly(len(problem.terms), MOST_JUDGED_TERMS)]
    curves = [raw.raw_curve(term.weights) for term in judged]
    holes = problem.trajectories.unit_holes
    if knots is None:
        return None if _is_mostly_gaps_somewhere(errors) else choose_basis(curves, errors.t, errors.cyclic, holes)
    basis = stated_basis(int(knots), errors.t, errors.cyclic, holes)
    projector = orthonormal(basis, errors.t)
    missed = [curve for curve in curves if not curve.fits(projector)]
    worst = max(((np.abs(outside(projector, curve.mean)) / curve.error).max() for curve in missed), default=0)
    if worst > 1:
        journal.warn(
            f"With --knots {knots} the spline misses the data by up to {worst:.1f} standard errors, which the "
            "band does not allow for. Leave out --knots to have the size chosen."
        )
    return basis


def _is_mostly_gaps_somewhere(errors: UnitErrors) -> bool:
    """A spline would carry the error of a mostly empty stretch to points whose band is not widened."""
    if errors.observed is None:
        return False
    return min(errors.observed[group.units].mean(0).min() for group in errors.groups) < LEAST_OBSERVED_FOR_SMOOTHING


def _account(problem: CurveProblem, scales: _Scales, basis: SplineBasis | None, has_gaps: bool) -> Account:
    sentences = [f"Its covariance had an inverse-Wishart prior centred on {kernel_in_words(problem.trajectories)}."]
    n_groups = problem.design.independent_strata[0].group.max() + 1
    if n_groups > 1:
        sentences.append(f"Each of {n_groups} groups had a covariance of its own.")
    if has_gaps:
        sentences.append(
            "Gaps were filled with the mean plus the curve's interpolated residual, and bands widened there."
        )
    sentences += design_sentences(problem.design, has_random_effects=True)
    return Account(
        model="adaptive",
        parameters=scales.parameters,
        priors=scales.priors,
        meanings=meanings_of(scales.priors),
        verdict=scales.verdict,
        description=" ".join([*sentences, smoothing_sentence(basis)]),
        bands=BANDS,
        prints_parameters=False,
    )


MODEL = CurveModel(fit=fit_adaptive, obstacle=_obstacle)
