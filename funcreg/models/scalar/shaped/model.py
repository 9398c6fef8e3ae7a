"""Negative binomial counts, classes and censored times:

    eta = offset + X gamma + sum of A beta + sum over groupings of z' b[level]

A normal approximation is settled first. NUTS on ungrouped rows then samples the exact likelihood, in coordinates that
it shapes. Otherwise Stan draws the step sizes under it, and the coefficients are drawn given all scales.
"""

from dataclasses import replace

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run, Sample, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.errors import InputError
from funcreg.families.family import Shape, surprise_of
from funcreg.families.shaped import OutcomeFamily, Shaped, some_draws
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import columns_of
from funcreg.models.scalar.field_columns import FieldColumns
from funcreg.models.scalar.glm.model import PINNED_LOG_SD
from funcreg.models.scalar.glm.working_fit import TAU_LOG_SD
from funcreg.models.scalar.leave_one_out import HeldOut, draws_to_use, leave_one_out
from funcreg.models.scalar.mixed.drawing import N_SCALE_DRAWS, STRIDE, ScaleDraws
from funcreg.models.scalar.mixed.layout import Layout, strongest_directions
from funcreg.models.scalar.mixed.model import DOUBTFUL_SHAPE, UNSETTLED, by_name, draw_scales
from funcreg.models.scalar.mixed.random_terms import random_terms_of
from funcreg.models.scalar.mixed.scales import Scale
from funcreg.models.scalar.model import Regression, ScalarModel, exponential, scalar_priors
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior
from funcreg.models.scalar.shaped.coordinates import coordinates_of, exact_data, scales_data
from funcreg.models.scalar.shaped.drawing import Drawn, from_stan, given_scales
from funcreg.models.scalar.shaped.equations import Equations
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.models.scalar.shaped.settling import Likelihood, Settled, settle, stretched
from funcreg.numerics.domains import Image
from funcreg.numerics.linear import chunks
from funcreg.options.fitting import PriorOptions

# Of a field, over all free linear predictors; weaker ones keep their prior.
MOST_DIRECTIONS = 300
FEWEST_DIRECTIONS = 30  # in each
TAIL_STRIDE = 10  # among the draws, since a tail is costly and only flags outliers


def fit_shaped(regression: Regression, options: PriorOptions, run: Run, journal: Journal) -> ScalarPosterior:
    family = regression.family
    assert isinstance(family, Shaped)
    if regression.predictors.offsets and not family.takes_offsets:
        raise InputError("An offset would add the same to every class, and so change nothing. Leave it out.")
    prior = family.shape_prior(regression.y)
    equations = _equations(regression, n_free=len(family.contrasts), n_shape=len(prior.centre))
    layout = equations.layout
    if isinstance(family, OutcomeFamily) and not layout.columns.constant.any():
        raise InputError(f"The family {family.name} needs its intercept. Take the 0 + or - 1 out of the formula.")
    offset = regression.rows.offset + layout.columns.level
    likelihood = Likelihood(family=family, y=regression.y, offset=offset, prior=prior)
    scales = _scales(regression, layout, options)
    settled = settle(likelihood, equations, scales)
    is_separated = not options.prior_only and _separates(likelihood, settled)
    if is_separated and run.method == "laplace" and not layout.groupings:
        # The posterior is then the prior cut to a cone, and a normal's bands are a quarter too narrow.
        journal.note("No normal approximation suits classes that are separated, so NUTS samples the exact posterior.")
        run = replace(run, method="nuts")
    is_exact = run.method == "nuts" and not layout.groupings and not options.prior_only
    if not options.prior_only:
        if settled.last_step > UNSETTLED and not is_exact:
            journal.warn("The approximation did not settle: do not trust it. A simpler model usually helps.")
        if is_separated:
            scales = _scales(regression, layout, options, pinned_taus=settled.sds)
        settled = stretched(settled)

    rng = np.random.default_rng(run.seed)
    sds = draw_scales(scales, settled.sds, settled.information, N_SCALE_DRAWS, options.prior_only, rng)
    blocks = Blocks.of(regression.predictors.domains, regression.is_local)
    taus = scales[: blocks.n_tau]
    sampled, drawn = _draw(likelihood if is_exact else None, settled, blocks, taus, sds, run, options.prior_only)
    etas = [drawn.coefficients(settled.equations, contrast, sds) for contrast in family.contrasts.T]
    shape = likelihood.shape(drawn.fixed[:, : equations.n_shape])

    named = by_name(scales, draw_scales(scales, settled.sds, settled.information, N_DRAWS, options.prior_only, rng))
    named |= {tau.name: tau.unit * np.exp(own) for tau, own in zip(taus, sampled.draws["log_tau"].T)}
    priors = {scale.name: scale.prior for scale in scales}
    sentences = _sentences(layout, family.shape_in_words(shape), is_exact)
    account = regression.account(etas[0].fixed, family.parameters(shape) | named, priors, sampled.verdict, sentences)
    held_out = _held_out(family, etas, shape, regression)
    sigma = np.zeros(N_DRAWS)
    if not isinstance(family, OutcomeFamily):
        return ScalarPosterior(
            account=account, family=family, coefficients=etas[0], sigma=sigma, excess=shape, held_out=held_out
        )
    if len(etas) > 1:
        account = replace(account, parameters=_by_class(regression, family, etas) | named)
    return OutcomePosterior(
        account=account,
        family=family,
        coefficients=etas[0],
        others=etas[1:],
        shape=shape | {"mean_eta": _mean_eta(etas[0], regression)},
        sigma=sigma,
        held_out=held_out,
    )


def _equations(regression: Regression, n_free: int, n_shape: int) -> Equations:
    columns = columns_of(regression)
    n_directions = max(MOST_DIRECTIONS // n_free, FEWEST_DIRECTIONS)
    layout = Layout(
        columns=columns,
        fixed_sd=np.ones(columns.fixed.shape[1]),
        directions=[_directions(own, n_directions) for own in columns.fields],
        groupings=random_terms_of(regression, n_free),
    )
    return Equations(layout=layout, rows=regression.rows, n_free=n_free, n_shape=n_shape)


def _directions(own: FieldColumns, most: int) -> np.ndarray:
    """An image's directions are its patterns, and all of them matter."""
    directions = strongest_directions(own.walk, own.field.domain)
    return directions if isinstance(own.field.domain, Image) else directions[:most]


def _scales(
    regression: Regression, layout: Layout, options: PriorOptions, pinned_taus: np.ndarray | None = None
) -> list[Scale]:
    units = {name: 1 / own.walk_length for name, own in zip(regression.tau_names, layout.columns.fields)}
    defaults = {name: Prior.around(unit, TAU_LOG_SD) for name, unit in units.items()}
    if pinned_taus is not None:
        defaults = {name: Prior.around(units[name] * tau, PINNED_LOG_SD) for name, tau in zip(units, pinned_taus)}
    parts = [part for terms in layout.groupings for part in terms.parts]
    doubtful = Prior("gamma", DOUBTFUL_SHAPE, DOUBTFUL_SHAPE)
    defaults |= {part.name: doubtful if part.term else exponential(1) for part in parts}
    priors = scalar_priors(options.prior, defaults)
    names = [*units, *(part.name for part in parts)]
    return [Scale(name=name, prior=priors[name], unit=units.get(name, 1)) for name in names]


def _separates(likelihood: Likelihood, settled: Settled) -> bool:
    shape = likelihood.shape(settled.solution.shared_mean[None, : settled.equations.n_shape])
    return likelihood.family.separates(likelihood.y, likelihood.whole(settled.eta), shape)


def _draw(
    exact: Likelihood | None,
    settled: Settled,
    blocks: Blocks,
    taus: list[Scale],
    sds: np.ndarray,
    run: Run,
    prior_only: bool,
) -> tuple[Sample, Drawn]:
    from scipy.linalg import block_diag

    n_free = settled.equations.n_free
    directions = block_diag(*settled.equations.layout.directions)
    basis = np.kron(directions, np.eye(n_free))
    all_blocks = replace(blocks, sizes=[size * n_free for size in blocks.sizes])
    coordinates = coordinates_of(settled, basis, blocks.is_coupled, is_exact=exact is not None)
    data = scales_data(coordinates, all_blocks)
    data["tau_prior"] = [tau.prior.for_stan(tau.unit) for tau in taus]
    data["prior_only"] = prior_only
    start = {"log_tau": np.log(settled.sds[: blocks.n_tau]), "window": np.zeros(blocks.n_windows)}
    rng = np.random.default_rng([run.seed, 1])
    if exact is not None:
        data |= exact_data(coordinates, settled, exact)
        start |= {"fixed_raw": np.zeros(len(coordinates.centre)), "field_raw": np.zeros(len(coordinates.score))}
        sampled = sample("shaped", data, start, run, derived=("field",))
        return sampled, from_stan(sampled.draws, coordinates, basis, all_blocks, n_free, rng)
    sampled = sample("shaped", data, start, run, effort=2)
    precision = np.full(N_SCALE_DRAWS, 0.0 if prior_only else 1.0)
    scale_draws = ScaleDraws(steps=blocks.scales(sampled.draws)[::STRIDE], sds=sds, precision=precision)
    return sampled, given_scales(settled, directions, blocks, scale_draws, rng)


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
        for column, name in enumerate(regression.predictors.coding.names)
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
