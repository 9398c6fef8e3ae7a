"""What every model gives: a posterior that can be asked for draws, estimates and its own words."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.verdict import N_CHAINS, Verdict
from funcreg.formula.terms import Term
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import evenly

MEANINGS = {
    "a": "spline coefficients of the mean",
    "alpha": "size of the smooth variation between curves",
    "rho": "distance along the axis over which that variation stays alike",
    "sigma": "standard deviation of the noise",
    "delta": "weight of the kernel against the curves' own covariance, in curves",
    "tau": "size of a fitted curve's departure from a straight line",
    "subject_sd": "standard deviation between subjects, or the levels of the first grouping",
    "group_sd": "standard deviation between the levels of a further grouping",
    "slope_sd": "how far a level's own slope or coefficient curve moves a typical row",
    "burst_sd": "variation of counts beyond Poisson's, as a multiple of Poisson's",
    "rate_sd": "variation of the rate between rows, as a share of the rate",
}
BANDS_FROM_DRAWS = "bands hold the whole curve at once, from the largest standardised deviation of the draws"


@dataclass(frozen=True, kw_only=True)
class Account:
    """How a model was fitted. It is saved in words, so that it stays true when the model changes."""

    model: str
    parameters: dict[str, np.ndarray]  # each one's draws in the user's units, chain after chain
    priors: dict[str, Prior]  # in the user's units
    meanings: dict[str, str]  # of the parameters that have those priors
    verdict: Verdict
    n_chains: int = N_CHAINS
    description: str  # sentences for the methods paragraph
    bands: str  # completes "95% ..." there
    prints_parameters: bool = True  # or else they are only a means to the band


@dataclass(frozen=True, kw_only=True)
class Posterior(ABC):
    account: Account

    @abstractmethod
    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        """These terms, with bands that hold all at once."""

    @abstractmethod
    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        """Draws x channels x points, as wide as the term's estimate says. With one seed, all terms' draws are joint."""

    def few_draws(self, term: Term, estimate: Estimate, seed: int, n_draws: int) -> np.ndarray:
        """For a figure."""
        draws = self.draws(term, estimate, seed)
        return draws[evenly(len(draws), n_draws)]


def meanings_of(priors: dict[str, Prior]) -> dict[str, str]:
    """A name such as tau[x] means what tau does."""
    return {name: MEANINGS[name.partition("[")[0]] for name in priors}
