"""A mixed model, for grouped rows or overdispersed counts:

    link(mean) = offset + X gamma + sum of A beta + sum over groupings of z' b[level]

The groupings' scales are settled first. Stan then samples the smoothness, and the coefficients are drawn given draws
of both.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.sampling import Run
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import LinkFamily, Spread
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import Columns, columns_of
from funcreg.models.scalar.field_columns import tau_units
from funcreg.models.scalar.gaussian import stan_data as gaussian
from funcreg.models.scalar.gaussian.rotation import rotate
from funcreg.models.scalar.glm import working_fit as glm
from funcreg.models.scalar.leave_one_out import HeldOut
from funcreg.models.scalar.mixed.drawing import N_SCALE_DRAWS, STRIDE, ScaleDraws, draw_coefficients
from funcreg.models.scalar.mixed.layout import Layout, strongest_directions
from funcreg.models.scalar.mixed.random_terms import random_terms_of
from funcreg.models.scalar.mixed.scales import (
    Scale,
    ScalePosterior,
    priors_of,
    tau_scales,
    with_users_priors,
)
from funcreg.models.scalar.mixed.settling import UNSETTLED, ScaleSearch, Settled, settle
from funcreg.models.scalar.mixed.smoothness import sample_smoothness
from funcreg.models.scalar.mixed.stretching import stretched
from funcreg.models.scalar.mixed.working import LEAST_FREEDOM, Direct, Outcome, through_link
from funcreg.models.scalar.model import Regression, ScalarModel
from funcreg.models.scalar.posterior import ScalarPosterior, log_mean_density
from funcreg.numerics.linear import even_probabilities, root_mean_square
from funcreg.options.fitting import PriorOptions

# For a Gaussian response, the priors of `Columns` are widened by so many times the response's spread.
FLAT_COVARIATES = 1000
WIDE_LINES = 2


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
        directions=[strongest_directions(own) for own in columns.fields],
        groupings=random_terms_of(regression),
    )
    scales = with_users_priors(_default_scales(layout, units), options.prior)
    settled = settle(units.outcome, layout, layout.design(regression.rows), ScaleSearch(scales, regression.first_taus))
    if not options.prior_only:
        if settled.last_step > UNSETTLED:
            journal.warn("The fit of the groupings did not settle: do not trust it. A simpler model usually helps.")
        layout = stretched(layout, settled.solution, settled.layout_sds)
    of_scales = ScalePosterior(
        scales=scales, medians=settled.sds, information=settled.information, prior_only=options.prior_only
    )
    return _posterior(regression, units, layout, settled, of_scales, run)


def _posterior(
    regression: Regression, units: _Units, layout: Layout, settled: Settled, of_scales: ScalePosterior, run: Run
) -> ScalarPosterior:
    """Draws of the step sizes, then of the other scales, and then of the coefficients given both."""
    design = layout.design(regression.rows)
    products = design.products(settled.response.values, 1 / settled.noise_variance)
    solution = layout.solve(products, settled.layout_sds)
    blocks = Blocks.of(regression.predictors.domains, regression.is_local)
    sampled = sample_smoothness(
        layout, layout.population_products(solution, settled.layout_sds), blocks, of_scales, run
    )

    rng = np.random.default_rng(run.seed)
    sds = of_scales.draws(N_SCALE_DRAWS, rng)
    of_layout, of_noise = np.split(sds, [settled.n_in_layout], axis=1)
    precision = np.zeros(N_SCALE_DRAWS) if of_scales.prior_only else settled.relative_precision(of_noise)
    scale_draws = ScaleDraws(steps=blocks.scales(sampled.draws)[::STRIDE], sds=of_layout, precision=precision)
    coefficients = draw_coefficients(layout, products, blocks, scale_draws, units.unit, rng)

    # Predictions take the scales that the coefficients were drawn with, and the table of parameters takes fresh ones.
    paired = of_scales.by_name(sds.repeat(STRIDE, axis=0))
    excess = {name: paired[name] for name in settled.response.profiles}
    sigma = excess.pop("sigma", np.zeros(N_DRAWS))
    parameters = of_scales.parameters(sampled.draws["log_tau"], rng)
    if regression.noise_sd is not None:
        sigma = np.full(N_DRAWS, units.unit * np.sqrt(settled.noise_variance[0]))
        parameters["sigma"] = sigma
    priors = priors_of(of_scales.scales)
    sentences = _sentences(layout, units.outcome)
    return ScalarPosterior(
        account=regression.account(coefficients.fixed, parameters, priors, sampled.verdict, sentences),
        family=regression.family,
        coefficients=coefficients,
        sigma=sigma,
        excess=excess,
        held_out=_held_out(regression, _left_out(units, settled, solution.fitted(design), sigma, excess)),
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


def _default_scales(layout: Layout, units: _Units) -> list[Scale]:
    """Those of the layout, and then those of the noise."""
    scales = tau_scales(tau_units(layout.columns.fields, units.unit), units.tau_log_sd)
    for terms in layout.groupings:
        scales += terms.scales(units.unit)
    for name in units.outcome.first().profiles:
        scales.append(Scale.of_variation(name, units.unit, may_be_zero=name != "sigma"))
    return scales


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
    moments: tuple[np.ndarray, np.ndarray],
    sigma: np.ndarray,
    excess: dict[str, np.ndarray],
) -> Spread:
    """Without a row of leverage h, its residual and the variance of its eta are 1 / (1 - h) times as large."""
    from scipy.special import ndtri

    fitted, variance = moments  # of each row's eta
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
