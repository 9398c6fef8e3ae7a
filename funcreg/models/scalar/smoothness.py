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
# A rough prior widens the band on beta many times over, so it has to win clearly on both counts.
CLEAR_EVIDENCE = 2.0  # the log of its likelihood over that of a second-order walk with one step size
CLEAR_GAIN = 0.975  # its held-out error over that of the second-order walk with local step sizes
# The other measures have a grid of our own making, on which a rough beta means nothing.
MEASURES_ON_THE_USERS_GRID = ("curves", "matrix")


def with_smoothness(regression: Regression, options: ScalarModelOptions, journal: Journal) -> tuple[str, Regression]:
    """The name of the prior that was asked for or chosen, and the regression under it."""
    if options.smoothness or not _data_may_choose(regression, options):
        name = options.smoothness or regression.family.default_smoothness
        return name, _under(regression, name)
    name, gain = _chosen(regression)
    if name == "local":
        why = "A first-order walk and a ridge prior were tried too, and neither did clearly better."
    else:
        gained = f"its leave-one-out error was {1 - gain:.0%} below that of a second-order walk"
        why = f"It was chosen among random walks of order 2, 1 and 0: {gained}."
        journal.note(f"The data call for a rough beta, so the smoothness is {name}: {gained} (--smoothness local).")
    return name, replace(_under(regression, name), why_this_order=why)


def _data_may_choose(regression: Regression, options: ScalarModelOptions) -> bool:
    """A prior on tau says how smooth beta is, and is taken to speak of the second-order walk."""
    has_prior_on_tau = any(name.startswith("tau") for name in parse_priors(options.prior))
    predictors = regression.predictors
    return (
        regression.family.name == "gaussian"
        and predictors.measure in MEASURES_ON_THE_USERS_GRID
        and all(domain.gaps_before is not None for domain in predictors.domains)
        and not (options.prior_only or has_prior_on_tau)
    )


def _chosen(regression: Regression) -> tuple[str, float]:
    """The name, and its held-out error over that of the local second-order walk."""
    audition = Audition(regression)
    if not audition.can_tell:
        return "local", 1.0

    def performance(name: str) -> Performance:
        under = _under(regression, name)
        return audition.of(under.predictors.domains, under.is_local)

    needed = performance("uniform").log_evidence + CLEAR_EVIDENCE
    rougher = {name: performance(name) for name in ROUGHER}
    errors = {name: own.held_out_error for name, own in rougher.items() if own.log_evidence > needed}
    if not errors:
        return "local", 1.0
    # One sharp peak also favours a rough prior over a uniform one, but local step sizes follow it better.
    best = min(errors, key=errors.__getitem__)
    gain = errors[best] / performance("local").held_out_error
    return (best, gain) if gain < CLEAR_GAIN else ("local", 1.0)


def _under(regression: Regression, name: str) -> Regression:
    prior = SMOOTHNESS[name]
    fields = [replace(field, domain=of_order(field.domain, prior.order)) for field in regression.predictors.fields]
    predictors = replace(regression.predictors, fields=fields)
    return replace(regression, predictors=predictors, is_local=prior.is_local, order=prior.order)
