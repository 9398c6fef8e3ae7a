"""A fit with classes or censored times as the response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, covariates_alone
from funcreg.engine.verdict import N_DRAWS
from funcreg.errors import InputError
from funcreg.families.baseline_hazard import survival
from funcreg.families.shaped import some_draws
from funcreg.families.survival import PREDICTING_STRIDE, Survival
from funcreg.formula.terms import Term
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.scalar.model import Regression
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.numerics.linear import tails
from funcreg.results.fit import TermAxes
from funcreg.results.log_likelihood import MOST_ROWS, LogLikelihood
from funcreg.results.result import NamedTables
from funcreg.results.scalar_fit import ScalarFit
from funcreg.results.tables import beside_labels

N_TIMES = 50  # of a survival curve, unless they are given


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OutcomeFit(ScalarFit):
    """`in_sample` has the observed columns, and then those of a prediction."""

    posterior: OutcomePosterior

    @property
    def y(self) -> np.ndarray:
        columns = {str(name): values.to_numpy() for name, values in self.in_sample.items()}
        return self.posterior.family.from_observed(columns)

    @property
    def training_rows(self) -> Rows:
        return self.predictors.rows_with(self.observations, covariates_alone(self.predictors.training))

    def of_class(self, number: int) -> "OutcomeFit":
        """With the curves of one class alone, under their plain names."""
        single = [term for term in self.reported if not self.posterior.is_pair(term)]
        plain = [term for term, own in map(self.posterior.without_class, single) if own == number]
        return replace(self, posterior=self.posterior.of_eta(number), reported=plain, estimates={})

    def axes(self, term: Term) -> TermAxes:
        plain, number = self.posterior.without_class(term)
        return ScalarFit.axes(self.of_class(number), plain)

    def observation_matrix(self, term: str | None = None) -> pd.DataFrame:
        """A, with a row for each observation and a column for each point of beta. All classes share it."""
        plain = self.posterior.without_class(self._find(term)[0])[0].name if term in self.terms else term
        return ScalarFit.observation_matrix(self.of_class(0), plain)

    def confusion(self) -> pd.DataFrame:
        """How many rows of each observed class have each class as their likeliest."""
        if not self.posterior.family.classes:
            raise InputError("Only a fit to classes has a confusion table.")
        return confusion_of(self.in_sample, self.posterior.family.classes)

    def survival(self, new: Source, times: Sequence[float] | None = None, **options: Any) -> pd.DataFrame:
        """For each new row and time, the probability of no event by then, with its interval."""
        if not isinstance(self.posterior.family, Survival):
            raise InputError("Only a fit to Surv(time, event) has survival curves.")
        t = self.follow_up() if times is None else np.atleast_1d(np.asarray(times, float))
        if not (len(t) and (t >= 0).all()):
            raise InputError("The times of a survival curve must be zero or positive numbers.")
        dataset = self._read_new(new, options, Journal())
        rows = self.predictors.rows(dataset)
        curves = self.survival_curves(rows, gap_variances(self.predictors, self.posterior, dataset), t)
        row = np.arange(len(dataset)).repeat(len(t))
        columns = dict(zip(("mean", "lower", "upper"), curves.reshape(3, -1)))
        return beside_labels(dataset.covariates.iloc[row], {"row": row + 1, "t": np.tile(t, len(dataset)), **columns})

    def follow_up(self) -> np.ndarray:
        """Times from zero to the last one seen, which are close together where the events are."""
        y = self.y
        return np.unique(np.r_[0, np.quantile(np.abs(y), np.linspace(0, 1, N_TIMES - 1))])

    def survival_curves(self, rows: Rows, gap_variance: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The mean, lower and upper, each rows x times."""
        some = slice(None, None, PREDICTING_STRIDE)
        curves = np.ones((3, len(rows.offset), len(times)))
        for part, spread in self.posterior.spreads(rows, gap_variance):
            eta = spread.drawn[0][:, some]
            for place in np.flatnonzero(times > 0):
                draws = survival(times[[place]], eta, some_draws(spread.shape, some))
                curves[:, part, place] = [draws.mean(1), *np.quantile(draws, tails(self.provenance.level), axis=1)]
        return curves

    def each_table(self) -> NamedTables:
        yield from super().each_table()
        if self.posterior.family.classes:
            yield "confusion", self.confusion()

    def _gap_variance(self, dataset: Dataset) -> np.ndarray:
        return gap_variances(self.predictors, self.posterior, dataset)

    def _log_likelihood(self) -> LogLikelihood:
        y = self.y

        def values() -> np.ndarray:
            densities = np.empty((len(y), N_DRAWS))
            for part, spread in self.posterior.spreads(self.training_rows, np.zeros(len(y))):
                densities[part] = self.posterior.family.log_likelihood(y[part], spread.eta, spread.shape)
            return densities.T

        return LogLikelihood(name=self.response.name, unit="row", is_cheap=len(y) <= MOST_ROWS, values=values)

    def _own_summary(self) -> dict[str, object]:
        classes = self.posterior.family.classes
        own = {"classes": list(classes)} if classes else {"n_events": int((self.y > 0).sum())}
        return super()._own_summary() | own


def outcomes_in_sample(
    posterior: OutcomePosterior, regression: Regression, dataset: Dataset, level: float
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table of fitted values, and the family's own number for each row."""
    family = posterior.family
    y = regression.y
    rows = regression.rows
    gap_variance = gap_variances(regression.predictors, posterior, dataset)
    fitted = np.concatenate([family.fitted(y[part], own) for part, own in posterior.spreads(rows, gap_variance)])
    return pd.DataFrame(family.observed(y) | posterior.predict(rows, gap_variance, level)), fitted


def gap_variances(predictors: Predictors, posterior: OutcomePosterior, dataset: Dataset) -> np.ndarray:
    """Etas x rows."""
    return np.array([predictors.gap_variance(dataset, own.betas) for own in posterior.etas])


def confusion_of(table: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    counts = pd.crosstab(table["observed"], table["predicted"]).reindex(index=classes, columns=classes, fill_value=0)
    return counts.add_prefix("predicted ").rename_axis(index="observed", columns=None).reset_index()
