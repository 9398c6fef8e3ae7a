"""The working response: a response of any family, approximated as a normal one about its linear predictor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from funcreg.families.family import LinkFamily
from funcreg.models.scalar.mixed.scales import Information

LEAST_WEIGHT = 1e-6
LEAST_NOISE = 1e-4  # of the response's spread: with less, the equations would lose their precision
# Quadrature over a normal distribution. Even steps suit a wide one, across which the link bends sharply.
NODES = np.linspace(-5, 5, 41)
MASS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
WIDEST_SPREAD = 2.0  # of eta: beyond it, an average of the mean would rest on the last nodes
LONGEST_ETA_STEP = 1.5  # a longer one could overshoot for good
PACE = 0.6  # all rows are updated at once, so each goes only a part of its way
LEAST_SHRINKAGE = 0.05  # of eta's variance by one row: a smaller one is an error of the quadrature
LEAST_FREEDOM = 1e-9  # of a row that the others say nothing about


@dataclass(frozen=True, kw_only=True)
class WorkingResponse:
    """values ~ Normal(eta, known + the sum of scale^2 profile). All are rows."""

    values: np.ndarray
    known: np.ndarray
    profiles: dict[str, np.ndarray]  # by the name of each one's scale

    def variance(self, sds: np.ndarray) -> np.ndarray:
        return self.known + sum(sd**2 * profile for sd, profile in zip(sds, self.profiles.values()))

    def information(self, sds: np.ndarray, fitted: np.ndarray, fitted_variance: np.ndarray) -> list[Information]:
        variance = self.variance(sds)
        freedom = (1 - fitted_variance / variance).clip(0)
        squares = (self.values - fitted) ** 2 / variance
        shares = [sd**2 * profile / variance for sd, profile in zip(sds, self.profiles.values())]
        return [
            Information(squares=share @ squares, determined=share @ freedom, concentration=share**2 @ freedom)
            for share in shares
        ]


class Outcome(ABC):
    """Here eta is less its offset, and in the model's own unit."""

    @abstractmethod
    def first(self) -> WorkingResponse: ...

    @abstractmethod
    def after(self, last: WorkingResponse, eta: np.ndarray, variance: np.ndarray) -> WorkingResponse:
        """The next one, where a fit to the last gave each row's eta this mean and variance."""

    def in_words(self) -> list[str]:
        """Sentences for the methods paragraph."""
        return []


@dataclass(frozen=True, kw_only=True)
class Direct(Outcome):
    """A Gaussian response is its own working response."""

    y: np.ndarray
    noise_sd: float | None  # where it is known

    def first(self) -> WorkingResponse:
        ones = np.ones(len(self.y))
        known = max(self.noise_sd or 0, LEAST_NOISE) ** 2 * ones
        return WorkingResponse(values=self.y, known=known, profiles={"sigma": ones} if self.noise_sd is None else {})

    def after(self, last: WorkingResponse, eta: np.ndarray, variance: np.ndarray) -> WorkingResponse:
        return last


@dataclass(frozen=True, kw_only=True)
class _Linearised(WorkingResponse):
    eta: np.ndarray  # rows: where
    eta_variance: np.ndarray  # rows


@dataclass(frozen=True, kw_only=True)
class QuasiLikelihood(Outcome):
    """Reweighted least squares, with the mean and the weights averaged over eta's posterior."""

    family: LinkFamily
    y: np.ndarray
    offset: np.ndarray

    def first(self) -> WorkingResponse:
        return self._about(self.family.starting_eta(self.y) - self.offset, np.zeros(len(self.y)))

    def after(self, last: WorkingResponse, eta: np.ndarray, variance: np.ndarray) -> WorkingResponse:
        assert isinstance(last, _Linearised)
        step = (eta - last.eta).clip(-LONGEST_ETA_STEP, LONGEST_ETA_STEP)
        return self._about(last.eta + step, PACE * variance + (1 - PACE) * last.eta_variance)

    def in_words(self) -> list[str]:
        return self.family.excess_in_words()

    def _about(self, eta: np.ndarray, variance: np.ndarray) -> WorkingResponse:
        sd = np.sqrt(variance).clip(0, WIDEST_SPREAD)
        means = self.family.mean((self.offset + eta)[:, None] + np.outer(sd, NODES))
        weights = (self.family.weights(means) @ MASS).clip(LEAST_WEIGHT)
        return _Linearised(
            values=eta + (self.y - means @ MASS) / weights,
            known=1 / weights,
            profiles=self.family.excess_variances(weights),
            eta=eta,
            eta_variance=variance,
        )


@dataclass(frozen=True, kw_only=True)
class Propagation(QuasiLikelihood):
    """Expectation propagation: each row becomes the normal one that would give its eta the same mean and variance.

    Reweighted least squares would shrink every effect where a level has few binary rows.
    """

    def after(self, last: WorkingResponse, eta: np.ndarray, variance: np.ndarray) -> WorkingResponse:
        from scipy.special import softmax

        # What the other rows say of this one's eta.
        freedom = (1 - variance / last.known).clip(LEAST_FREEDOM)
        centre = last.values - (last.values - eta) / freedom
        spread = variance / freedom

        # The slope and curvature, in that centre, of the log probability of this row's outcome.
        etas = (self.offset + centre)[:, None] + np.outer(np.sqrt(spread), NODES)
        mass = softmax(np.log(MASS) + self.family.log_density(self.y[:, None], etas), axis=1)
        means = self.family.mean(etas)
        mean = (mass * means).sum(1)
        slope = self.y - mean
        curvature = (mass * (self.family.weights(means) - (means - mean[:, None]) ** 2)).sum(1).clip(LEAST_WEIGHT)

        weights = curvature / (1 - curvature * spread).clip(LEAST_SHRINKAGE)
        paced_weights = PACE * weights + (1 - PACE) / last.known
        paced_pull = PACE * weights * (centre + slope / curvature) + (1 - PACE) * last.values / last.known
        return WorkingResponse(values=paced_pull / paced_weights, known=1 / paced_weights, profiles={})

    def in_words(self) -> list[str]:
        return ["The likelihood was approximated by expectation propagation."]


def through_link(family: LinkFamily, y: np.ndarray, offset: np.ndarray) -> Outcome:
    """A family whose variance may be in excess has no exact likelihood to propagate."""
    kind = QuasiLikelihood if family.excess_variances(np.ones(1)) else Propagation
    return kind(family=family, y=y, offset=offset)
