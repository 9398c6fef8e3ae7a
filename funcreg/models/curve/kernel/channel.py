"""The kernel model for one channel: Stan samples the scales, and the coefficients are then drawn exactly."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import Verdict
from funcreg.errors import InputError
from funcreg.models.curve.kernel.coefficients import SCALES, CoefficientPrior, draw_coefficients, influences_of
from funcreg.models.curve.kernel.scales import ScaleSampler
from funcreg.models.curve.kernel.series import Observations, share_for_scales
from funcreg.models.curve.kernel_scales import default_priors, kernel_scales, rho_floor
from funcreg.models.curve.model import CurveProblem
from funcreg.numerics.splines import SplineBasis
from funcreg.options.fitting import PriorOptions

A_PRIOR_WIDTH = 10  # standard deviations of the values
TAU_LOG_SD = 2
ROUNDING = 1e-12  # of the largest value


@dataclass(frozen=True, kw_only=True)
class ChannelFit:
    coefficients: np.ndarray  # draws x design columns x splines
    # Each is units x design columns x splines: of each independent stratum, and last of the single curves.
    influences: list[np.ndarray]
    parameters: dict[str, np.ndarray]
    priors: dict[str, Prior]
    verdict: Verdict


def fit_channel(problem: CurveProblem, channel: int, basis: SplineBasis, options: PriorOptions, run: Run) -> ChannelFit:
    trajectories = problem.trajectories
    design = problem.design
    spread = _spread(trajectories, channel)
    chosen = parse_priors(options.prior)
    priors = _priors(trajectories, channel, spread, chosen)
    prior = CoefficientPrior.of(basis, design.rows.shape[1], priors["a"].second / spread, is_penalised="tau" in priors)
    # The prior's mean is a level, which the design's constant carries.
    prior_mean = np.linalg.lstsq(design.rows, np.full(len(design.rows), priors["a"].first))[0]
    observations = Observations(
        times=trajectories.on_unit_axis(trajectories.times),
        values=(trajectories.values[:, channel] - (design.rows @ prior_mean)[:, None]) / spread,
        rows=design.rows,
        basis=basis,
        rotation=prior.rotation,
    )

    rng = np.random.default_rng([run.seed, channel])
    batches = observations.merged_batches()
    stan_units = {"alpha": spread, "rho": trajectories.span, "sigma": spread, "tau": spread}
    sampler = ScaleSampler(
        batches=share_for_scales(batches, rng),
        # Without a penalty Stan has no tau, and any prior fills its row.
        scale_priors=[priors.get(name, priors["alpha"]).for_stan(size) for name, size in stan_units.items()],
        coefficient_prior=prior,
        rho_floor=rho_floor(observations.steps, "rho" in chosen),
        prior_only=options.prior_only,
    )
    drawn = sampler.sample(run)
    scales = kernel_scales(drawn.draws, sampler.rho_floor)
    prior_sd = prior.sd_given(scales)

    weights = draw_coefficients([] if options.prior_only else batches, scales, prior_sd, rng)
    influences = []
    if (trajectories.is_sparse or design.groupings) and not options.prior_only:
        influences = influences_of(observations.single_batches(), scales, prior_sd, design)
    names = [*SCALES, *prior.tau_names]
    return ChannelFit(
        coefficients=prior.as_splines(spread * weights) + prior_mean[:, None],
        influences=[prior.as_splines(spread * own) for own in influences],
        parameters={name: draws * stan_units.get(name, spread) for name, draws in zip(names, scales.T)},
        priors=priors,
        verdict=drawn.verdict,
    )


def _spread(trajectories: Trajectories, channel: int) -> float:
    """Of the curves about their mean, which is the unit inside Stan."""
    values = trajectories.values[:, channel]
    spread = np.nanstd(values) if trajectories.is_sparse else np.sqrt(np.nanmean(np.nanvar(values, axis=0)))
    if not spread > ROUNDING * np.nanmax(np.abs(values)):
        raise InputError(
            f"The curves of '{trajectories.channels[channel]}' are identical or constant, so nothing can be fitted."
        )
    return float(spread)


def _priors(trajectories: Trajectories, channel: int, spread: float, chosen: dict[str, Prior]) -> dict[str, Prior]:
    values = trajectories.values[:, channel]
    total = float(np.nanstd(values))
    defaults = {"a": Prior("normal", float(np.nanmean(values)), A_PRIOR_WIDTH * total)}
    defaults |= default_priors(spread, trajectories.span)
    if trajectories.is_sparse and "a" not in chosen:
        defaults["tau"] = Prior.around(total, TAU_LOG_SD)
    priors = with_defaults(chosen, defaults)
    if priors["a"].family != "normal":
        raise InputError('The prior of a must be normal, such as "a=normal(0,0.1)": a is integrated out.')
    return priors
