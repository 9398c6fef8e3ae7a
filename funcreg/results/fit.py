"""What every fit offers: its curves, regions and parameters, its pictures, and saving."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from funcreg.curves.names import resolve
from funcreg.engine.diagnostics import effective_size, rhat
from funcreg.engine.verdict import N_CHAINS
from funcreg.errors import InputError, listing
from funcreg.formula.terms import Term, find_term
from funcreg.journal import Journal
from funcreg.models.estimate import Estimate
from funcreg.models.outcome import Outcome
from funcreg.options.fitting import InferenceOptions
from funcreg.results import regions
from funcreg.results.features import Feature, feature_draws
from funcreg.results.tables import write_csv, write_json
from funcreg.store.folder import publishing
from funcreg.store.saving import FORMAT, write_fit

if TYPE_CHECKING:
    from funcreg.report.figures import Figures


@dataclass(frozen=True)
class Record:
    """How a fit came about."""

    kind: str  # mean, function-on-scalar or scalar-on-function
    source: str
    formula: str | None
    subject: str | None
    n_curves: int
    n_units: int
    level: float
    seed: int
    prior_only: bool
    notes: list[str]
    warnings: list[str]
    versions: dict[str, str]
    equivalent_within: float | None = None

    @staticmethod
    def of(options: InferenceOptions, prior_only: bool, outcome: Outcome, journal: Journal, **facts: Any) -> "Record":
        if not outcome.verdict.converged:
            journal.warn(outcome.verdict.sentence)
        if prior_only:
            journal.warn("These are draws from the prior alone: the response set only the scale of the default priors.")
        return Record(
            level=options.level,
            seed=options.seed,
            prior_only=prior_only,
            notes=journal.notes,
            warnings=journal.warnings,
            versions={"funcreg": version("funcreg"), "Stan": outcome.verdict.stan_version, "NumPy": np.__version__},
            **facts,
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(ABC):
    record: Record
    outcome: Outcome
    reported: list[Term]
    estimates: dict[str, Estimate] = field(default_factory=dict)  # filled as terms are asked for; whole once saved

    @property
    def terms(self) -> list[str]:
        return [term.name for term in self.reported]

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        verdict = self.outcome.verdict
        return {
            "format": FORMAT,
            **asdict(self.record),
            "model": self.outcome.model,
            "terms": self.terms,
            "priors": {name: str(prior) for name, prior in self.outcome.priors.items()},
            "converged": verdict.converged,
            "sampler": asdict(verdict) | {"verdict": verdict.sentence},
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
        rows = [
            row
            for term in self.reported
            if term.kind != "mean"
            for row in regions.regions_of(
                term.name, self.estimate(term), *self.axes(term), self.record.equivalent_within
            )
        ]
        return pd.DataFrame(rows, columns=regions.COLUMNS)

    def parameters(self) -> pd.DataFrame:
        rows, level = [], self.record.level
        for name, draws in self.outcome.parameters.items():
            chains = draws.reshape(N_CHAINS, -1)
            has_chains = self.outcome.verdict.method == "nuts" and np.ptp(draws) > 0
            checks = (rhat(chains), effective_size(chains)) if has_chains else (np.nan, np.nan)
            rows.append(
                (
                    name,
                    draws.mean(),
                    draws.std(ddof=1),
                    *np.quantile(draws, [(1 - level) / 2, (1 + level) / 2]),
                    *checks,
                )
            )
        return pd.DataFrame(rows, columns=["name", "mean", "sd", "lower", "upper", "rhat", "ess"])

    def draws(self, term: str | None = None) -> np.ndarray:
        """Posterior draws x channels x time. The draws of different terms are joint."""
        found, sign = self._find(term)
        draws = self._draws(found)
        return draws if sign > 0 else -draws

    def feature(
        self, term: str, feature: Feature, between: tuple[float, float] | None = None, channel: str | None = None
    ) -> np.ndarray:
        """Draws of a number that describes a curve: a name such as "peak_time", or a function of (t, values)."""
        channels, t = self.axes(self._find(term)[0])
        if channel is None and len(channels) > 1:
            raise InputError(f"Say which channel the feature is of: {listing(channels)}.")
        position = channels.index(resolve(channel, channels, "channel")) if channel else 0
        return feature_draws(feature, t, self.draws(term)[:, position], between)

    def plot(self) -> "Figures":
        """The fit's matplotlib figures, by name."""
        from funcreg.report.figures import figures_of

        return figures_of(self)

    def to_arviz(self, terms: Iterable[str] | None = None) -> Any:
        """The parameters, and the curves of `terms` (all by default), as ArviZ's InferenceData."""
        try:
            import arviz
        except ImportError:
            raise ImportError('to_arviz needs ArviZ: pip install "arviz<1"') from None
        draws, dims, coords = dict(self.outcome.parameters), {}, dict[str, Any]()
        for name in self.terms if terms is None else terms:
            term = self._find(name)[0]
            label = name if name not in draws else f"{name} (curve)"
            dims[label] = [f"channel_{name}", f"t_{name}"] if term.kind == "coefficient" else ["channel", "t"]
            coords.update(zip(dims[label], self.axes(term)))
            draws[label] = self.draws(name)
        chains = {name: values.reshape(N_CHAINS, -1, *values.shape[1:]) for name, values in draws.items()}
        return arviz.from_dict(posterior=chains, coords=coords, dims=dims)

    def save(
        self,
        folder: str | os.PathLike[str],
        no_plots: bool = False,
        figure_format: str = "png",
        inputs: Iterable[Path] = (),
    ) -> None:
        """Write the tables, the figures, the report and the fit itself. Files among `inputs` are never replaced."""
        with publishing(Path(folder), "fit", inputs) as staging:
            for name, table in self._tables().items():
                write_csv(table, staging / f"{name}.csv")
            write_json(self.summary, staging / "summary.json")
            write_fit(self, staging)
            if not no_plots:
                from funcreg.report.page import write_report

                write_report(self, staging, figure_format)

    def estimate(self, term: Term) -> Estimate:
        if term.name not in self.estimates:
            family = [other for other in self.reported if other.family == term.family]
            self.estimates.update(zip((other.name for other in family), self._estimates(family)))
        return self.estimates[term.name]

    def __repr__(self) -> str:
        from funcreg.report.sentences import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from funcreg.report.page import notebook_summary

        return notebook_summary(self)

    def _find(self, name: str | None) -> tuple[Term, int]:
        if name is None and len(self.reported) > 1:
            raise InputError(f"Say which term: {listing(self.terms, 12)}.")
        return find_term(name or self.reported[0].name, self.reported)

    def _curve_table(self, name: str, term: Term, estimate: Estimate) -> pd.DataFrame:
        channels, t = self.axes(term)
        columns = {column.name: getattr(estimate, column.name).ravel() for column in fields(estimate)}
        return pd.DataFrame(
            {"term": name, "channel": np.repeat(channels, len(t)), "t": np.tile(t, len(channels)), **columns}
        )

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"curves": self.curves(), "regions": self.regions(), "parameters": self.parameters()}

    @abstractmethod
    def axes(self, term: Term) -> tuple[list[str], np.ndarray]:
        """A term's channels and time points."""

    @abstractmethod
    def fitted(self) -> pd.DataFrame:
        """Each observation with its fitted value and residual."""

    @abstractmethod
    def predict(self, new: Any, **options: Any) -> pd.DataFrame:
        """Predictions for a new table, read with the given options."""

    @abstractmethod
    def _estimates(self, family: list[Term]) -> list[Estimate]: ...

    @abstractmethod
    def _draws(self, term: Term) -> np.ndarray: ...

    @abstractmethod
    def _own_summary(self) -> dict[str, Any]: ...
