"""Whether a run of Stan can be trusted, in figures and in a sentence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from funcreg.engine.diagnostics import effective_size, rhat

if TYPE_CHECKING:
    from cmdstanpy import CmdStanLaplace, CmdStanMCMC

N_CHAINS = 4
N_DRAWS = 2000  # over all chains
# A run has converged if it meets all three. docs/results.md states the same numbers.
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


def judge(sampled: np.ndarray, result: "CmdStanMCMC", tries: int) -> Verdict:
    """`sampled` is draws x parameters, chain after chain."""
    assert result.divergences is not None
    divergences = int(result.divergences.sum())
    n_draws = N_CHAINS * len(result.draws())
    parameters = [column.reshape(N_CHAINS, -1) for column in sampled.T]
    worst_rhat = max(rhat(chains) for chains in parameters)
    least_ess = min(effective_size(chains) for chains in parameters)
    has_mixed = worst_rhat <= LARGEST_RHAT and least_ess >= SMALLEST_ESS
    rarely_diverged = divergences <= MOST_DIVERGENT_SHARE * n_draws
    return Verdict(
        method="nuts",
        converged=has_mixed and rarely_diverged,
        rhat=worst_rhat,
        ess=least_ess,
        divergences=divergences,
        n_draws=n_draws,
        tries=tries,
        stan_version=version(result),
    )


def version(result: "CmdStanMCMC | CmdStanLaplace") -> str:
    config = result.config
    return f"{config.stan_major_version}.{config.stan_minor_version}.{config.stan_patch_version}"
