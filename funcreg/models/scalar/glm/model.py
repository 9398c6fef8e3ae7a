"""Any family with a link:  link(mean) = offset + X gamma + sum of A (N line + tau Z u)."""

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import LinkFamily, surprise_of
from funcreg.journal import Journal
from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import columns_of
from funcreg.models.scalar.glm.coordinates import coordinates_of, stan_data
from funcreg.models.scalar.glm.many_rows import NO_EXPANSION, sample_expanded
from funcreg.models.scalar.glm.working_fit import TAU_LOG_SD, working_fit
from funcreg.models.scalar.leave_one_out import HeldOut, draws_to_use, leave_one_out
from funcreg.models.scalar.mixed.model import fit_mixed
from funcreg.models.scalar.model import Regression, ScalarModel, scalar_priors
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior
from funcreg.numerics.linear import chunks
from funcreg.options.fitting import PriorOptions

PINNED_LOG_SD = 0.25  # of tau about the working fit's, where the likelihood sets no upper limit on it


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

    units = {name: 1 / own.walk_length for name, own in zip(regression.tau_names, columns.fields)}
    defaults = {name: Prior.around(unit, TAU_LOG_SD) for name, unit in units.items()}
    if not options.prior_only and family.is_unbounded(working.eta, regression.y):
        defaults = {name: Prior.around(units[name] * tau, PINNED_LOG_SD) for name, tau in zip(units, working.taus)}
    priors = scalar_priors(options.prior, defaults)

    blocks = Blocks.of(regression.predictors.domains, regression.is_local)
    coordinates = coordinates_of(columns, working, blocks.is_coupled)
    data, start = stan_data(coordinates, working, blocks)
    data |= family.stan_data(regression.y)
    data["eta_offset"] = offset
    data["prior_only"] = options.prior_only
    data["tau_prior"] = [priors[name].for_stan(unit) for name, unit in units.items()]
    drawn = sample_expanded(family, regression.y, working, data, start, run)
    if drawn is None:
        drawn = sample("glm", data | NO_EXPANSION, start, run, derived=("field",))

    draws = drawn.draws
    steps = blocks.steps_given_field(coordinates.directions, draws, np.random.default_rng(run.seed))
    betas, fixed = columns.in_user_units(steps, draws["fixed"] - steps @ coordinates.absorbed.T)
    coefficients = Coefficients(betas=betas, fixed=fixed, effects=[])
    scales = {name: unit * own for (name, unit), own in zip(units.items(), np.exp(draws["log_tau"]).T)}
    return ScalarPosterior(
        account=regression.account(fixed, scales, priors, drawn.verdict),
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
