"""The model for curves of events:  link(mean_i(t)) = x_i' beta(t),  with beta a random walk."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run, Sample, sample
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.models.curve.counts.blanks import blank_conditions, warn_of_blanks
from funcreg.models.curve.counts.blends import blends_of
from funcreg.models.curve.counts.detail import hidden_detail
from funcreg.models.curve.counts.errors import Residuals, errors_of
from funcreg.models.curve.counts.jumps import mode_with_jumps
from funcreg.models.curve.counts.links import Link, Logit
from funcreg.models.curve.counts.posterior import Channel, CountPosterior
from funcreg.models.curve.counts.tallies import Tallies, binned, bins_of, curve_weights
from funcreg.models.curve.counts.unseen import Unseen
from funcreg.models.curve.counts.walk import Evidence, Likelihood, Walk
from funcreg.models.curve.model import CurveProblem
from funcreg.models.curve.wording import design_sentences
from funcreg.models.posterior import Account
from funcreg.numerics.linear import TINY_SD, inverse_root, means_by
from funcreg.options.curves import CurveModelOptions

USUAL_TAU = 3.0  # a rate that changes twenty-fold along the axis
TAU_PRIOR = Prior.around(USUAL_TAU, log_sd=1)
TAU_MEANING = "how far the log rate or log odds wanders over the whole axis"
MOST_PILOTS = 4
NEAR_ENOUGH = 0.4  # in log tau: the likelihood's normal approximation hardly changes over less
BANDS = (
    "bands hold the whole curve at once; they allow for smoothing, and for the larger of the residuals' pooled "
    "dependence along the curve and the independent units' sandwich covariance, with a simulated multiplier "
    "referred to Student's t"
)


@dataclass(frozen=True, kw_only=True)
class _Pilot:
    """A fit near the likeliest tau, about which the likelihood is taken as normal."""

    likelihood: Likelihood
    coefficients: np.ndarray
    evidence: Evidence


def fit_counts(
    problem: CurveProblem, link: Link, options: CurveModelOptions, run: Run, journal: Journal
) -> CountPosterior:
    trajectories = problem.trajectories
    design = problem.design
    priors = with_defaults(parse_priors(options.prior), {"tau": TAU_PRIOR})
    on_link_scale = options.scale == "link"
    distinct, row = np.unique(design.rows, axis=0, return_inverse=True)
    # In these columns every condition has the same prior, however many curves it has.
    to_columns = inverse_root(distinct.T @ distinct * distinct.shape[1] / len(distinct))
    bin_of_point = bins_of(trajectories, len(to_columns))
    pooling = _pooling_in_words(bin_of_point)
    if pooling:
        journal.note(pooling)
    warn_of_blanks(problem, link, on_link_scale, journal)

    likelihoods = _likelihoods(problem, link, bin_of_point, rows=distinct @ to_columns, row=row.ravel())
    pilots = [_pilots(likelihood, design) for likelihood in likelihoods]
    drawn = _sample_taus([pilot.evidence for own in pilots for pilot in own], priors["tau"], run)
    taus = np.exp(drawn.draws["log_tau"]).T.reshape(len(pilots), len(pilots[0]), -1)  # channels x walks x draws
    variances = (taus**2).mean(2)
    channels = [_channel(problem, number, own[0], variances[number], bin_of_point) for number, own in enumerate(pilots)]

    account = Account(
        model=link.family,
        parameters=_named(taus, trajectories.channels),
        priors=priors,
        meanings={"tau": TAU_MEANING},
        verdict=drawn.verdict,
        description=_description(link, design, pooling),
        bands=BANDS,
        prints_parameters=False,
    )
    return CountPosterior(
        account=account,
        basis=None,
        link=link,
        on_link_scale=on_link_scale,
        t=trajectories.t,
        bin_of_point=bin_of_point,
        to_columns=to_columns,
        rows=distinct,
        channels=channels,
        blends=blends_of(problem.terms, design),
    )


def _likelihoods(
    problem: CurveProblem, link: Link, bin_of_point: np.ndarray, rows: np.ndarray, row: np.ndarray
) -> list[Likelihood]:
    """One for each channel. `rows` and `row` are as in `Tallies`."""
    trajectories = problem.trajectories
    walk = Walk.along(trajectories.on_unit_axis(means_by(bin_of_point, trajectories.t)), trajectories.is_cyclic)
    likelihoods = []
    for channel in range(len(trajectories.channels)):
        events, exposure = binned(trajectories, channel, bin_of_point)
        weight = curve_weights(events, exposure, problem.design)
        tallies = Tallies(events=events, exposure=exposure, weight=weight, rows=rows, row=row)
        likelihoods.append(Likelihood(tallies=tallies, link=link, walk=walk))
    return likelihoods


def _pilots(likelihood: Likelihood, design: Design) -> list[_Pilot]:
    """For the walk of each condition; and, where there are several, for a walk that they share."""
    n_columns = likelihood.tallies.rows.shape[1]
    first = likelihood.mode(likelihood.walk.prior_precision(USUAL_TAU**2 * np.eye(n_columns)), likelihood.centre)
    likelihood = replace(likelihood, dispersion=Residuals.of(likelihood, first).dispersion(design))
    pilots = [_pilot(likelihood, first)]
    if n_columns > 1:
        pooled = replace(likelihood, tallies=likelihood.tallies.pooled())
        pilots.append(_pilot(pooled, pooled.centre))
    return pilots


def _pilot(likelihood: Likelihood, coefficients: np.ndarray) -> _Pilot:
    tau = USUAL_TAU
    for _ in range(MOST_PILOTS):
        precision = likelihood.walk.prior_precision(tau**2 * np.eye(coefficients.shape[1]))
        coefficients = likelihood.mode(precision, coefficients)
        evidence = likelihood.evidence(coefficients)
        # A smaller tau flattens the fit, which changes the approximation little.
        if np.log(evidence.likeliest_tau / tau) < NEAR_ENOUGH:
            break
        tau = evidence.likeliest_tau
    return _Pilot(likelihood=likelihood, coefficients=coefficients, evidence=evidence)


def _sample_taus(evidence: list[Evidence], prior: Prior, run: Run) -> Sample:
    walk = np.repeat(np.arange(len(evidence)), [len(own.score) for own in evidence])
    data = {
        "n_walks": len(evidence),
        "n_directions": len(walk),
        "walk": walk + 1,
        "score": np.concatenate([own.score for own in evidence]),
        "information": np.concatenate([own.information for own in evidence]),
        "prior": prior.for_stan(1.0),
    }
    return sample("counts", data, {"log_tau": np.log([own.likeliest_tau for own in evidence])}, run)


def _channel(
    problem: CurveProblem, channel: int, pilot: _Pilot, variances: np.ndarray, bin_of_point: np.ndarray
) -> Channel:
    """`variances` are the posterior means of the squared taus: the conditions' own, and any that they share."""
    trajectories = problem.trajectories
    likelihood = pilot.likelihood
    constant = likelihood.constant
    # A shared walk would copy the others' shape into a condition that has no events to contradict it.
    has_a_blank = blank_conditions(trajectories.values[:, channel], problem.design, likelihood.link)
    shared = 0 if has_a_blank else variances[1:].sum()
    covariance = variances[0] * np.eye(len(constant)) + shared * np.outer(constant, constant)
    mode = mode_with_jumps(likelihood, covariance, pilot.coefficients)
    detail = 0.0
    # Sparse curves have no points in common.
    if likelihood.walk.n_bins < len(bin_of_point) and not trajectories.is_sparse:
        detail = hidden_detail(trajectories.values[:, channel], bin_of_point, problem.design, likelihood.link)
    return Channel(
        detail=detail,
        unseen=Unseen.of(likelihood, mode.coefficients, problem.design, trajectories, channel),
        coefficients=mode.restored(likelihood.centre),
        errors=errors_of(likelihood, mode, problem.design),
        spread=_spread(likelihood, mode.coefficients),
    )


def _spread(likelihood: Likelihood, coefficients: np.ndarray) -> np.ndarray:
    """a and b, where a single value has the variance a variance(mean) + b mean^2."""
    from scipy.optimize import nnls

    if isinstance(likelihood.link, Logit):
        return np.array([1.0, 0.0])
    residuals = Residuals.of(likelihood, coefficients)
    expected = residuals.sd.ravel() ** 2
    excess = residuals.raw.ravel() ** 2 - expected
    weight = 1 / (expected + expected.mean() + TINY_SD)
    return nnls(np.c_[expected, expected**2] * weight[:, None], excess * weight)[0] + [1, 0]


def _named(taus: np.ndarray, channels: list[str]) -> dict[str, np.ndarray]:
    return {
        name if len(channels) == 1 else f"{name}[{channel}]": draws
        for channel, own in zip(channels, taus)
        for name, draws in zip(("tau", "shared_tau"), own)
    }


def _pooling_in_words(bin_of_point: np.ndarray) -> str:
    widest = np.bincount(bin_of_point).max()
    if widest == 1:
        return ""
    return f"Neighbouring points were pooled {widest} at a time, so finer detail is not resolved."


def _description(link: Link, design: Design, pooling: str) -> str:
    smoothing = (
        f"The {link.linked_quantity} had a first-order random walk as its prior, which was integrated out by Laplace's "
        "method; the walk's variance was averaged over its posterior, and raised at sudden changes. "
        "What smoothing took from the estimate was added back once."
    )
    sentences = [smoothing, *design_sentences(design, has_random_effects=False), pooling]
    return " ".join(filter(None, sentences))
