"""Any family with a link:  link(mean) = offset + X gamma + sum of A (N line + tau Z u)."""

import numpy as np

from funcreg.engine.sampling import Run, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import LinkFamily, surprise_of
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import columns_of
from funcreg.models.scalar.field_columns import tau_units
from funcreg.models.scalar.glm.coordinates import coordinates_of, stan_data
from funcreg.models.scalar.glm.many_rows import NO_EXPANSION, sample_expanded
from funcreg.models.scalar.glm.working_fit import TAU_LOG_SD, working_fit
from funcreg.models.scalar.leave_one_out import HeldOut, draws_to_use, leave_one_out
from funcreg.models.scalar.mixed.model import fit_mixed
from funcreg.models.scalar.mixed.scales import priors_of, tau_scales, taus_by_name, with_users_priors
from funcreg.models.scalar.model import Regression, ScalarModel
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior
from funcreg.numerics.linear import chunks
from funcreg.options.fitting import PriorOptions


def fit_glm(regression: Regression, options: PriorOptions, run: Run, journal: Journal) -> ScalarPosterior:
    family = regression.family
    assert isinstance(family, LinkFamily)
    columns = columns_of(regression)
    offset = regression.rows.offset + columns.level
    working = working_fit(family, regression.y, offset, columns.fixed, columns.walks)
    if not options.prior_only and family.varies_too_much(regression.y, family.mean(working.eta), working.leverage):
        journal.note(
            f"The response may vary more than a {family.name} one does, so the bands and intervals allow for that: "
            "new counts are negative binomial."
        )
        return fit_mixed(regression, options, run, journal)

    taus = tau_scales(tau_units(columns.fields), TAU_LOG_SD)
    if not options.prior_only and family.is_unbounded(working.eta, regression.y):
        taus = [tau.pinned_at(estimate) for tau, estimate in zip(taus, working.taus)]
    taus = with_users_priors(taus, options.prior)

    blocks = Blocks.of(regression.predictors.domains, regression.is_local)
    coordinates = coordinates_of(columns, working, blocks.is_coupled)
    data, start = stan_data(coordinates, working, blocks)
    data |= family.stan_data(regression.y)
    data["eta_offset"] = offset
    data["prior_only"] = options.prior_only
    data["tau_prior"] = [tau.for_stan() for tau in taus]
    drawn = sample_expanded(family, regression.y, working, data, start, run)
    if drawn is None:
        drawn = sample("glm", data | NO_EXPANSION, start, run, derived=("field",))

    draws = drawn.draws
    steps = blocks.steps_given_field(coordinates.directions, draws, np.random.default_rng(run.seed))
    betas, fixed = columns.in_user_units(steps, draws["fixed"] - steps @ coordinates.absorbed.T)
    coefficients = Coefficients(betas=betas, fixed=fixed, effects=[])
    return ScalarPosterior(
        account=regression.account(fixed, taus_by_name(taus, draws["log_tau"]), priors_of(taus), drawn.verdict),
        family=family,
        coefficients=coefficients,
        sigma=np.zeros(N_DRAWS),
        held_out=_held_out(family, coefficients, regression),
    )


def _held_out(family: LinkFamily, coefficients: Coefficients, regression: Regression) -> HeldOut:
    y = regression.y
    density, surprise = np.empty((2, len(y)))
    some = draws_to_use(len(y))
    for part in chunks(len(y), N_DRAWS):
        eta = coefficients.eta(regression.rows, part)[:, some]
        density[part], weights = leave_one_out(family.log_density(y[part, None], eta))
        tail = family.tail(y[part], (weights * family.mean(eta)).sum(1), np.exp(density[part]))
        surprise[part] = surprise_of(tail)
    return HeldOut(log_density=density, surprise=surprise)


MODEL: ScalarModel = fit_glm
