"""What every fit offers: its curves, regions, parameters and draws."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from funcreg.curves.holes import Continuity
from funcreg.curves.names import resolve
from funcreg.curves.trajectories import Trajectories
from funcreg.engine.diagnostics import effective_size, rhat
from funcreg.errors import InputError, listing
from funcreg.formula.terms import Term, find_term
from funcreg.io.reading import Source
from funcreg.models.estimate import Estimate
from funcreg.models.posterior import Posterior
from funcreg.numerics.linear import tails
from funcreg.results.features import Feature, Window, feature_values
from funcreg.results.for_arviz import Variable, arviz_data
from funcreg.results.regions import Region, regions_of
from funcreg.results.result import FORMAT, NamedTables, Result
from funcreg.results.tables import columns_of_estimate

if TYPE_CHECKING:
    from funcreg.results.log_likelihood import LogLikelihood

N_NAMED_TERMS = 12  # in a message


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """How a fit came about."""

    kind: str  # mean, function-on-scalar, scalar-on-function, function-on-function or components
    source: str
    formula: str | None
    subject: str | None  # the first of the groupings
    groupings: dict[str, int]  # each one's number of levels
    n_curves: int
    n_units: int
    level: float
    seed: int
    prior_only: bool
    notes: list[str]
    warnings: list[str]
    versions: dict[str, str]
    equivalent_within: float | None = None
    against: float | None = None  # what a mean is compared with


@dataclass(frozen=True, kw_only=True)
class TermAxes:
    """The channels and points that a term's curve is estimated at."""

    t: np.ndarray
    axis_label: str
    channels: list[str]
    channel_labels: list[str]
    continuity: Continuity
    can_show: np.ndarray | None = None  # channels x points: where an effect may be claimed, if not everywhere

    @staticmethod
    def along(curves: Trajectories, can_show: np.ndarray | None = None) -> "TermAxes":
        return TermAxes(
            t=curves.t,
            axis_label=curves.axis_label,
            channels=curves.channels,
            channel_labels=curves.channel_labels,
            continuity=curves.continuity,
            can_show=can_show,
        )

    def columns(self) -> dict[str, np.ndarray]:
        """`channel` and `t`, for a table of arrays that are channels x points."""
        return {"channel": np.repeat(self.channels, len(self.t)), "t": np.tile(self.t, len(self.channels))}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(Result):
    folder_kind = "fit"
    provenance: Provenance
    posterior: Posterior
    reported: list[Term]
    estimates: dict[str, Estimate] = field(default_factory=dict)  # filled as terms are asked for; whole once saved

    @property
    def terms(self) -> list[str]:
        return [term.name for term in self.reported]

    @property
    def effects(self) -> list[Term]:
        """The terms that have regions."""
        compares_a_mean = self.provenance.against is not None and not self.provenance.prior_only
        return [term for term in self.reported if term.kind != "mean" or compares_a_mean]

    @property
    def summary(self) -> dict[str, Any]:
        account = self.posterior.account
        return {
            "format": FORMAT,
            **asdict(self.provenance),
            "model": account.model,
            "terms": self.terms,
            "priors": {name: str(prior) for name, prior in account.priors.items()},
            "converged": account.verdict.converged,
            "sampler": account.verdict.summary,
            **self._own_summary(),
        }

    def curve(self, term: str | None = None) -> pd.DataFrame:
        """One term's rows of curves.csv. A difference can be named with its levels in either order."""
        found, sign = self._find(term)
        estimate = self.estimate(found)
        return self._curve_table(term or found.name, found, estimate if sign > 0 else estimate.negated())

    def curves(self) -> pd.DataFrame:
        return pd.concat([self.curve(name) for name in self.terms], ignore_index=True)

    def regions(self) -> pd.DataFrame:
        """Where each difference, slope or coefficient curve lies above or below zero, or is equivalent to it."""
        regions = []
        for term in self.effects:
            axes = self.axes(term)
            regions += regions_of(
                term.name,
                self.departure(term),
                axes.channels,
                axes.t,
                margin=self.provenance.equivalent_within,
                continuity=axes.continuity,
                can_show=axes.can_show,
            )
        return pd.DataFrame(regions, columns=Region._fields)

    def parameters(self) -> pd.DataFrame:
        account = self.posterior.account
        rows = []
        for name, draws in account.parameters.items():
            lower, upper = np.quantile(draws, tails(self.provenance.level))
            row = {"name": name, "mean": draws.mean(), "sd": draws.std(ddof=1), "lower": lower, "upper": upper}
            if account.verdict.method == "nuts" and np.ptp(draws) > 0:
                chains = draws.reshape(account.n_chains, -1)
                row |= {"rhat": rhat(chains), "ess": effective_size(chains)}
            rows.append(row)
        return pd.DataFrame(rows, columns=["name", "mean", "sd", "lower", "upper", "rhat", "ess"])

    def draws(self, term: str | None = None) -> np.ndarray:
        """Posterior draws x channels x time. The draws of different terms are joint."""
        found, sign = self._find(term)
        draws = self.posterior.draws(found, self.estimate(found), self.provenance.seed)
        return draws if sign > 0 else -draws

    def feature(
        self, term: str, feature: Feature, between: Window | None = None, channel: str | None = None
    ) -> np.ndarray:
        """Draws of a number that describes a curve: a name such as "peak_time", or a function of (t, values)."""
        axes = self.axes(self._find(term)[0])
        if channel is None and len(axes.channels) > 1:
            raise InputError(f"Say which channel the feature is of: {listing(axes.channels)}.")
        position = axes.channels.index(resolve(channel, axes.channels, "channel")) if channel else 0
        return feature_values(feature, axes.t, self.draws(term)[:, position], between, axes.continuity.omitted)

    def plot_comparison(
        self, term: str | None = None, channel: str | Sequence[str] | None = None, axes: Any = None
    ) -> np.ndarray:
        """Each condition's mean with its spread, and beneath it the difference with its band and regions.

        `term` is a term of the formula, or one of `terms`. It draws on `axes`, or on a new pyplot figure, and returns
        them as `plt.subplots(2, n_channels)` would. A mean alone has one row.
        """
        return self._telling().plot_comparison(term, channel, axes)

    def to_arviz(self, terms: Iterable[str] | None = None, log_likelihood: bool | None = None) -> Any:
        """For ArviZ: the parameters, the curves of `terms` (all by default) and the sampler's statistics.

        A model's log likelihood is included unless it is costly; `log_likelihood` decides that instead.
        """
        likelihood = None if self.provenance.prior_only else self._log_likelihood()
        if log_likelihood and likelihood is None:
            raise InputError(
                "This fit has no log likelihood. Scalar regressions have one, and so has the kernel model of "
                "ungrouped curves, unless they are drawn from the prior alone."
            )
        if log_likelihood is None:
            log_likelihood = likelihood is not None and likelihood.is_cheap
        curves = {name: self._with_axes(name) for name in (self.terms if terms is None else terms)}
        return arviz_data(self.posterior.account, curves, likelihood if log_likelihood else None)

    def estimate(self, term: Term) -> Estimate:
        if term.name not in self.estimates:
            family = [other for other in self.reported if other.family == term.family]
            self.estimates.update(zip((other.name for other in family), self._estimates(family)))
        return self.estimates[term.name]

    def departure(self, term: Term) -> Estimate:
        """From zero, or from the value that a mean is compared with."""
        return self.estimate(term).less(self.provenance.against or 0)

    def each_table(self) -> NamedTables:
        yield "curves", self.curves()
        yield "regions", self.regions()
        yield "parameters", self.parameters()

    def _estimates(self, family: list[Term]) -> list[Estimate]:
        return self.posterior.estimates(family, self.provenance.level, self.provenance.seed)

    def _with_axes(self, name: str) -> Variable:
        term, _ = self._find(name)
        axes = self.axes(term)
        # Each coefficient curve has an axis of its own.
        suffix = f"_{name}" if self.provenance.kind == "scalar-on-function" else ""
        return Variable(self.draws(name), {f"channel{suffix}": axes.channels, f"t{suffix}": axes.t})

    def _log_likelihood(self) -> "LogLikelihood | None":
        return None

    def _find(self, name: str | None) -> tuple[Term, int]:
        if name is None and len(self.reported) > 1:
            raise InputError(f"Say which term: {listing(self.terms, N_NAMED_TERMS)}.")
        return find_term(name or self.reported[0].name, self.reported)

    def _curve_table(self, name: str, term: Term, estimate: Estimate) -> pd.DataFrame:
        return pd.DataFrame({"term": name, **self.axes(term).columns(), **columns_of_estimate(estimate)})

    @abstractmethod
    def axes(self, term: Term) -> TermAxes: ...

    @abstractmethod
    def fitted(self) -> pd.DataFrame:
        """Each observation with its fitted value and residual."""

    @abstractmethod
    def predict(self, new: Source, **options: Any) -> pd.DataFrame:
        """Predictions for a new table, read with the given options."""

    @abstractmethod
    def _own_summary(self) -> dict[str, object]: ...
