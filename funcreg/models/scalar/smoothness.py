"""The priors that a coefficient curve can have, and the choice among them."""

from dataclasses import dataclass, replace

from funcreg.engine.priors import parse_priors
from funcreg.journal import Journal
from funcreg.models.scalar.gaussian.audition import Audition, Performance
from funcreg.models.scalar.model import Regression
from funcreg.numerics.domains.rougher import of_order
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
    may_choose = _data_may_choose(regression, options)
    may_score = options.smoothness in ROUGHER and _may_score_ratios(regression, options)
    audition = Audition(regression) if may_choose or may_score else None
    name = options.smoothness or regression.family.default_smoothness
    if audition is None or not audition.can_tell:
        return name, _under(regression, name)
    if not may_choose:
        asked_for = _under(regression, name)
        return name, replace(asked_for, ratio_scores=audition.of_rough(asked_for.predictors.domains).ratio_scores)
    winner = _rough_winner(regression, audition)
    if winner is None:
        why = "A first-order walk and a ridge prior were tried too, and neither did clearly better."
        return "local", replace(_under(regression, "local"), why_this_order=why)
    journal.note(
        f"The data call for a rough beta, so the smoothness is {winner.name}. The band on a rough beta is wide, even "
        "where predictions are good. --smoothness local keeps beta smooth."
    )
    why = f"The data chose it among random walks of order 2, 1 and 0: {winner.in_words()}."
    scores = winner.performance.ratio_scores if _may_score_ratios(regression, options) else None
    return winner.name, replace(_under(regression, winner.name), why_this_order=why, ratio_scores=scores)


def _data_may_choose(regression: Regression, options: ScalarModelOptions) -> bool:
    """A prior on tau says how smooth beta is, and is taken to speak of the second-order walk."""
    has_prior_on_tau = any(name.startswith("tau") for name in parse_priors(options.prior))
    predictors = regression.predictors
    return (
        options.smoothness is None
        and regression.family.name == "gaussian"
        and predictors.measure in MEASURES_ON_THE_USERS_GRID
        and all(domain.gaps_before is not None for domain in predictors.domains)
        and not (options.prior_only or has_prior_on_tau)
    )


def _may_score_ratios(regression: Regression, options: ScalarModelOptions) -> bool:
    """A user who gives a prior gets the plain posterior under it."""
    return regression.family.name == "gaussian" and not (options.prior or options.prior_only)


def _rough_winner(regression: Regression, audition: Audition) -> _Winner | None:
    smooth = regression.predictors.domains
    needed = next(audition.of(smooth, is_local=False)).log_density + LEAD_OVER_UNIFORM
    rougher = {name: audition.of_rough(_under(regression, name).predictors.domains) for name in ROUGHER}
    likely = {name: own for name, own in rougher.items() if own.log_density > needed}
    if not likely:
        return None
    # One sharp peak also favours a rough prior over a uniform one, but local step sizes follow it better.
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
    return min(clear, key=lambda rival: rival.error_ratio)


def _under(regression: Regression, name: str) -> Regression:
    prior = SMOOTHNESS[name]
    fields = [replace(field, domain=of_order(field.domain, prior.order)) for field in regression.predictors.fields]
    predictors = replace(regression.predictors, fields=fields)
    return replace(regression, predictors=predictors, is_local=prior.is_local, order=prior.order)
