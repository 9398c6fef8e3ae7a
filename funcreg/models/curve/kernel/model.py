"""The kernel model: y_i ~ Normal(B_i a, S_i), with a squared-exponential S. Channels are fitted one by one."""

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.models.curve.gaps import channels_lacking_a_condition
from funcreg.models.curve.kernel.basis import kernel_basis
from funcreg.models.curve.kernel.channel import ChannelFit, fit_channel
from funcreg.models.curve.kernel.checks import check_lack_of_fit
from funcreg.models.curve.kernel.coefficients import SCALES
from funcreg.models.curve.kernel.posterior import DETAIL_ALLOWANCE, KernelPosterior
from funcreg.models.curve.model import CurveModel, CurveProblem
from funcreg.models.curve.wording import design_sentences, kernel_in_words, smoothing_sentence
from funcreg.models.posterior import BANDS_FROM_DRAWS, Account, meanings_of
from funcreg.numerics.linear import evenly
from funcreg.numerics.splines import SplineBasis
from funcreg.options.curves import CurveModelOptions

MOST_KEPT_UNITS = 5000


def fit_kernel(problem: CurveProblem, options: CurveModelOptions, run: Run, journal: Journal) -> KernelPosterior:
    trajectories = problem.trajectories
    design = problem.design
    remedy = "Use --residual adaptive, or thin the curves."
    check_limit("points a curve in the kernel model", trajectories.values.shape[2], remedy)
    if trajectories.n_rotation_channels:
        raise InputError("Rotations need --residual adaptive, because they must not be smoothed.")
    if trajectories.has_timing and not options.prior_only:
        raise InputError("Timing needs --residual adaptive: the kernel model's band for it would be far too narrow.")
    basis = kernel_basis(trajectories, design, options.knots)
    check_limit("coefficients in the kernel model", basis.size * design.rows.shape[1], "Use fewer --knots or terms.")
    for name in channels_lacking_a_condition(trajectories, design):
        journal.warn(
            f"'{name}' is missing from every curve of some condition. That condition's curve, and any difference "
            "from it, comes from the prior and not from the data."
        )
    channels = [fit_channel(problem, number, basis, options, run) for number in range(len(trajectories.channels))]

    scales = np.array([[channel.parameters[name] for name in SCALES] for channel in channels]).transpose(2, 0, 1)
    influences = [_stacked(own) for own in zip(*(channel.influences for channel in channels))]
    is_crossed = len(design.independent_strata) > 1
    posterior = KernelPosterior(
        account=_account(problem, channels, basis),
        basis=basis,
        t=trajectories.on_unit_axis(trajectories.t),
        coefficients=np.stack([channel.coefficients for channel in channels], axis=2),
        scales=scales / [1, trajectories.span, 1],
        influences=influences[:-1],
        overlap=influences[-1] if influences and is_crossed else None,
        most_dof=min(stratum.n_units - stratum.n_between for stratum in design.independent_strata),
        detail_allowance=DETAIL_ALLOWANCE if trajectories.is_sparse else 0.0,
    )
    if not (trajectories.is_sparse or options.prior_only):
        check_lack_of_fit(posterior, trajectories, design, journal)
    return posterior


def _stacked(influences: tuple[np.ndarray, ...]) -> np.ndarray:
    """One stratum's, from each channel's."""
    stacked = np.stack(influences, axis=2)
    kept = evenly(len(stacked), MOST_KEPT_UNITS)
    return stacked[kept] * np.sqrt(len(stacked) / len(kept))


def _account(problem: CurveProblem, channels: list[ChannelFit], basis: SplineBasis) -> Account:
    parameters: dict[str, np.ndarray] = {}
    priors: dict[str, Prior] = {}
    for name, channel in zip(problem.trajectories.channels, channels):
        suffix = f"[{name}]" if len(channels) > 1 else ""
        parameters |= {parameter + suffix: draws for parameter, draws in channel.parameters.items()}
        priors |= {parameter + suffix: prior for parameter, prior in channel.priors.items()}
    sentences = [f"Its covariance was {kernel_in_words(problem.trajectories)}."]
    if channels[0].influences:
        sentences.append(
            "Standard errors were raised to the cluster-robust ones where larger, with Student's quantiles."
        )
    if "tau" in channels[0].priors:
        sentences.append("The splines had a second-difference penalty, and the bands an allowance for finer detail.")
    sentences += design_sentences(problem.design, has_random_effects=False)
    verdicts = [channel.verdict for channel in channels]
    return Account(
        model="kernel",
        parameters=parameters,
        priors=priors,
        meanings=meanings_of(priors),
        verdict=min(verdicts, key=lambda verdict: (verdict.converged, verdict.ess or 0)),
        description=" ".join([*sentences, smoothing_sentence(basis)]),
        bands=BANDS_FROM_DRAWS,
    )


MODEL = CurveModel(fit=fit_kernel)
