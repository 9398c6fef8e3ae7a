"""The posterior of one standard deviation, given the others.

Let u be the coefficients that it scales, divided by it, and L = I - Cov(u | y). Were all the eigenvalues of L that are
not zero equal to one `share`, multiplying the variance by 1 + x would add to the log likelihood

    - (determined / share) log(1 + x share) / 2  +  squares x / (1 + x share) / 2

with determined = tr L and squares = |E(u | y)|^2. Taking share = tr L^2 / tr L gives the true slope and information.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.verdict import N_DRAWS
from funcreg.models.scalar.model import exponential, scalar_priors
from funcreg.numerics.linear import even_probabilities

# The logs of the factors that are tried, dense about zero, since many rows make a posterior narrow.
LOG_FACTORS = 0.002 * np.sinh(np.linspace(-9, 9, 721))
MEDIAN = np.array([0.5])
SMALLEST_SHARE = 1e-12
# Of the gamma prior of a scale that may well be zero. With 1, unseen slopes would take half the noise.
DOUBTFUL_SHAPE = 0.5
PINNED_LOG_SD = 0.25  # of tau about its estimate, where the likelihood sets no upper limit on it


@dataclass(frozen=True, kw_only=True)
class Information:
    """What the data say of one scale, at its present value."""

    squares: float  # |E(u | y)|^2
    determined: float  # tr L
    concentration: float  # tr L^2

    def log_likelihood(self, log_factor: np.ndarray) -> np.ndarray:
        if self.determined <= 0:
            return np.zeros(len(log_factor))
        share = np.clip(self.concentration / self.determined, SMALLEST_SHARE, 1)
        x = np.expm1(2 * log_factor)
        return (self.squares * x / (1 + x * share) - self.determined / share * np.log1p(x * share)) / 2


NO_INFORMATION = Information(squares=0, determined=0, concentration=0)


@dataclass(frozen=True, kw_only=True)
class Scale:
    name: str  # of its prior; several may share one
    prior: Prior  # in the user's units
    unit: float  # the user's value of 1

    @staticmethod
    def of_variation(name: str, unit: float, *, may_be_zero: bool) -> "Scale":
        """The sd of a random effect or of noise, with a prior mean of one unit."""
        prior = Prior("gamma", DOUBTFUL_SHAPE, DOUBTFUL_SHAPE / unit) if may_be_zero else exponential(unit)
        return Scale(name=name, prior=prior, unit=unit)

    def pinned_at(self, value: float) -> "Scale":
        return replace(self, prior=Prior.around(self.unit * value, PINNED_LOG_SD))

    def for_stan(self) -> list[float]:
        return self.prior.for_stan(self.unit)

    def quantiles(self, now: float, information: Information, probabilities: np.ndarray) -> np.ndarray:
        """Of the posterior, from the information that was worked out at the value `now`."""
        log_density = information.log_likelihood(LOG_FACTORS)
        log_density += _log_prior_of_log(self.prior, self.unit * now * np.exp(LOG_FACTORS))
        mass = np.exp(log_density - log_density.max()) * np.gradient(LOG_FACTORS)
        below = (mass.cumsum() - mass / 2) / mass.sum()
        return now * np.exp(np.interp(probabilities, below, LOG_FACTORS))

    def prior_quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        n_moves = 3  # towards the median, which the factors of one move may not reach
        now = 1.0
        for _ in range(n_moves):
            (now,) = self.quantiles(now, NO_INFORMATION, MEDIAN)
        return self.quantiles(now, NO_INFORMATION, probabilities)


@dataclass(frozen=True, kw_only=True)
class ScalePosterior:
    """Each scale's posterior given the medians of the others. The taus come first."""

    scales: list[Scale]
    medians: np.ndarray
    information: list[Information]  # at those
    prior_only: bool

    def draws(self, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Draws x scales: evenly spread quantiles, in random order."""
        probabilities = even_probabilities(n_draws)
        quantiles = [
            scale.prior_quantiles(probabilities) if self.prior_only else scale.quantiles(median, own, probabilities)
            for scale, median, own in zip(self.scales, self.medians, self.information)
        ]
        return rng.permuted(np.column_stack(quantiles), axis=0)

    def by_name(self, sds: np.ndarray) -> dict[str, np.ndarray]:
        """In the user's units. The sets of shapes of one curve are reported together, by their root mean square."""
        names = np.array([scale.name for scale in self.scales])
        squares = (sds * [scale.unit for scale in self.scales]) ** 2
        return {scale.name: np.sqrt(squares[:, names == scale.name].mean(1)) for scale in self.scales}

    def parameters(self, log_taus: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Fresh draws for the table of parameters, with Stan's own of the taus."""
        return self.by_name(self.draws(N_DRAWS, rng)) | taus_by_name(self.scales, log_taus)


def tau_scales(units: dict[str, float], log_sd: float) -> list[Scale]:
    """Each field's step size, with a log-normal prior about its unit."""
    return [Scale(name=name, prior=Prior.around(unit, log_sd), unit=unit) for name, unit in units.items()]


def taus_by_name(scales: list[Scale], log_taus: np.ndarray) -> dict[str, np.ndarray]:
    """In the user's units, from Stan's draws x taus."""
    return {tau.name: tau.unit * np.exp(draws) for tau, draws in zip(scales, log_taus.T)}


def priors_of(scales: list[Scale]) -> dict[str, Prior]:
    return {scale.name: scale.prior for scale in scales}


def with_users_priors(scales: list[Scale], written: tuple[str, ...]) -> list[Scale]:
    priors = scalar_priors(written, priors_of(scales))
    return [replace(scale, prior=priors[scale.name]) for scale in scales]


def _log_prior_of_log(prior: Prior, x: np.ndarray) -> np.ndarray:
    """Up to a constant, as log_scale_lpdf in stan/functions/priors.stan."""
    log_x = np.log(x)
    if prior.family == "lognormal":
        return -0.5 * ((log_x - prior.first) / prior.second) ** 2
    if prior.family == "gamma":
        return prior.first * log_x - prior.second * x
    if prior.family == "inv_gamma":
        return -prior.first * log_x - prior.second / x
    squared = ((x - prior.first) / prior.second) ** 2
    return log_x - (squared / 2 if prior.family == "normal" else np.log1p(squared))
