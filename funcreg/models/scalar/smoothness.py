"""The priors that a coefficient curve can have, and the choice among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from funcreg.engine.priors import parse_priors
from funcreg.journal import Journal
from funcreg.models.scalar.gaussian.audition import Audition, Performance
from funcreg.models.scalar.model import Regression
from funcreg.numerics.domains import Domain
from funcreg.numerics.domains.rougher import UnevenSteps, of_order
from funcreg.options.scalars import ScalarModelOptions


@dataclass(frozen=True, kw_only=True)
class Smoothness:
    order: int  # of the random walk; 0 is white noise
    is_local: bool  # the step size varies along the axis


# By their names in --smoothness.
SMOOTHNESS = {
    "local": Smoothness(order=2, is_local=True),
    "uniform": Smoothness(order=2, is_local=False),
    "first-order": Smoothness(order=1, is_local=False),
    "ridge": Smoothness(order=0, is_local=False),
}
ROUGHER = ("first-order", "ridge")
# A rough prior widens the band on beta many times over, so it has to win clearly. It must be likelier than the uniform
# walk, and then either likelier than the local one or better at predicting.
LEAD_OVER_UNIFORM = 2.0  # in log density
LEAD_OVER_LOCAL = 4.0
CLEAR_ERROR_RATIO = 0.95
# The other measures have a grid of our own making, on which a rough beta means nothing.
MEASURES_ON_THE_USERS_GRID = ("curves", "matrix")


@dataclass(frozen=True, kw_only=True)
class _Winner:
    """A rough prior, against the second-order walk with local step sizes."""

    name: str
    performance: Performance
    lead: float  # in log density
    error_ratio: float

    @property
    def is_clear(self) -> bool:
        return self.lead > LEAD_OVER_LOCAL or self.error_ratio < CLEAR_ERROR_RATIO

    def in_words(self) -> str:
        return (
            f"against a second-order walk, its penalised log likelihood differed by {self.lead:+.1f}, and its "
            f"leave-one-out error was {self.error_ratio:.2f} times as large"
        )


def with_smoothness(regression: Regression, options: ScalarModelOptions, journal: Journal) -> tuple[str, Regression]:
    """The name of the prior that was asked for or chosen, and the regression under it."""
    name = options.smoothness or regression.family.default_smoothness
    asked_for = _under(regression, name)
    if name in ROUGHER and _may_score_ratios(regression, options):
        return name, _with_ratio_scores(asked_for, Audition(regression))
    if not _data_may_shape(regression, options) or name != "local":
        return name, asked_for
    if options.smoothness and not regression.rows.levels:
        return name, asked_for
    audition = Audition(regression)
    if not audition.can_tell:
        return name, asked_for
    if options.smoothness:
        return name, _centred_for_groupings(asked_for, audition)
    return _chosen(regression, audition, options, journal)


def _chosen(
    regression: Regression, audition: Audition, options: ScalarModelOptions, journal: Journal
) -> tuple[str, Regression]:
    winner = _rough_winner(regression, audition)
    if winner is None:
        why = "A first-order walk and a ridge prior were tried too, and neither did clearly better."
        return "local", _centred_for_groupings(replace(_under(regression, "local"), why_this_order=why), audition)
    journal.note(
        f"The data call for a rough beta, so the smoothness is {winner.name}. The band on a rough beta is wide, even "
        "where predictions are good. --smoothness local keeps beta smooth."
    )
    why = f"The data chose it among random walks of order 2, 1 and 0: {winner.in_words()}."
    scores = winner.performance.ratio_scores if _may_score_ratios(regression, options) else None
    return winner.name, replace(_under(regression, winner.name), why_this_order=why, ratio_scores=scores)


def _data_may_shape(regression: Regression, options: ScalarModelOptions) -> bool:
    """A prior on tau says how smooth beta is, and is taken to speak of the second-order walk."""
    has_prior_on_tau = any(name.startswith("tau") for name in parse_priors(options.prior))
    predictors = regression.predictors
    return (
        regression.family.name == "gaussian"
        and predictors.measure in MEASURES_ON_THE_USERS_GRID
        and all(domain.gaps_before is not None for domain in predictors.domains)
        and not (options.prior_only or has_prior_on_tau)
    )


def _may_score_ratios(regression: Regression, options: ScalarModelOptions) -> bool:
    """A user who gives a prior gets the plain posterior under it."""
    return regression.family.name == "gaussian" and not (options.prior or options.prior_only)


def _with_ratio_scores(rough: Regression, audition: Audition) -> Regression:
    if not audition.can_tell:
        return rough
    return replace(rough, ratio_scores=audition.of_rough(rough.predictors.domains).ratio_scores)


def _centred_for_groupings(local: Regression, audition: Audition) -> Regression:
    """With groupings, sigma is settled under one step size, so the walk must already be rough where the signal is."""
    domains = local.predictors.domains
    needed = audition.needed_step_sizes(domains) if local.rows.levels else None
    if needed is None:
        return local
    uneven = [UnevenSteps(points=domain.points, base=domain, sizes=own.sizes) for domain, own in zip(domains, needed)]
    why = "One step size missed much of the signal, so each window's prior was centred on its likeliest step size."
    first_taus = tuple(own.tau for own in needed)
    return replace(_on(local, uneven), first_taus=first_taus, why_this_order=f"{local.why_this_order} {why}".strip())


def _rough_winner(regression: Regression, audition: Audition) -> _Winner | None:
    smooth = regression.predictors.domains
    needed = next(audition.of(smooth, is_local=False)).log_density + LEAD_OVER_UNIFORM
    rougher = {name: audition.of_rough(_under(regression, name).predictors.domains) for name in ROUGHER}
    likely = {name: own for name, own in rougher.items() if own.log_density > needed}
    if not likely:
        return None
    # One sharp peak also favours a rough prior over a uniform one, but local step sizes follow it better.
    # The win must hold against each mode of theirs. The last is the highest.
    for local in audition.of(smooth, is_local=True):
        rivals = [
            _Winner(
                name=name,
                performance=own,
                lead=own.log_density - local.log_density,
                error_ratio=own.held_out_error / local.held_out_error,
            )
            for name, own in likely.items()
        ]
        clear = [rival for rival in rivals if rival.is_clear]
        if not clear:
            return None
    return max(clear, key=lambda rival: rival.lead - audition.n_free * math.log(rival.error_ratio))


def _under(regression: Regression, name: str) -> Regression:
    prior = SMOOTHNESS[name]
    domains = [of_order(domain, prior.order) for domain in regression.predictors.domains]
    return replace(_on(regression, domains), is_local=prior.is_local, order=prior.order)


def _on(regression: Regression, domains: Sequence[Domain]) -> Regression:
    fields = [replace(field, domain=domain) for field, domain in zip(regression.predictors.fields, domains)]
    return replace(regression, predictors=replace(regression.predictors, fields=fields))
