"""Whether a run of Stan can be trusted, in figures and in a sentence."""

from dataclasses import dataclass, field, fields

import numpy as np

from funcreg.engine.diagnostics import effective_size, rhat

N_CHAINS = 4
N_DRAWS = 2000  # over all chains
# A run has converged if it meets all three. docs/results.md states the same numbers.
LARGEST_RHAT = 1.02
SMALLEST_ESS = 300
MOST_DIVERGENT_SHARE = 0.005


@dataclass(frozen=True)
class Output:
    """What one run of Stan wrote."""

    values: np.ndarray  # iterations x chains x columns
    columns: tuple[str, ...]
    stan_version: str

    def as_draws(self) -> np.ndarray:
        """N_DRAWS x columns, chain after chain. The iterations of a short run are repeated."""
        n_iterations, n_chains, _ = self.values.shape
        repeated = self.values.repeat(N_DRAWS // (n_iterations * n_chains), axis=0)
        return repeated.transpose(1, 0, 2).reshape(N_DRAWS, -1)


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
    # What NUTS recorded of each draw, chain after chain, under Stan's names such as energy__.
    statistics: dict[str, np.ndarray] = field(default_factory=dict, compare=False, repr=False)

    @property
    def summary(self) -> dict[str, object]:
        figures = {own.name: getattr(self, own.name) for own in fields(self) if own.name != "statistics"}
        return figures | {"verdict": self.sentence}

    @property
    def sentence(self) -> str:
        if self.method == "exact":
            return "This model has no scale to sample, so its estimates are exact."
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


def judge(sampled: np.ndarray, output: Output, tries: int) -> Verdict:
    """`sampled` is draws x parameters, chain after chain."""
    divergences = int(output.values[:, :, output.columns.index("divergent__")].sum())
    n_draws = N_CHAINS * len(output.values)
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
        stan_version=output.stan_version,
        statistics={name: own.copy() for name, own in zip(output.columns, output.as_draws().T) if name.endswith("__")},
    )
