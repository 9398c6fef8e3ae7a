"""The model of a fit, as a paragraph that could go into a paper."""

import numpy as np

from funcreg.engine.verdict import N_CHAINS, N_DRAWS
from funcreg.errors import counted, listing
from funcreg.models.scalar.blocks import N_WINDOWS
from funcreg.models.scalar.measurements import WORDS
from funcreg.report.sentences import percent
from funcreg.results.curve_fit import CurveFit
from funcreg.results.fit import Fit
from funcreg.results.scalar_fit import ScalarFit

MEANINGS = {
    "a": "spline coefficients of the mean",
    "alpha": "size of the smooth variation between curves",
    "rho": "distance along the axis over which that variation stays alike",
    "sigma": "standard deviation of the noise",
    "delta": "weight of the kernel against the curves' own covariance, in curves",
    "tau": "size of a fitted curve's departure from a straight line",
    "subject_sd": "standard deviation between subjects",
}


def model_description(fit: Fit) -> str:
    if isinstance(fit, ScalarFit):
        return _scalar_model(fit)
    assert isinstance(fit, CurveFit)
    return _curve_model(fit)


def methods_paragraph(fit: Fit) -> str:
    record, verdict = fit.record, fit.outcome.verdict
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    sampling = (
        f"The posterior of the scale parameters was approximated at its mode by Laplace's method ({N_DRAWS:,} draws)."
    )
    if verdict.method == "nuts":
        sampling = (
            f"The posterior was sampled with the No-U-Turn sampler in {N_CHAINS} chains ({verdict.n_draws:,} draws; "
            f"R-hat at most {verdict.rhat:.3f}, effective sample size at least {verdict.ess:,.0f}, "
            f"{verdict.divergences} divergent)."
        )
    band = "bands hold the whole curve at once, from the largest standardised deviation of the draws"
    if fit.outcome.model == "adaptive":
        band = (
            "bands hold the whole curve at once; their width is the larger of the model's and the sandwich standard "
            "error, times the larger of a simulated and a bootstrap-t multiplier"
        )
    if any(term.kind == "difference" for term in fit.reported):
        band += ", and they hold all pairs of a factor together"
    effect = " An effect is reported where its band excludes zero." * (record.kind != "mean")
    if record.equivalent_within:
        effect += f" Equivalence is reported where the band lies within ±{record.equivalent_within:g}."
    if record.prior_only:
        sampling = sampling.replace("The posterior", "The likelihood was left out. The prior")
    software = f"Software: {versions}; seed {record.seed}."
    return f"{model_description(fit)} {sampling} {percent(record.level)} {band}.{effect} {software}"


def _curve_model(fit: CurveFit) -> str:
    record, trajectories, basis = fit.record, fit.trajectories, fit.posterior.basis
    kernel = "periodic" if trajectories.period else "squared-exponential"
    sentences = [
        f"{counted(record.n_curves, 'curve')} were modelled as "
        + (f"a functional linear model in {record.formula}" if record.formula else "a mean curve")
        + " plus a Gaussian-process residual."
    ]
    if fit.outcome.model == "adaptive":
        sentences.append(f"Its covariance had an inverse-Wishart prior centred on a {kernel} kernel with white noise.")
        if n_groups := fit.design.group.max():
            sentences.append(f"Each of {n_groups + 1} groups had a covariance of its own.")
    else:
        sentences.append(f"Its covariance was a {kernel} kernel with white noise.")
        if getattr(fit.posterior, "influence", None) is not None:
            sentences.append(
                "Standard errors were raised to the cluster-robust ones where larger, with Student's quantiles."
            )
        if any(name.startswith("tau") for name in fit.outcome.priors):
            sentences.append(
                "The splines had a second-difference penalty, and the bands an allowance for finer detail."
            )
    if trajectories.extents:
        sentences.append(
            f"Each curve was first resampled at {len(trajectories.t)} equal steps in its {trajectories.axis_label}."
        )
    if trajectories.rotation_centre is not None:
        sentences.append("Rotations were expressed as rotation vectors about the mean rotation at each time.")
    if fit.outcome.model == "adaptive" and np.isnan(trajectories.values).any():
        sentences.append(
            "Gaps were filled with the mean plus the curve's interpolated residual, and bands widened there."
        )
    if record.subject:
        slopes = fit.design.within_names if fit.outcome.model == "adaptive" else []
        sentences.append(
            f"The {record.n_units} subjects were the independent units"
            + (f", with random intercepts and random slopes for {listing(slopes, 20)}." if slopes else ".")
        )
    if fit.design.origins:
        sentences.append(f"{listing(fit.design.origins, 20)} entered as deviations from each subject's own mean.")
    if fit.design.within_names and len(fit.design.between.names) > 1:
        between = listing(dict.fromkeys(fit.design.between.owners()[1:]), 20)
        sentences.append(
            f"Every effect within subjects could depend on {between}, and is averaged over it unless stated."
        )
    cyclic = "cyclic " * bool(trajectories.period)
    sentences.append(
        f"Estimates are {cyclic}cubic splines with {basis.n_interior} interior knots."
        if basis
        else "Estimates were not smoothed."
    )
    return " ".join(sentences)


def _scalar_model(fit: ScalarFit) -> str:
    record, measure = fit.record, fit.predictors.fields[0].measure
    likelihood = {
        "gaussian": "Gaussian errors",
        "bernoulli": f"a Bernoulli likelihood for the event '{fit.response.event}' and a logit link",
        "poisson": "a Poisson likelihood and a log link",
    }[fit.response.family]
    rows = WORDS.get(measure, "observations")
    step = (
        f"step size varied between {N_WINDOWS} windows of the axis"
        if fit.smoothness == "local"
        else "step size was constant"
    )
    sentences = [
        f"{record.n_curves:,} {rows} were fitted by scalar-on-function regression ({record.formula})",
        f"with {likelihood}.",
        f"Each coefficient curve had a second-order random-walk prior whose {step}.",
    ]
    if record.subject:
        sentences.append(f"The {record.n_units} subjects had random intercepts.")
    if fit.response.family == "gaussian" and "sigma" not in fit.outcome.priors:
        sentences.append(f"The noise's standard deviation was fixed at {fit.posterior.sigma[0]:.3g}.")
    return " ".join(sentences)
