"""Whether a run of Stan can be trusted, in figures and in a sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from funcreg.engine.diagnostics import effective_size, rhat

N_CHAINS = 4
N_DRAWS = 2000
LARGEST_RHAT = 1.02
SMALLEST_ESS = 300
MOST_DIVERGENT_SHARE = 0.005


@dataclass(frozen=True)
class Verdict:
    method: str
    converged: bool
    rhat: float | None = None  # the worst over all sampled parameters
    ess: float | None = None
    divergences: int = 0
    n_draws: int = N_DRAWS  # distinct ones
    tries: int = 1
    stan_version: str = ""

    @property
    def sentence(self) -> str:
        if self.method == "laplace":
            return "The Laplace approximation found a proper mode of the scales."
        figures = (
            f"over Stan's own parameters, R-hat at most {self.rhat:.3f}, "
            f"effective sample size at least {self.ess:,.0f}, "
            f"{self.divergences} of {self.n_draws:,} draws divergent"
        )
        if self.converged:
            return f"The sampler converged ({figures})."
        return (
            f"The sampler did not converge, even when run longer ({figures}): do not trust this fit. "
            "A simpler model or a tighter --prior usually helps."
        )


def judge(sampled: np.ndarray, result: Any, tries: int) -> Verdict:
    divergences, n_draws = int(result.divergences.sum()), N_CHAINS * len(result.draws())
    chains = [column.reshape(N_CHAINS, -1) for column in sampled.T]
    worst_rhat, least_ess = max(map(rhat, chains)), min(map(effective_size, chains))
    converged = worst_rhat <= LARGEST_RHAT and least_ess >= SMALLEST_ESS
    converged &= divergences <= MOST_DIVERGENT_SHARE * n_draws
    return Verdict("nuts", bool(converged), worst_rhat, least_ess, divergences, n_draws, tries, version(result))


def version(result: Any) -> str:
    config = result.config
    return f"{config.stan_major_version}.{config.stan_minor_version}.{config.stan_patch_version}"
