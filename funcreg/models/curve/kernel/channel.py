"""The kernel model for one channel: Stan samples the scales, and the coefficients are then drawn exactly."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import N_DRAWS, Verdict
from funcreg.errors import InputError
from funcreg.models.curve.kernel.coefficients import draw_coefficients, influences_of
from funcreg.models.curve.kernel.scales import ScaleSampler
from funcreg.models.curve.kernel.series import Observations, share_for_scales
from funcreg.models.curve.kernel_scales import default_priors, kernel_scales, rho_floor
from funcreg.models.curve.model import CurveProblem
from funcreg.numerics.splines import SplineBasis
from funcreg.options.fitting import PriorOptions

SCALES = ("alpha", "rho", "sigma")
A_PRIOR_WIDTH = 10  # standard deviations of the values
TAU_LOG_SD = 2
ROUNDING = 1e-12  # of the largest value


@dataclass(frozen=True, kw_only=True)
class ChannelFit:
    coefficients: np.ndarray  # draws x design columns x splines
    influences: list[
        np.ndarray
    ]  # units x design columns x splines: of each independent stratum, and then of the curves
    parameters: dict[str, np.ndarray]
    priors: dict[str, Prior]
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class _CoefficientPrior:
    """Each column of the design has a weight for each spline, once the splines are split into smooth and rough."""

    rotation: np.ndarray  # splines x weights of one column
    sd: np.ndarray  # weights of all columns
    tau_of: np.ndarray  # weights of all columns: the tau that multiplies its sd, counted from 1, or 0 for none
    n_tau: int

    def sd_given(self, scales: np.ndarray) -> np.ndarray:
        taus = scales[:, len(SCALES) :]
        return self.sd * np.c_[np.ones(N_DRAWS), taus][:, self.tau_of]

    def as_splines(self, weights: np.ndarray) -> np.ndarray:
        return weights.reshape(len(weights), -1, len(self.rotation)) @ self.rotation.T


def fit_channel(problem: CurveProblem, channel: int, basis: SplineBasis, options: PriorOptions, run: Run) -> ChannelFit:
    trajectories = problem.trajectories
    rows = problem.design.rows
    unit = _spread(trajectories, channel)
    chosen = parse_priors(options.prior)
    priors = _priors(trajectories, channel, unit, chosen)
    prior = _coefficient_prior(basis, rows.shape[1], priors["a"].second / unit, is_penalised="tau" in priors)
    # The prior's mean is a level, which the design's constant carries.
    prior_mean = np.linalg.lstsq(rows, np.full(len(rows), priors["a"].first))[0]
    times = trajectories.on_unit_axis(trajectories.times)
    observations = Observations(
        times=times,
        values=(trajectories.values[:, channel] - (rows @ prior_mean)[:, None]) / unit,
        rows=rows,
        basis=basis,
        rotation=prior.rotation,
    )

    rng = np.random.default_rng([run.seed, channel])
    batches = observations.merged_batches()
    steps = np.abs(np.diff(times))
    floor = rho_floor(steps[~np.isnan(steps)], "rho" in chosen)
    units = {"alpha": unit, "rho": trajectories.span, "sigma": unit, "tau": unit}
    stan_priors: dict[str, object] = {
        "rho_floor": floor,
        "n_tau": prior.n_tau,
        "coefficient_sd": prior.sd,
        "tau_of": prior.tau_of,
        # Without a penalty Stan has no tau, and any prior fills its row.
        "prior": [priors.get(name, priors["alpha"]).for_stan(size) for name, size in units.items()],
        "prior_only": options.prior_only,
    }
    sampler = ScaleSampler(
        batches=share_for_scales(batches, rng),
        priors=stan_priors,
        start={"log_total": 0.0, "log_excess": -2.0, "log_ratio": -1.0, "log_tau": np.zeros(prior.n_tau)},
        rho_floor=floor,
        prior_sd=prior.sd_given,
    )
    drawn = sampler.sample(run, options.prior_only)
    scales = kernel_scales(drawn.draws, floor)
    prior_sd = prior.sd_given(scales)

    weights = draw_coefficients([] if options.prior_only else batches, scales, prior_sd, rng)
    influences = []
    if (trajectories.is_sparse or problem.design.groupings) and not options.prior_only:
        typical_scales = np.median(scales, axis=0)
        moves = influences_of(
            observations.single_batches(), typical_scales, np.median(prior_sd, axis=0), problem.design
        )
        influences = [prior.as_splines(unit * own) for own in (*moves.of_strata, moves.of_curves)]
    tau_names = ["tau"] if prior.n_tau == 1 else [f"tau[{number + 1}]" for number in range(prior.n_tau)]
    return ChannelFit(
        coefficients=prior.as_splines(unit * weights) + prior_mean[:, None],
        influences=influences,
        parameters={name: draws * units.get(name, unit) for name, draws in zip([*SCALES, *tau_names], scales.T)},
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


def _coefficient_prior(basis: SplineBasis, n_columns: int, smooth_sd: float, is_penalised: bool) -> _CoefficientPrior:
    rotation = np.eye(basis.size)
    is_rough = np.zeros(basis.size, bool)
    if is_penalised:
        smooth, rough = basis.smooth_and_rough()
        rotation = np.c_[smooth, rough]
        is_rough[smooth.shape[1] :] = True
    column = np.arange(1, n_columns + 1)[:, None]
    return _CoefficientPrior(
        rotation=rotation,
        sd=np.tile(np.where(is_rough, 1, smooth_sd), n_columns),
        tau_of=np.where(is_rough, column, 0).ravel(),
        n_tau=n_columns if is_penalised else 0,
    )
