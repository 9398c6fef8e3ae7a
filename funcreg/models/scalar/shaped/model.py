"""Negative binomial counts, classes and censored times:

    eta = offset + X gamma + sum of A beta + sum over groupings of z' b[level]

A normal approximation is settled first. NUTS on ungrouped rows then samples the exact likelihood, in coordinates that
it shapes. Otherwise Stan draws the step sizes under it, and the coefficients are drawn given all scales.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.sampling import Run, Sample, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.errors import InputError
from funcreg.families.family import Shape, surprise_of
from funcreg.families.shaped import OutcomeFamily, Shaped, some_draws
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import columns_of
from funcreg.models.scalar.field_columns import tau_units
from funcreg.models.scalar.glm.working_fit import TAU_LOG_SD
from funcreg.models.scalar.leave_one_out import HeldOut, draws_to_use, leave_one_out
from funcreg.models.scalar.mixed.drawing import N_SCALE_DRAWS, STRIDE, ScaleDraws
from funcreg.models.scalar.mixed.layout import Layout, strongest_directions
from funcreg.models.scalar.mixed.random_terms import random_terms_of
from funcreg.models.scalar.mixed.scales import (
    ScalePosterior,
    priors_of,
    tau_scales,
    with_users_priors,
)
from funcreg.models.scalar.mixed.settling import UNSETTLED
from funcreg.models.scalar.model import Regression, ScalarModel
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior
from funcreg.models.scalar.shaped.coordinates import approximate_data, coordinates_of, exact_data
from funcreg.models.scalar.shaped.drawing import Drawn, from_stan, given_scales
from funcreg.models.scalar.shaped.equations import Equations
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.models.scalar.shaped.settling import Likelihood, Settled, settle
from funcreg.numerics.linear import chunks
from funcreg.options.fitting import PriorOptions

# Of a field, over all free linear predictors; weaker ones keep their prior.
MOST_DIRECTIONS = 300
FEWEST_DIRECTIONS = 30  # in each
TAIL_STRIDE = 10  # among the draws, since a tail is costly and only flags outliers


@dataclass(frozen=True, kw_only=True)
class _Approximated:
    """A regression whose normal approximation has settled."""

    regression: Regression
    likelihood: Likelihood
    settled: Settled
    of_scales: ScalePosterior
    is_exact: bool  # Stan samples the likelihood itself, and the approximation only gives it coordinates


def fit_shaped(regression: Regression, options: PriorOptions, run: Run, journal: Journal) -> ScalarPosterior:
    likelihood, layout = _likelihood_and_layout(regression)
    taus = tau_scales(tau_units(layout.columns.fields), TAU_LOG_SD)
    of_groupings = [scale for terms in layout.groupings for scale in terms.scales(unit=1)]
    scales = with_users_priors(taus + of_groupings, options.prior)
    settled = settle(likelihood, Equations(layout=layout, rows=regression.rows), scales)

    if not options.prior_only and _separates(likelihood, settled):
        pinned = [tau.pinned_at(median) for tau, median in zip(taus, settled.sds)]
        scales = with_users_priors(pinned + of_groupings, options.prior)
        if run.method == "laplace" and not layout.groupings:
            # The posterior is then the prior cut to a cone, and a normal's bands are a quarter too narrow.
            journal.note(
                "No normal approximation suits classes that are separated, so NUTS samples the exact posterior."
            )
            run = replace(run, method="nuts")
    is_exact = run.method == "nuts" and not layout.groupings and not options.prior_only
    if not options.prior_only:
        if settled.last_step > UNSETTLED and not is_exact:
            journal.warn("The approximation did not settle: do not trust it. A simpler model usually helps.")
        settled = settled.with_stretched_shapes()

    of_scales = ScalePosterior(
        scales=scales, medians=settled.sds, information=settled.information, prior_only=options.prior_only
    )
    fit = _Approximated(
        regression=regression, likelihood=likelihood, settled=settled, of_scales=of_scales, is_exact=is_exact
    )
    return _posterior(fit, run)


def _likelihood_and_layout(regression: Regression) -> tuple[Likelihood, Layout]:
    family = regression.family
    assert isinstance(family, Shaped)
    if regression.predictors.offsets and not family.takes_offsets:
        raise InputError("An offset would add the same to every class, and so change nothing. Leave it out.")
    prior = family.shape_prior(regression.y)
    columns = columns_of(regression)
    if isinstance(family, OutcomeFamily) and not columns.constant.any():
        raise InputError(f"The family {family.name} needs its intercept. Take the 0 + or - 1 out of the formula.")
    n_free = len(family.contrasts)
    n_directions = max(MOST_DIRECTIONS // n_free, FEWEST_DIRECTIONS)
    layout = Layout(
        columns=columns,
        fixed_sd=np.ones(columns.fixed.shape[1]),
        directions=[strongest_directions(own, n_directions) for own in columns.fields],
        groupings=random_terms_of(regression, n_free),
        n_free=n_free,
        n_shape=len(prior.centre),
    )
    return Likelihood(family=family, y=regression.y, offset=regression.rows.offset + columns.level, prior=prior), layout


def _separates(likelihood: Likelihood, settled: Settled) -> bool:
    shape = likelihood.shape(settled.solution.shared_mean[None, : settled.layout.n_shape])
    return likelihood.family.separates(likelihood.y, likelihood.whole(settled.eta), shape)


def _posterior(fit: _Approximated, run: Run) -> ScalarPosterior:
    regression = fit.regression
    family = regression.family
    assert isinstance(family, Shaped)
    layout = fit.settled.layout
    rng = np.random.default_rng(run.seed)
    sds = fit.of_scales.draws(N_SCALE_DRAWS, rng)
    sampled, drawn = _draw(fit, sds, run)
    etas = [drawn.coefficients(layout, contrast, sds) for contrast in family.contrasts.T]
    shape = fit.likelihood.shape(drawn.fixed[:, : layout.n_shape])

    scales = fit.of_scales.parameters(sampled.draws["log_tau"], rng)
    priors = priors_of(fit.of_scales.scales)
    sentences = _sentences(layout, family.shape_in_words(shape), fit.is_exact)
    account = regression.account(etas[0].fixed, family.parameters(shape) | scales, priors, sampled.verdict, sentences)
    held_out = _held_out(family, etas, shape, regression)
    sigma = np.zeros(N_DRAWS)
    if not isinstance(family, OutcomeFamily):
        return ScalarPosterior(
            account=account, family=family, coefficients=etas[0], sigma=sigma, excess=shape, held_out=held_out
        )
    if len(etas) > 1:
        account = replace(account, parameters=_by_class(regression, family, etas) | scales)
    return OutcomePosterior(
        account=account,
        family=family,
        coefficients=etas[0],
        others=etas[1:],
        shape=shape | {"mean_eta": _mean_eta(etas[0], regression)},
        sigma=sigma,
        held_out=held_out,
    )


def _draw(fit: _Approximated, sds: np.ndarray, run: Run) -> tuple[Sample, Drawn]:
    """Stan's sample, and the coefficients. `sds` are draws x scales, of which the groupings' are used."""
    settled = fit.settled
    prior_only = fit.of_scales.prior_only
    n_free = settled.layout.n_free
    basis = np.kron(settled.layout.all_directions, np.eye(n_free))
    blocks = Blocks.of(fit.regression.predictors.domains, fit.regression.is_local)
    all_blocks = replace(blocks, sizes=[size * n_free for size in blocks.sizes])
    coordinates = coordinates_of(settled, basis, blocks.is_coupled, fit.is_exact)
    data = approximate_data(coordinates, all_blocks)
    data["tau_prior"] = [tau.for_stan() for tau in fit.of_scales.scales[: blocks.n_tau]]
    data["prior_only"] = prior_only
    start = {"log_tau": np.log(settled.sds[: blocks.n_tau]), "window": np.zeros(blocks.n_windows)}
    rng = np.random.default_rng([run.seed, 1])
    if fit.is_exact:
        data |= exact_data(coordinates, settled, fit.likelihood)
        start |= {"fixed_raw": np.zeros(len(coordinates.centre)), "field_raw": np.zeros(len(coordinates.score))}
        sampled = sample("shaped", data, start, run, derived=("field",))
        return sampled, from_stan(sampled.draws, coordinates, basis, all_blocks, n_free, rng)
    sampled = sample("shaped", data, start, run, effort=2)
    precision = np.full(N_SCALE_DRAWS, 0.0 if prior_only else 1.0)
    scale_draws = ScaleDraws(steps=blocks.scales(sampled.draws)[::STRIDE], sds=sds, precision=precision)
    return sampled, given_scales(settled, blocks, scale_draws, rng)


def _sentences(layout: Layout, of_shape: str, is_exact: bool) -> list[str]:
    sentences = [of_shape, *(terms.in_words() for terms in layout.groupings)]
    if layout.groupings:
        sentences.append(
            "The reported coefficients are those of the population of levels, and each grouping's scale was drawn "
            "from its approximate posterior given the rest."
        )
    if not is_exact:
        sentences.append(
            "The likelihood was approximated by a variational normal one, under which Stan drew the step sizes; the "
            "coefficients were then drawn given the scales."
        )
    return sentences


def _by_class(regression: Regression, family: OutcomeFamily, etas: list[Coefficients]) -> dict[str, np.ndarray]:
    return {
        f"{name}[{label}]": own.fixed[:, column]
        for column, name in enumerate(regression.predictors.coefficient_names)
        for label, own in zip(family.classes, etas)
    }


def _mean_eta(coefficients: Coefficients, regression: Regression) -> np.ndarray:
    """Draws x 1, over the training rows."""
    n_rows = len(regression.y)
    sums = [coefficients.eta(regression.rows, part).sum(0) for part in chunks(n_rows, N_DRAWS)]
    return np.sum(sums, axis=0)[:, None] / n_rows


def _held_out(family: Shaped, etas: list[Coefficients], shape: Shape, regression: Regression) -> HeldOut:
    y = regression.y
    density, surprise = np.empty((2, len(y)))
    some = draws_to_use(len(y))
    shape = some_draws(shape, some)
    fewer = slice(None, None, TAIL_STRIDE)
    for part in chunks(len(y), N_DRAWS * len(etas)):
        eta = np.array([own.eta(regression.rows, part)[:, some] for own in etas])
        density[part], weights = leave_one_out(family.log_likelihood(y[part], eta, shape))
        tails = family.tails(y[part], eta[..., fewer], some_draws(shape, fewer))
        weights = weights[:, fewer] + np.finfo(float).tiny
        surprise[part] = surprise_of(((tails * weights).sum(2) / weights.sum(1)).min(0))
    return HeldOut(log_density=density, surprise=surprise)


MODEL: ScalarModel = fit_shaped
