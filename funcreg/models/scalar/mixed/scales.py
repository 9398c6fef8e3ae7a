"""The posterior of one standard deviation, given the others.

Let u be the coefficients that it scales, divided by it, and L = I - Cov(u | y). Were all the eigenvalues of L that are
not zero equal to one `share`, multiplying the variance by 1 + x would add to the log likelihood

    - (determined / share) log(1 + x share) / 2  +  squares x / (1 + x share) / 2

with determined = tr L and squares = |E(u | y)|^2. Taking share = tr L^2 / tr L gives the true slope and information.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.priors import Prior

# The logs of the factors that are tried, dense about zero, since many rows make a posterior narrow.
LOG_FACTORS = 0.002 * np.sinh(np.linspace(-9, 9, 721))
MEDIAN = np.array([0.5])
SMALLEST_SHARE = 1e-12


@dataclass(frozen=True, kw_only=True)
class Information:
    squares: float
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

    def quantiles(self, now: float, information: Information, probabilities: np.ndarray) -> np.ndarray:
        """Of the posterior, from the information that was worked out at the value `now`."""
        log_density = information.log_likelihood(LOG_FACTORS)
        log_density += log_prior_of_log(self.prior, self.unit * now * np.exp(LOG_FACTORS))
        mass = np.exp(log_density - log_density.max()) * np.gradient(LOG_FACTORS)
        below = (mass.cumsum() - mass / 2) / mass.sum()
        return now * np.exp(np.interp(probabilities, below, LOG_FACTORS))

    def prior_quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        n_moves = 3  # towards the median, which the factors of one move may not reach
        now = 1.0
        for _ in range(n_moves):
            (now,) = self.quantiles(now, NO_INFORMATION, MEDIAN)
        return self.quantiles(now, NO_INFORMATION, probabilities)


def log_prior_of_log(prior: Prior, x: np.ndarray) -> np.ndarray:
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
