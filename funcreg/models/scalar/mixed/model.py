"""Grouped rows, or counts that vary too much:

    link(mean) = offset + X gamma + sum of A beta + sum over groupings of z' b[level]

The groupings' scales are settled first. Stan then samples the smoothness, and the coefficients are drawn given draws
of both.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import LinkFamily, Spread
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import Columns, columns_of
from funcreg.models.scalar.gaussian import stan_data as gaussian
from funcreg.models.scalar.gaussian.rotation import rotate
from funcreg.models.scalar.glm import working_fit as glm
from funcreg.models.scalar.leave_one_out import HeldOut
from funcreg.models.scalar.mixed.drawing import N_SCALE_DRAWS, STRIDE, ScaleDraws, draw_coefficients
from funcreg.models.scalar.mixed.equations import Design, Solution
from funcreg.models.scalar.mixed.layout import Layout, strongest_directions
from funcreg.models.scalar.mixed.random_terms import random_terms_of
from funcreg.models.scalar.mixed.scales import Information, Scale
from funcreg.models.scalar.mixed.settling import Settled, settle
from funcreg.models.scalar.mixed.smoothness import sample_smoothness
from funcreg.models.scalar.mixed.stretching import stretched
from funcreg.models.scalar.mixed.working import LEAST_FREEDOM, Direct, Outcome, through_link
from funcreg.models.scalar.model import Regression, ScalarModel, exponential, scalar_priors
from funcreg.models.scalar.posterior import ScalarPosterior, even_probabilities, log_mean_density
from funcreg.numerics.linear import root_mean_square
from funcreg.options.fitting import PriorOptions

# For a Gaussian response, the priors of `Columns` are widened by so many times the response's spread.
FLAT_COVARIATES = 1000
WIDE_LINES = 2
# Of the gamma prior of a scale that may well be zero. With 1, unseen slopes would take half the noise.
DOUBTFUL_SHAPE = 0.5
UNSETTLED = 0.5  # a last step of so many errors is worth a warning


@dataclass(frozen=True, kw_only=True)
class _Units:
    """The model's eta is (the user's - offset) / unit."""

    outcome: Outcome
    offset: np.ndarray  # rows
    unit: float
    fixed_sd: np.ndarray  # fixed columns: of their prior
    tau_log_sd: float


def fit_mixed(regression: Regression, options: PriorOptions, run: Run, journal: Journal) -> ScalarPosterior:
    columns = columns_of(regression)
    units = _units(regression, columns, options.prior_only)
    layout = Layout(
        columns=columns,
        fixed_sd=units.fixed_sd,
        directions=[strongest_directions(own.walk, own.field.domain) for own in columns.fields],
        groupings=random_terms_of(regression),
    )
    scales = _scales(regression, layout, units, options)
    settled = settle(units.outcome, layout, layout.design(regression.rows), scales, regression.first_taus)
    if settled.last_step > UNSETTLED and not options.prior_only:
        journal.warn("The fit of the groupings did not settle: do not trust it. A simpler model usually helps.")
    if not options.prior_only:
        layout = stretched(layout, settled)

    design = layout.design(regression.rows)
    products = design.products(settled.response.values, 1 / settled.noise_variance)
    shared_sd, own_sd = layout.prior_sds(settled.sds[: settled.n_in_layout])
    solution = Solution(products, np.diag(shared_sd**-2.0), own_sd)
    blocks = Blocks.of(regression.predictors.domains, regression.is_local)
    taus = scales[: blocks.n_tau]
    drawn = sample_smoothness(
        layout, solution, settled.sds[: settled.n_in_layout], blocks, taus, run, options.prior_only
    )

    rng = np.random.default_rng(run.seed)
    sds = draw_scales(scales, settled.sds, settled.information, N_SCALE_DRAWS, options.prior_only, rng)
    of_layout, of_noise = np.split(sds, [settled.n_in_layout], axis=1)
    precision = np.array([np.mean(settled.noise_variance / settled.response.variance(own)) for own in of_noise])
    scale_draws = ScaleDraws(
        steps=blocks.scales(drawn.draws)[::STRIDE],
        sds=of_layout,
        precision=np.zeros(N_SCALE_DRAWS) if options.prior_only else precision,
    )
    coefficients = draw_coefficients(layout, products, blocks, scale_draws, units.unit, rng)

    # Predictions take the scales that the coefficients were drawn with, and the table of parameters takes fresh ones.
    paired = by_name(scales, sds.repeat(STRIDE, axis=0))
    named = by_name(scales, draw_scales(scales, settled.sds, settled.information, N_DRAWS, options.prior_only, rng))
    named |= {tau.name: tau.unit * np.exp(own) for tau, own in zip(taus, drawn.draws["log_tau"].T)}
    if regression.noise_sd is not None:
        named["sigma"] = np.full(N_DRAWS, units.unit * np.sqrt(settled.noise_variance[0]))
    priors = {scale.name: scale.prior for scale in scales}
    sigma = (named | paired).get("sigma", np.zeros(N_DRAWS))
    excess = {name: paired[name] for name in settled.response.profiles if name != "sigma"}
    left_out = _left_out(units, settled, solution, design, sigma, excess)
    return ScalarPosterior(
        account=regression.account(coefficients.fixed, named, priors, drawn.verdict, _sentences(layout, units.outcome)),
        family=regression.family,
        coefficients=coefficients,
        sigma=sigma,
        excess=excess,
        held_out=_held_out(regression, left_out),
    )


def _units(regression: Regression, columns: Columns, prior_only: bool) -> _Units:
    family = regression.family
    offset = regression.rows.offset + columns.level
    n_fixed = columns.fixed.shape[1]
    if isinstance(family, LinkFamily):
        outcome = through_link(family, regression.y, offset)
        return _Units(outcome=outcome, offset=offset, unit=1, fixed_sd=np.ones(n_fixed), tau_log_sd=glm.TAU_LOG_SD)
    unit = rotate(regression).y_scale
    y = (regression.y - offset) / unit
    is_flat = (np.arange(n_fixed) < len(columns.constant)) & (not prior_only)
    return _Units(
        outcome=Direct(y=y, noise_sd=None if regression.noise_sd is None else regression.noise_sd / unit),
        offset=offset,
        unit=unit,
        fixed_sd=root_mean_square(y) * np.where(is_flat, FLAT_COVARIATES, WIDE_LINES),
        tau_log_sd=gaussian.TAU_LOG_SD,
    )


def _scales(regression: Regression, layout: Layout, units: _Units, options: PriorOptions) -> list[Scale]:
    """Those of the layout, and then those of the noise."""
    tau_units = {name: units.unit / own.walk_length for name, own in zip(regression.tau_names, layout.columns.fields)}
    others = [part.name for terms in layout.groupings for part in terms.parts]
    others += units.outcome.first().profiles
    defaults = {name: Prior.around(unit, units.tau_log_sd) for name, unit in tau_units.items()}
    intercepts = [terms.parts[0].name for terms in layout.groupings]
    doubtful = Prior("gamma", DOUBTFUL_SHAPE, DOUBTFUL_SHAPE / units.unit)
    defaults |= {name: exponential(units.unit) if name in (*intercepts, "sigma") else doubtful for name in others}
    priors = scalar_priors(options.prior, defaults)
    return [
        Scale(name=name, prior=priors[name], unit=tau_units.get(name, units.unit)) for name in [*tau_units, *others]
    ]


def draw_scales(
    scales: list[Scale],
    sds: np.ndarray,
    found: list[Information],
    n_draws: int,
    prior_only: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draws x scales, each from its posterior given the medians of the others."""
    probabilities = even_probabilities(n_draws)
    quantiles = [
        scale.prior_quantiles(probabilities) if prior_only else scale.quantiles(sd, information, probabilities)
        for scale, sd, information in zip(scales, sds, found)
    ]
    return rng.permuted(np.column_stack(quantiles), axis=0)


def by_name(scales: list[Scale], sds: np.ndarray) -> dict[str, np.ndarray]:
    """In the user's units. The sets of shapes of one curve are reported together, by their root mean square."""
    names = np.array([scale.name for scale in scales])
    squares = (sds * [scale.unit for scale in scales]) ** 2
    return {scale.name: np.sqrt(squares[:, names == scale.name].mean(1)) for scale in scales}


def _sentences(layout: Layout, outcome: Outcome) -> list[str]:
    sentences = [terms.in_words() for terms in layout.groupings]
    if layout.groupings:
        sentences.append("The reported coefficients are those of the population of levels.")
    sentences += outcome.in_words()
    sentences.append(
        "Stan drew the step sizes with the other scales at their posterior medians; each of those was drawn from its "
        "approximate posterior given the rest, and the coefficients were then drawn given all."
    )
    return sentences


def _left_out(
    units: _Units,
    settled: Settled,
    solution: Solution,
    design: Design,
    sigma: np.ndarray,
    excess: dict[str, np.ndarray],
) -> Spread:
    """Without a row of leverage h, its residual and the variance of its eta are 1 / (1 - h) times as large."""
    from scipy.special import ndtri

    fitted, variance = solution.fitted(design)
    freedom = (1 - variance / settled.noise_variance).clip(LEAST_FREEDOM)
    eta = settled.response.values - (settled.response.values - fitted) / freedom
    return Spread(
        eta=(units.offset + units.unit * eta)[:, None],
        sd=np.sqrt(units.unit**2 * (variance / freedom)[:, None] + sigma[::STRIDE] ** 2),
        scores=ndtri(even_probabilities(N_SCALE_DRAWS)),
        excess={name: draws[::STRIDE] for name, draws in excess.items()},
    )


def _held_out(regression: Regression, spread: Spread) -> HeldOut:
    y = regression.y[:, None]
    return HeldOut(
        log_density=log_mean_density(regression.family.new_log_density(y, spread)),
        surprise=regression.family.surprise(y, spread),
    )


MODEL: ScalarModel = fit_mixed
